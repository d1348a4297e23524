"""Runs the benchmark suites, which are the suite_*.py files beside this one."""
import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from measure import Bench


def main() -> int:
    suites = sorted(path.stem.removeprefix("suite_")
                    for path in Path(__file__).parent.glob("suite_*.py"))
    parser = argparse.ArgumentParser(
        prog="./run bench", description="Measures fabwatch beside its peers, on simulated fabrics.")
    parser.add_argument("suites", nargs="*", metavar="SUITE",
                        help=f"any of {', '.join(suites)}; all by default")
    parser.add_argument("--full", action="store_true",
                        help="also the largest fabrics, and round trips of 0 and 1 ms")
    options = parser.parse_args()
    for name in set(options.suites) - set(suites):
        parser.error(f"there is no suite '{name}'")

    unfinished = []
    with tempfile.TemporaryDirectory(prefix="fabwatch-bench-") as folder:
        with Bench(Path(folder), options.full) as bench:
            for name in options.suites or suites:
                try:
                    importlib.import_module(f"suite_{name}").run(bench)
                except TimeoutError as error:
                    unfinished.append(f"the {name} suite did not finish: {error}")
    print(f"\n{len(bench.missed)} of {bench.targets} targets missed", *bench.missed, *unfinished,
          sep="\n  ")
    return 1 if unfinished else 0


if __name__ == "__main__":
    sys.exit(main())
