"""Runs the real Prometheus on a loopback port, and asks it."""
import json
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any

from places import free_address, peer, wait_for


class Prometheus:
    def __init__(self, folder: Path, configuration: dict[str, Any]) -> None:
        (folder / "prometheus.yml").write_text(json.dumps(configuration))
        self.address = free_address()
        self.log_path = folder / "prometheus.log"
        with open(self.log_path, "w") as log:
            self.process = subprocess.Popen(
                [peer("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb",
                 f"--web.listen-address={self.address}"], cwd=folder, stderr=log)
        wait_for(self._is_ready, "Prometheus to start")

    def __enter__(self) -> "Prometheus":
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.kill()
        self.process.wait()

    def _is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"Prometheus exited:\n{self.log_path.read_text()}")
        return "Server is ready" in self.log_path.read_text()

    def get(self, resource: str, **parameters: str) -> Any:
        url = f"http://{self.address}/api/v1/{resource}?{urllib.parse.urlencode(parameters)}"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
            return json.load(answer)["data"]

    def series(self, expression: str) -> list[dict[str, str]]:
        return [row["metric"] for row in self.get("query", query=expression)["result"]]

    def values(self, expression: str) -> list[float]:
        return [float(row["value"][1]) for row in self.get("query", query=expression)["result"]]
