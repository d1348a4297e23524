"""The long forms of the survival tests. docs/reliability.md says what each trial shows."""
import argparse
import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from places import BUILD, ROOT

THREADS = ROOT / "build/threads"
THREADED_PROGRAM = "tests/unit/test_server"
THREADED_TESTS = ["test_survival.py", "test_stream.py", "test_storage.py", "test_demo.py"]
RACE_FOUND = 66


def pytest(*arguments: str, **environment: object) -> bool:
    return not subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-s", "--tb=short", *arguments],
        cwd=ROOT / "tests/system",
        env=os.environ | {name: str(value) for name, value in environment.items()}).returncode


def kills(options: argparse.Namespace) -> bool:
    return pytest("test_survival.py::test_kills", SOAK_KILLS=options.kills, SOAK_SEED=options.seed)


def churn(options: argparse.Namespace) -> bool:
    return pytest("test_survival.py::test_churn", SOAK_SWEEPS=options.sweeps,
                  SOAK_SEED=options.seed)


def heap(options: argparse.Namespace) -> bool:
    return not subprocess.run([BUILD / "tests/unit/test_survival", "-m", "slow", "-p",
                               "/survival/memory-stays-flat"]).returncode


def limits(options: argparse.Namespace) -> bool:
    return pytest("test_limits.py")


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                            errors="replace")
    if result.returncode:
        print("FAILED:", *command, *result.stdout.splitlines()[-1:], flush=True)
    return not result.returncode


def seeds(options: argparse.Namespace) -> bool:
    chance = random.Random(options.seed)
    tests = json.loads((BUILD / "meson-info/intro-tests.json").read_text())
    commands = [[test["cmd"][0], f"--seed=R02S{chance.getrandbits(128):032x}"]
                for _ in range(options.seeds) for test in tests]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = sum(pool.map(passes, commands))
    print(f"{passed} of {len(commands)} runs passed")
    return passed == len(commands)


def threads(options: argparse.Namespace) -> bool:
    subprocess.run(["ninja", "-C", THREADS, "fabwatchd", "fabwatch", "tests/soak/planted_race",
                    "tests/tools/fake_umad.so", "tests/tools/madtap.so", THREADED_PROGRAM],
                   check=True)
    os.environ |= {"G_SLICE": "always-malloc", "TSAN_OPTIONS":
                   f"exitcode={RACE_FOUND} suppressions={ROOT / 'tests/soak/tsan.supp'}"}
    planted = str(THREADS / "tests/soak/planted_race")
    if (not passes([planted])
            or subprocess.run([planted, "race"], capture_output=True).returncode != RACE_FOUND):
        sys.exit("ThreadSanitizer cannot tell a planted race from a lock, so it proves nothing")
    return all([passes([str(THREADS / THREADED_PROGRAM)]),
                pytest(*THREADED_TESTS, FABWATCH_BUILD=THREADS, SOAK_SWEEPS=100,
                       SOAK_SEED=options.seed)])


def main() -> None:
    trials = {trial.__name__: trial for trial in (kills, churn, heap, limits, seeds, threads)}
    parser = argparse.ArgumentParser("./run soak", description=__doc__)
    parser.add_argument("trials", nargs="*", help=f"any of {', '.join(trials)}; all by default")
    parser.add_argument("--seed", type=int, default=random.getrandbits(32))
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--sweeps", type=int, default=10000)
    parser.add_argument("--seeds", type=int, default=20, help="how many for each unit test")
    options = parser.parse_args()
    if unknown := set(options.trials) - set(trials):
        parser.error(f"there is no trial named {', '.join(sorted(unknown))}")
    print(f"Seed {options.seed}", flush=True)
    failed = [name for name in options.trials or trials if not trials[name](options)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
