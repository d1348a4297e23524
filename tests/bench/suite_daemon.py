"""The daemon's pace and memory on ibsim, with rules, storage, scraping and queries on."""
import time

from fabwatchd import Daemon
from measure import Bench, memory_mib, request_seconds

# The interval that each fabric must hold, and its memory in MiB.
TARGETS = {"reference": (1, 64), "large": (5, 256)}
SWEEPS = 12
SCRAPE_SECONDS = 5
QUERIES = ("/metrics", "/api/v1/summary", "/api/v1/alerts", "/api/v1/top?last=300", "/api/v1/links")


def keep_busy(daemon: Daemon, seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for path in QUERIES:
            request_seconds(daemon, path, 1)
        time.sleep(max(0, min(SCRAPE_SECONDS, end - time.monotonic())))


def pace(bench: Bench, size: str, interval: int) -> None:
    with Daemon(bench.scratch(), "--interval", interval, "--link-interval", interval,
                env=bench.fabric(size).environment(bench.tap())) as daemon:
        daemon.wait_for_routes()
        before, start = daemon.wait_for_sweeps()["sweeps"], time.monotonic()
        keep_busy(daemon, SWEEPS * interval)
        sweeps = daemon.wait_for_sweeps()["sweeps"] - before
        bench.figure(f"mean period at --interval {interval}", (time.monotonic() - start) / sweeps,
                     at_most=interval * 1.02)
        bench.figure("sweeps not stored",
                     daemon.metrics("summary")["fabwatch_sweeps_not_stored_total"], "sweeps", 0)


def memory(bench: Bench, size: str, interval: int, mib: int) -> None:
    """Without the tap, whose own tables would be counted."""
    with Daemon(bench.scratch(), "--interval", max(interval, 3),
                env=bench.fabric(size).environment()) as daemon:
        daemon.wait_for_routes()
        keep_busy(daemon, 4 * max(interval, 3))
        bench.figure("peak resident memory", memory_mib(daemon, "VmHWM"), "MiB", at_most=mib)


def run(bench: Bench) -> None:
    for size, (interval, mib) in TARGETS.items():
        if size in bench.sizes:
            bench.heading(f"Daemon: {size} fabric, scraped and queried every {SCRAPE_SECONDS} s")
            pace(bench, size, interval)
            memory(bench, size, interval, mib)
