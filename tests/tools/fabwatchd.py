"""Runs the daemon on a port of the kernel's choosing, and talks to it."""
import http.client
import json
import re
import signal
import sqlite3
import subprocess
import uuid
from contextlib import closing
from pathlib import Path
from typing import Any, Optional, Sequence, Union

from places import BUILD, Environment, fake_host, wait_for


class Daemon:
    def __init__(self, folder: Path, *arguments: object, env: Optional[Environment] = None,
                 command: Sequence[Union[str, Path]] = (BUILD / "fabwatchd",)) -> None:
        self.log_path = folder / f"fabwatchd-{uuid.uuid4().hex[:8]}.log"
        self.database = folder / "fabwatch.db"
        with open(self.log_path, "w") as log:
            self.process = subprocess.Popen(
                [*command, "--listen", "127.0.0.1:0", "--db", self.database,
                 *map(str, arguments)], stderr=log, cwd=folder, env=env or fake_host())
        listening = self.wait_for_log(r"listening on (https?://127\.0\.0\.1:(\d+))")
        self.url, self.port = listening[1], int(listening[2])

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    @property
    def token(self) -> str:
        return (self.database.parent / "token").read_text().strip()

    def wait_for_log(self, pattern: str) -> "re.Match[str]":
        def logged() -> Optional["re.Match[str]"]:
            running = self.process.poll() is None
            match = re.search(pattern, self.log)
            if not match and not running:
                raise RuntimeError(f"fabwatchd exited with {self.process.returncode}:\n{self.log}")
            return match

        return wait_for(logged, f"fabwatchd to log {pattern}")

    def stop(self) -> None:
        """Fails unless it stops cleanly, which under the sanitizers means with nothing leaked."""
        if self.process.returncode == -signal.SIGKILL:
            return
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.kill()
        if self.process.returncode != 0:
            raise RuntimeError(f"fabwatchd exited with {self.process.returncode}:\n{self.log}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def request(self, path: str, method: str = "GET", headers: Optional[dict[str, str]] = None,
                body: Optional[str] = None) -> tuple[http.client.HTTPResponse, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    def text(self, path: str) -> str:
        response, body = self.request(path)
        if response.status != 200:
            raise RuntimeError(f"{path} gave {response.status}: {body!r}")
        return body.decode()

    def get(self, resource: str) -> Any:
        return json.loads(self.text(f"/api/v1/{resource}"))

    def change(self, method: str, resource: str, body: object = None) -> tuple[int, Any]:
        """Sends a request with the daemon's token, and returns the status and the answer."""
        response, answer = self.request(f"/api/v1/{resource}", method,
                                        {"Authorization": f"Bearer {self.token}"},
                                        json.dumps(body or {}))
        return response.status, json.loads(answer)

    def items(self, resource: str) -> list[Any]:
        items: list[Any] = []
        path = f"/api/v1/{resource}"
        while path:
            page = json.loads(self.text(path))
            items += page["items"]
            path = page["next"]
        return items

    def metrics(self, detail: str = "full") -> dict[str, float]:
        lines = self.text(f"/metrics?detail={detail}").splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {series: float(value) for series, value in samples}

    def select(self, sql: str) -> list[Any]:
        with closing(sqlite3.connect(f"file:{self.database}?mode=ro", uri=True)) as database:
            return database.execute(sql).fetchall()

    def wait_for_sweeps(self, count: int = 1) -> Any:
        """Returns the summary once that many more sweeps have ended."""
        target = self.get("summary")["sweeps"] + count

        def reached() -> Any:
            summary = self.get("summary")
            return summary["sweeps"] >= target and summary

        return wait_for(reached, f"sweep {target}")

    def wait_until_seeing(self) -> None:
        """Works with a read token too, and with several fabrics."""
        wait_for(lambda: self.request("/readyz")[0].status == 200, "fresh data")

    def wait_until_ready(self) -> Any:
        self.wait_until_seeing()
        return self.get("summary")

    def wait_for_routes(self) -> None:
        wait_for(lambda: self.request("/api/v1/routes")[0].status == 200, "the tables to be read")
