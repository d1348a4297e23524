"""Reading and checking every route on ibsim, beside dump_fts and ibdmchk."""
import json
import time

import ibdmchk
from measure import MODEL_US, Bench, median_of
from places import BUILD, peer


def time_ibdmchk(bench: Bench, size: str) -> float:
    """It cannot read what dump_fts prints, so OpenSM dumps the same routes for it, untimed."""
    with bench.own_fabric(size, *ibdmchk.DUMPING) as fabric:
        start = time.perf_counter()
        ibdmchk.report(fabric)
        return time.perf_counter() - start


def run(bench: Bench) -> None:
    for size in bench.sizes:
        fabric, tap, judged = bench.fabric(size), bench.tap(), size == "reference"
        env = fabric.environment(tap)
        bench.heading(f"Routes: {size} fabric, {MODEL_US} µs round trip (a model)")
        ours = bench.seconds([BUILD / "fabwatch", "routes"], env)
        traffic = tap.last_report()
        if size == "large":
            bench.figure("read and check all routes", ours)
        else:
            theirs = bench.seconds([peer("dump_fts")], env, 1) + time_ibdmchk(bench, size)
            bench.against_peer("read and check all routes", ours, "dump_fts and ibdmchk", theirs,
                               8 if judged else None)

        def analysis_seconds() -> float:
            result = json.loads(fabric.run(BUILD / "fabwatch", "routes", "--json"))
            if result["paths"]["delivered"] != result["hosts"] * (result["hosts"] - 1):
                raise RuntimeError(f"not every path was followed: {result['paths']}")
            return float(result["analysis_seconds"])

        bench.figure("the analysis alone", median_of(analysis_seconds, 3),
                     at_most=1 if judged else None)
        if judged:
            bench.figure("most SMPs in flight", traffic["peak_smp"], "MADs", at_most=8)
            bench.figure("most in flight to one device", traffic["peak_per_device"], "MADs",
                         at_most=2)
