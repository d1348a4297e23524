"""Queries on a simulated day of the reference fabric, and what they do to the daemon."""
import contextlib
import re
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

from fabwatchd import Daemon
from measure import Bench, memory_mib, request_seconds
from places import TOOLS

DAY = 86400
INTERVAL = 10
LOAD_SECONDS = 3 * INTERVAL + 2
PORT = "ports/0xb8cef60300000010/40"
# Four hosts on each of the 128 leaves, so that every link between switches is a candidate.
JOB = "n[0-3]-[0-31]-[0-3]"


def fill(bench: Bench, database: Path) -> None:
    result = subprocess.run(
        [TOOLS / "fill_history", bench.dump("reference"), database, str(DAY), str(INTERVAL)],
        check=True, text=True, stdout=subprocess.PIPE)
    samples, seconds = map(float, result.stdout.split())
    size = database.stat().st_size
    bench.figure("the whole file, a port sample", size / samples, "bytes", at_most=24)
    bench.figure("storing a sweep", seconds * INTERVAL / DAY)


def queries() -> list[tuple[str, str, float]]:
    # Off every boundary, so that both ends need single sweeps.
    noon = datetime.now(timezone.utc).replace(minute=57, second=30) - timedelta(hours=12)
    then = noon.strftime("%Y-%m-%dT%H:%M:%SZ")
    return [
        ("one port's day, every sweep", f"/api/v1/{PORT}/history?last={DAY}", 0.02),
        ("one port's day, by five minutes", f"/api/v1/{PORT}/history?last={DAY}&step=300", 0.02),
        ("the day's top 20", f"/api/v1/top?last={DAY}", 0.2),
        ("a 512-host job of a day, up to now", f"/api/v1/job?hosts={JOB}&last={DAY}", 0.2),
        ("a 512-host job of two hours, in the past",
         f"/api/v1/job?hosts={JOB}&last=7200&to={then}", 0.2),
        ("past topology: every link", f"/api/v1/links?limit=100000&at={then}", 0.2),
        ("past topology: the fat tree", f"/api/v1/fattree?at={then}", 0.2),
        ("every link's traffic, now", "/api/v1/traffic", 0.5),
        ("every link's traffic over the day", f"/api/v1/traffic?last={DAY}", 0.5),
        ("a full /metrics", "/metrics?detail=full", 0.15),
    ]


def reads_a_second(daemon: Daemon, seconds: int) -> float:
    report = subprocess.run(["wrk", "-t1", "-c32", f"-d{seconds}s", f"{daemon.url}/api/v1/{PORT}"],
                            check=True, text=True, stdout=subprocess.PIPE).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    return float(re.findall(r"Requests/sec:\s*([\d.]+)", report)[0])


def under_load(bench: Bench, daemon: Daemon) -> None:
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(reads_a_second, daemon, LOAD_SECONDS)
        while not reading.done():
            for _, path, _ in queries():
                daemon.text(path)
        bench.figure("single-port reads, beside all of those", reading.result(), "/s")
    points = daemon.get(f"{PORT}/history?last={LOAD_SECONDS + INTERVAL}")["points"]
    starts = [datetime.fromisoformat(at.replace("Z", "+00:00")).timestamp() for at, _ in points]
    bench.figure("meanwhile, the latest that a sweep began",
                 max(0, *(b - a - INTERVAL for a, b in zip(starts, starts[1:]))), at_most=0.1)
    bench.figure("sweeps not stored", daemon.metrics("summary")["fabwatch_sweeps_not_stored_total"],
                 "sweeps", at_most=0)


def measure_memory(bench: Bench, folder: Path) -> None:
    """On ibsim without the tap, since that or the embedded simulator would be counted too."""
    with contextlib.closing(sqlite3.connect(folder / "fabwatch.db")) as database, database:
        database.execute("UPDATE fabric SET simulated = 0")
    environment = bench.fabric("reference").environment()
    with Daemon(folder, "--interval", 3, env=environment) as daemon:
        daemon.wait_for_sweeps(3)
        for _, path, _ in queries():
            daemon.text(path)
        resident, last = [], daemon.get("summary")["sweeps"] + 2
        while daemon.get("summary")["sweeps"] < last:
            resident.append(memory_mib(daemon, "VmRSS"))
            time.sleep(0.02)
        bench.figure("resident memory between sweeps", min(resident), "MiB", at_most=64)
        bench.figure("resident memory during a sweep", max(resident), "MiB", at_most=64)
        bench.figure("resident memory at its peak", memory_mib(daemon, "VmHWM"), "MiB")


def measure(bench: Bench, folder: Path) -> None:
    with Daemon(folder, "--demo", "--from", bench.dump("reference")) as daemon:
        daemon.wait_for_sweeps(2)
        for work, path, limit in queries():
            bench.figure(work, request_seconds(daemon, path), at_most=limit)
        bench.figure("the same with gzip",
                     request_seconds(daemon, "/metrics?detail=full", 9, "Accept-Encoding: gzip"))
        bench.figure("single-port reads under wrk", reads_a_second(daemon, 5), "/s", at_least=20000)
        under_load(bench, daemon)
    measure_memory(bench, folder)


def run(bench: Bench) -> None:
    bench.heading("History: reference fabric, a day of modelled traffic (5 GB, some minutes)")
    folder = bench.scratch()
    fill(bench, folder / "fabwatch.db")
    measure(bench, folder)
    (folder / "fabwatch.db").unlink()
