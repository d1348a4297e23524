"""A check of a 2,024-node Omni-Path snapshot, beside opafabricanalysis."""
import subprocess
from pathlib import Path

import opa_snapshot
import opa_tools
from measure import Bench
from places import BUILD, fake_host

SHAPE = ("--leaves", 80, "--spines", 24, "--hosts", 24)


def full_snapshot(folder: Path, name: str, *faults: str) -> Path:
    """As opareport writes it, with every field: three times the size of the generator's."""
    sparse = opa_snapshot.write(folder / "sparse.xml", *SHAPE, *faults)
    with open(folder / name, "w") as out:
        subprocess.run([opa_tools.REPORT, "-q", "-s", "-X", sparse, "-o", "snapshot"], stdout=out,
                       stderr=subprocess.DEVNULL, env=opa_tools.environment(sparse), check=True)
    return folder / name


def run(bench: Bench) -> None:
    bench.heading("Checks: an Omni-Path snapshot of 2,024 nodes, read from a file")
    if not opa_tools.are_unpacked():
        print("  skipped: opa-fastfabric is not built for this machine")
        return
    folder = bench.scratch()
    healthy = full_snapshot(folder, "healthy.xml")
    faulty = full_snapshot(folder, "faulty.xml", "--missing", "leaf07:30")

    def theirs(fabric: Path, *arguments: object, verdict: int = 0) -> float:
        return bench.seconds([opa_tools.ANALYSIS, "-d", folder / "theirs", *arguments],
                             opa_tools.environment(fabric), exit_codes=(verdict,))

    def ours(fabric: Path, *arguments: object, verdict: int = 0, directory: str = "ours") -> float:
        return bench.seconds(
            [BUILD / "fabwatch", "check", "--from", fabric, "-d", folder / directory, *arguments],
            fake_host() | {"CONFIG_DIR": str(opa_tools.CONFIG_DIR)}, exit_codes=(verdict,))

    peer = "opafabricanalysis"
    bench.against_peer("baseline", ours(healthy, "-b"), peer, theirs(healthy, "-b"))
    their_check = theirs(healthy)
    bench.against_peer("check, nothing changed", ours(healthy), peer, their_check, 4)
    bench.against_peer("check, one cable missing", ours(faulty, verdict=1), peer,
                       theirs(faulty, verdict=1), 4)
    bench.against_peer("check against its XML baseline", ours(healthy, directory="theirs"), peer,
                       their_check)
