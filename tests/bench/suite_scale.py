"""Every command and every endpoint at three sizes, in the embedded simulator."""
import json
import math
import subprocess
from collections import defaultdict
from pathlib import Path

from fabwatchd import Daemon
from measure import Bench, request_seconds, show
from places import BUILD, ROOT, fake_host, wait_for

SIZES = ("small", "reference", "limit")
SWITCH = "0xb8cef60300000010"
HOST, FAR_HOST, JOB = "n0-0-0", "n3-7-7", "n[0-3]-[0-7]-[0-7]"
EXAMPLES = {"{guid}": SWITCH, "{port}": "1", "hosts/{name}": f"hosts/{HOST}", "{name}": "bench",
            "systems/{id}": f"systems/{SWITCH[2:]}", "search": "search?q=leaf1",
            "job": f"job?hosts={JOB}", "trace": f"trace?from={HOST}&to={FAR_HOST}"}
WHOLE_LISTS = ("/api/v1/links?limit=100000", "/api/v1/ports?sort=-utilization",
               "/api/v1/ports?format=csv")
ENDLESS = "/api/v1/stream"
# Up to this time, start-up and noise hide how the work grows.
MEASURABLE_SECONDS = 0.02

Times = dict[str, float]


def endpoints(daemon: Daemon) -> dict[str, str]:
    """Each by its name in the OpenAPI description, with a path that asks it."""
    described = json.loads((ROOT / "schema/openapi.json").read_text())["paths"]
    wait_for(lambda: daemon.items("alerts"), "an alert", 300)
    alert = daemon.items("alerts")[0]
    examples = EXAMPLES | {"alerts/{id}": f"alerts/{alert['id']}"}
    for kind in "events", "alarms":
        first = json.loads(daemon.text(f"/ufmRest/app/{kind}"))[0]
        examples[f"{kind}/{{id}}"] = f"{kind}/{first['id']}"
    paths = {}
    for name in (name for name in described if "get" in described[name] and name != ENDLESS):
        paths[name] = name
        for placeholder, example in examples.items():
            paths[name] = paths[name].replace(placeholder, example)
    return paths | {path: path for path in WHOLE_LISTS}


def time_commands(bench: Bench, commands: list[tuple[str, list[object]]], runs: int) -> Times:
    return {f"fabwatch {name}": bench.seconds([BUILD / "fabwatch", *name.split(), *arguments],
                                              runs=runs, exit_codes=(0, 1, 3))
            for name, arguments in commands}


def time_readers(bench: Bench, dump: Path, runs: int) -> Times:
    file: list[object] = ["--from", dump]
    baseline = [*file, "-d", bench.scratch()]
    return time_commands(bench, [
        ("sweep --demo", file), ("doctor --demo", file), ("ports --demo", [*file, SWITCH]),
        ("sm --demo", [*file, "--wait", 0]), ("routes --demo", [*file, "--wait", 0]),
        ("trace --demo", [*file, HOST, FAR_HOST]), ("sweep", file), ("fattree", file),
        ("check -b", baseline), ("check", baseline), ("diff", [dump, dump])], runs)


def write_config(folder: Path, dump: Path) -> Path:
    """With a plan of every cable and one more, so that there is an alert to ask for."""
    cables = subprocess.check_output(
        [BUILD / "fabwatch", "sweep", "--from", dump, "--format", "csv"], env=fake_host())
    (folder / "plan.csv").write_bytes(cables + b"absent0,,1,adapter,absent1,,1,switch,,,,\n")
    (folder / "bench.conf").write_text(f'plans = {{"{folder / "plan.csv"}"}}\n')
    return folder / "bench.conf"


def time_daemon(bench: Bench, dump: Path, runs: int) -> Times:
    folder = bench.scratch()
    with Daemon(folder, "--demo", "--from", dump, "--config", write_config(folder, dump)) as daemon:
        daemon.wait_for_routes()
        times = {"a steady sweep": float(daemon.wait_for_sweeps()["sweep_seconds"])}
        daemon.change("POST", "baseline")
        daemon.change("POST", "marks", {"name": "bench"})
        url: list[object] = ["--url", daemon.url]
        times |= time_commands(bench, [
            ("status", url), ("alerts", url), ("host", [*url, HOST]), ("cables", url),
            ("top", url), ("job", [*url, JOB]),
            ("export", ["--db", daemon.database, "--node", SWITCH])], runs)
        times["fabwatch backup"] = bench.seconds(
            [BUILD / "fabwatch", "backup", "--db", daemon.database, folder / "copy.db"], runs=1)
        return times | {name: request_seconds(daemon, path, runs)
                        for name, path in endpoints(daemon).items()}


def link_count(dump: Path) -> int:
    return dump.read_text().count("\n[") // 2


def run(bench: Bench) -> None:
    sizes = SIZES if bench.full else SIZES[:-1]
    bench.heading("Scale: in the embedded simulator, whose own work is counted")
    links = [link_count(bench.dump(size)) for size in sizes]
    rows: dict[str, list[float]] = defaultdict(list)
    for size in sizes:
        dump, runs = bench.dump(size), 1 if size == "limit" else 3
        times = time_readers(bench, dump, runs) | time_daemon(bench, dump, runs)
        for work, seconds in times.items():
            rows[work].append(seconds)
    bench.columns("links", [f"{count:,}" for count in links] + ["growth"])
    for work, row in rows.items():
        # The exponent between the two largest: 1 is in step with the links.
        growth = math.log(row[-1] / row[-2]) / math.log(links[-1] / links[-2])
        bench.columns(work, [show(seconds, "s") for seconds in row] +
                      [f"{growth:.1f}" if row[-1] > MEASURABLE_SECONDS else ""])
