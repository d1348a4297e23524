"""A fabric in ibsim, with OpenSM and the real diagnostic tools attached through libumad2sim."""
import json
import os
import subprocess
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Union

from places import PEERS, TOOLS, Environment, peer, preloading, wait_for

Argument = Union[str, int, Path]


@dataclass
class Tap:
    """Settings for madtap.c, which gives ibsim a real fabric's timing and counts MADs."""
    report: Path
    round_trip_us: int = 0
    service_us: int = 0

    def last_report(self) -> dict[str, Any]:
        return dict(json.loads(self.report.read_text().splitlines()[-1]))


def handle(end: dict[str, Any], is_switch: bool = True) -> str:
    """How ibsim's console names a port that our JSON gives."""
    return f'"{"S" if is_switch else "H"}-{end["guid"][2:]}"[{end["port"]}]'


class Ibsim:
    def __init__(self, topology: Path, folder: Path) -> None:
        self.folder = folder
        self.socket = f"fabwatch-{uuid.uuid4().hex[:12]}"
        self.managers: list[subprocess.Popen[bytes]] = []
        self.log = folder / f"{self.socket}.log"
        self.libraries = next((PEERS / "usr/lib").glob("*/umad2sim")).parent
        with open(self.log, "w") as log:
            self.process = subprocess.Popen(
                ["stdbuf", "-oL", peer("ibsim"), "-s", "-N", "20000", "-S", "2500", "-P", "130000",
                 topology],
                stdin=subprocess.PIPE, stdout=log, stderr=subprocess.STDOUT, cwd=folder,
                env=os.environ | {"IBSIM_SOCKNAME": self.socket})
        try:
            self.console()
            # No subnet manager is started until the only adapter in sight is the simulator's.
            adapters = self.run("ibstat", "--list_of_cas").split()
            if adapters != ["ibsim0"]:
                raise RuntimeError(f"libumad2sim is not in effect: the adapters are {adapters}")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Ibsim":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        for process in [*self.managers, self.process]:
            process.kill()
            process.communicate()

    def console(self, *commands: str) -> None:
        """Returns when ibsim has carried the commands out."""
        assert self.process.stdin
        marker = f"#{uuid.uuid4().hex}"
        for command in [*commands, marker]:
            self.process.stdin.write(f"{command}\n".encode())
            self.process.stdin.flush()

        def echoed() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"ibsim ended: {self.log.read_text()[-2000:]}")
            return marker in self.log.read_text(errors="replace")

        wait_for(echoed, "ibsim's console")

    def environment(self, tap: Optional[Tap] = None, host: Optional[str] = None) -> Environment:
        """For a client at the named node, or else at the file's first. Run it in self.folder."""
        simulator = self.libraries / "umad2sim/libumad2sim.so"
        environment = preloading(TOOLS / "madtap.so", simulator) if tap else preloading(simulator)
        environment |= {"IBSIM_SOCKNAME": self.socket, "LD_LIBRARY_PATH": str(self.libraries),
                        "OSM_CACHE_DIR": str(self.folder), "OSM_TMP_DIR": str(self.folder)}
        if tap:
            environment |= {"MADTAP_REPORT": str(tap.report),
                            "MADTAP_RTT_US": str(tap.round_trip_us),
                            "MADTAP_SERVICE_US": str(tap.service_us)}
        if host:
            environment["SIM_HOST"] = host
        return environment

    def run(self, program: Union[str, Path], *arguments: Argument, tap: Optional[Tap] = None,
            host: Optional[str] = None, exit_codes: tuple[int, ...] = (0,)) -> str:
        """Runs a peer tool by name, or any program by path, and returns what it printed."""
        path = peer(program) if isinstance(program, str) else program
        command = [str(path), *map(str, arguments)]
        result = subprocess.run(command, env=self.environment(tap, host), cwd=self.folder,
                                capture_output=True, text=True, errors="replace", timeout=600)
        if result.returncode not in exit_codes:
            raise RuntimeError(
                f"{command} exited with {result.returncode}: {result.stderr[-4000:]}")
        return result.stdout

    def _manager_arguments(self, log: Path, *arguments: str) -> list[str]:
        return ["-F", os.devnull, "-f", str(log), "--dump_files_dir", str(self.folder), *arguments]

    def route(self, *arguments: str) -> None:
        """Has OpenSM bring the fabric up and leave. Nothing is rerouted afterwards."""
        self.run("opensm",
                 *self._manager_arguments(self.folder / "opensm.log", "--once", *arguments))

    def start_manager(self, *arguments: str, host: Optional[str] = None,
                      until: str = "SUBNET UP") -> "subprocess.Popen[bytes]":
        log = self.folder / f"opensm-{len(self.managers)}.log"
        log.touch()
        manager = subprocess.Popen(
            [peer("opensm"), *self._manager_arguments(log, "-d2", *arguments)], cwd=self.folder,
            env=self.environment(host=host), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        self.managers.append(manager)
        wait_for(lambda: until in log.read_text(errors="replace"), f"OpenSM to log {until}")
        return manager
