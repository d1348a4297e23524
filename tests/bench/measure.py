"""What the benchmark suites share: fabrics, a stopwatch and the report."""
import contextlib
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

from fabwatchd import Daemon
from ibsim import Ibsim, Tap
from places import Environment, fake_host, write_fat_tree

SHAPES = {"small": (16, 4), "reference": (64, 4), "large": (40, 40), "limit": (64, 40)}
# No measurement of real switches is public: this timing is a model.
MODEL_US = 100


def median_of(measure: Callable[[], float], runs: int) -> float:
    return statistics.median(measure() for _ in range(runs))


def request_seconds(daemon: Daemon, path: str, runs: int = 9, header: str = "") -> float:
    """By curl, which takes 50 MB faster than Python does."""
    command = ["curl", "-fsg", "--noproxy", "*", "-o", "/dev/null", "-w", "%{time_total}",
               "-H", header or "Accept: */*", daemon.url + path]
    return median_of(lambda: float(subprocess.check_output(command, text=True)), runs)


def memory_mib(daemon: Daemon, field: str) -> float:
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024


def show(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        return f"{value * 1000:.3g} ms"
    return f"{value:,.0f} {unit}" if value >= 1000 else f"{value:.3g} {unit}"


class Bench(contextlib.ExitStack):
    def __init__(self, folder: Path, full: bool) -> None:
        super().__init__()
        self.folder = folder
        self.full = full
        self.sizes = ["small", "reference", "large"] if full else ["small", "reference"]
        self.targets = 0
        self.missed: list[str] = []
        self.simulators: dict[str, Ibsim] = {}

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def dump(self, size: str) -> Path:
        path = self.folder / f"{size}.txt"
        return path if path.exists() else write_fat_tree(path, *SHAPES[size])

    @contextlib.contextmanager
    def own_fabric(self, size: str, *opensm_options: str) -> Iterator[Ibsim]:
        """In ibsim and routed by OpenSM, which has left."""
        with Ibsim(self.dump(size), self.scratch()) as fabric:
            fabric.route("-R", "ftree", *opensm_options)
            yield fabric

    def fabric(self, size: str) -> Ibsim:
        """Suites share it: undo what you change."""
        if size not in self.simulators:
            self.simulators[size] = self.enter_context(self.own_fabric(size))
        return self.simulators[size]

    def tap(self, delay_us: int = MODEL_US) -> Tap:
        return Tap(self.folder / "madtap.json", delay_us, min(delay_us, MODEL_US))

    def seconds(self, command: Sequence[object], env: Optional[Environment] = None,
                runs: int = 3, exit_codes: tuple[int, ...] = (0,)) -> float:
        """The median wall time of a whole command, whose output is thrown away."""
        def once() -> float:
            start = time.perf_counter()
            result = subprocess.run(list(map(str, command)), env=env or fake_host(),
                                    cwd=self.folder,
                                    stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            if result.returncode not in exit_codes:
                raise RuntimeError(f"{command} exited with {result.returncode}: {result.stderr!r}")
            return time.perf_counter() - start

        return median_of(once, runs)

    def heading(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def _row(self, work: str, ours: str, remark: str, met: Optional[bool]) -> None:
        verdict = "" if met is None else ": met" if met else ": MISSED"
        line = f"{work:<44}{ours:>14}   {remark}{verdict}".rstrip()
        print(f"  {line}", flush=True)
        self.targets += met is not None
        if met is False:
            self.missed.append(line)

    def figure(self, work: str, value: float, unit: str = "s", at_most: Optional[float] = None,
               at_least: Optional[float] = None) -> None:
        if at_most is not None:
            self._row(work, show(value, unit), f"at most {show(at_most, unit)}", value <= at_most)
        elif at_least is not None:
            self._row(work, show(value, unit), f"at least {show(at_least, unit)}",
                      value >= at_least)
        else:
            self._row(work, show(value, unit), "", None)

    def columns(self, work: str, cells: Sequence[str]) -> None:
        print(f"  {work:<52}" + "".join(f"{cell:>12}" for cell in cells), flush=True)

    def against_peer(self, work: str, ours: float, peer: str, theirs: float,
                     times: Optional[float] = None, unit: str = "s") -> None:
        """The target is to take `times` less than the peer."""
        remark = f"{theirs / ours:.1f}x better than {peer} ({show(theirs, unit)})"
        self._row(work, show(ours, unit), remark + (f", target {times:g}x" if times else ""),
                  theirs / ours >= times if times else None)

    def against_floor(self, work: str, ours: float, floor: str, least: float,
                      within: Optional[float] = None) -> None:
        remark = f"{ours / least:.2f}x {floor} ({show(least, 's')})"
        self._row(work, show(ours, "s"), remark + (f", target {within:g}x" if within else ""),
                  ours / least <= within if within else None)
