"""Cold and steady sweeps on ibsim, beside infiniband-diags and the floor."""
import os
import statistics
import time
from typing import Callable

from fabwatchd import Daemon
from ibsim import Tap
from measure import MODEL_US, SHAPES, Bench
from places import BUILD, TOOLS, Environment, peer

SILENT_ADAPTERS = 20
STEADY_SWEEPS = 5
TWIN_SWEEPS = 9
# After a sweep is seen to end, this is about the middle of the default interval.
TWIN_LAG_SECONDS = 3.5


def floor_seconds(bench: Bench, size: str, tap: Tap, with_links: bool = False) -> float:
    """The faster of two runs: after a pause, the kernel may keep it all on one core."""
    radix, pods = SHAPES[size]
    half = radix // 2
    shape = pods * half * half, pods * radix + half * (half // (radix // pods)), radix
    # Beside SMPs, half the window is faster than all of it.
    arguments = (32, *shape, 8) if with_links else (64, *shape)
    return min(float(bench.fabric(size).run(TOOLS / "pma_floor", *arguments, tap=tap))
               for _ in range(2))


def next_sweep_seconds(daemon: Daemon) -> float:
    """Asks seldom, since the asking would take a core from the simulator."""
    before = daemon.get("summary")["sweeps"]
    while (summary := daemon.get("summary"))["sweeps"] == before:
        time.sleep(1)
    return float(summary["sweep_seconds"])


def counter_pass_and_floor(bench: Bench, size: str, tap: Tap) -> tuple[float, float]:
    """
    In a daemon that reads no links, since the two passes otherwise run together. The floor runs
    between its sweeps, so that both meet the machine in the same state.
    """
    folder = bench.scratch()
    (folder / "fabwatch.conf").write_text("link_interval = 1h\ntable_interval = 0\n")
    interval = 1.5 + 7 * floor_seconds(bench, size, tap)
    passes, floors = [], []
    with Daemon(folder, "--config", folder / "fabwatch.conf", "--interval", interval,
                env=bench.fabric(size).environment(tap)) as daemon:
        daemon.wait_until_seeing()
        for _ in range(STEADY_SWEEPS):
            next_sweep_seconds(daemon)
            passes.append(daemon.metrics("summary")["fabwatch_pma_pass_duration_seconds"])
            floors.append(floor_seconds(bench, size, tap))
    return statistics.median(passes), statistics.median(floors)


def peer_seconds(bench: Bench, env: Environment) -> float:
    return bench.seconds([peer("ibqueryerrors"), "--counters", "--skip-sl"], env, 1, (0, 1))


def cold(bench: Bench, size: str, delay_us: int) -> tuple[float, int]:
    """Returns the time and the SMPs that ibqueryerrors takes."""
    fabric, tap = bench.fabric(size), bench.tap(delay_us)
    env = fabric.environment(tap)
    judged = size == "reference" and delay_us == MODEL_US
    bench.heading(f"Sweeps: {size} fabric, {delay_us} µs round trip (a model)")

    theirs = peer_seconds(bench, env)
    their_smps = int(tap.last_report()["smp"])
    bench.against_peer("cold sweep", bench.seconds([BUILD / "fabwatch", "sweep"], env, 5),
                       "ibqueryerrors", theirs,
                       8 if size != "small" and delay_us == MODEL_US else None)
    report = tap.last_report()
    ours, floor = counter_pass_and_floor(bench, size, tap)
    bench.against_floor("counter pass", ours, "pma_floor", floor, 1.5 if judged else None)
    bench.against_peer("discovery",
                       bench.seconds([BUILD / "fabwatch", "sweep", "--no-counters"], env),
                       "ibnetdiscover -o 8", bench.seconds([peer("ibnetdiscover"), "-o", 8], env),
                       2 if judged else None)
    if judged:
        bench.figure("Sets sent", report["sets"], "MADs", at_most=0)
        bench.figure("most SMPs in flight", report["peak_smp"], "MADs", at_most=8)
        bench.figure("most counter queries in flight", report["peak_pma"], "MADs", at_most=64)
        bench.figure("most in flight to one device", report["peak_per_device"], "MADs", at_most=2)
    return theirs, their_smps


def steady_sweeps(daemon: Daemon, after_each: Callable[[], None] = lambda: None
                  ) -> tuple[float, float]:
    """The median time of a sweep, through to publishing, and its mean number of SMPs."""
    sent = 'fabwatch_mads_sent_total{class="smp"}'
    before = daemon.metrics("summary")[sent]
    seconds = []
    for _ in range(STEADY_SWEEPS):
        seconds.append(next_sweep_seconds(daemon))
        after_each()
    return statistics.median(seconds), (daemon.metrics("summary")[sent] - before) / STEADY_SWEEPS


def steady(bench: Bench, size: str, theirs: float, their_smps: int) -> None:
    fabric, judged = bench.fabric(size), size == "reference"
    with Daemon(bench.scratch(), env=fabric.environment(bench.tap())) as daemon:
        # Its first reading of the tables would count among the SMPs of a sweep.
        daemon.wait_for_routes()
        floors: list[float] = []
        healthy, smps = steady_sweeps(daemon, lambda: floors.append(
            floor_seconds(bench, size, bench.tap(), with_links=True)) if judged else None)
        bench.against_peer("steady sweep", healthy, "ibqueryerrors", theirs, 20 if judged else None)
        bench.against_peer("its SMPs", smps, "ibqueryerrors", their_smps, 3 if judged else None,
                           "MADs")
        if judged:
            bench.against_floor("steady sweep, beside its MADs alone", healthy, "pma_floor",
                                statistics.median(floors))


def steady_with_silent_adapters(bench: Bench) -> None:
    """In turns with a healthy twin: within a minute, a shared host's speed can drift by a fifth."""
    with bench.own_fabric("reference") as twin, bench.own_fabric("reference") as fabric, \
            Daemon(bench.scratch(), env=twin.environment(bench.tap())) as healthy:
        healthy.wait_for_routes()
        next_sweep_seconds(healthy)
        time.sleep(TWIN_LAG_SECONDS)
        with Daemon(bench.scratch(), env=fabric.environment(bench.tap())) as ailing:
            ailing.wait_for_routes()
            adapters = [node["guid"] for node in ailing.items("nodes?type=adapter")]
            silenced = adapters[1::len(adapters) // SILENT_ADAPTERS][:SILENT_ADAPTERS]
            next_sweep_seconds(ailing)
            fabric.console(*(f'Error "H-{guid[2:]}"[1] 100' for guid in silenced))
            bench.figure(f"the sweep that finds {SILENT_ADAPTERS} adapters silent",
                         next_sweep_seconds(ailing))
            without, with_them = zip(*((next_sweep_seconds(healthy), next_sweep_seconds(ailing))
                                       for _ in range(TWIN_SWEEPS)))
            assert ailing.metrics("summary")["fabwatch_silent_devices"] == SILENT_ADAPTERS
    bench.against_floor("steady sweep with them silent", statistics.median(with_them), "healthy",
                        statistics.median(without), 1.2)


def steady_on_separate_cores(bench: Bench) -> None:
    """No target: it shows how much of a steady sweep is a matter of where the kernel puts ibsim."""
    fabric, cores = bench.fabric("reference"), os.sched_getaffinity(0)
    if len(cores) < 2:
        return
    env = fabric.environment(bench.tap())
    os.sched_setaffinity(fabric.process.pid, {min(cores)})
    os.sched_setaffinity(0, cores - {min(cores)})
    try:
        theirs = peer_seconds(bench, env)
        with Daemon(bench.scratch(), env=env) as daemon:
            daemon.wait_for_routes()
            bench.against_peer("steady sweep, ibsim on a core of its own", steady_sweeps(daemon)[0],
                               "ibqueryerrors", theirs)
    finally:
        os.sched_setaffinity(fabric.process.pid, cores)
        os.sched_setaffinity(0, cores)


def run(bench: Bench) -> None:
    for size in bench.sizes:
        theirs, their_smps = cold(bench, size, MODEL_US)
        if size != "small":
            steady(bench, size, theirs, their_smps)
        if size == "reference":
            steady_with_silent_adapters(bench)
            steady_on_separate_cores(bench)
    for delay_us in (0, 1000) if bench.full else ():
        cold(bench, "reference", delay_us)
