"""The whole fat-tree command on dumps. Its peer, ibdiagnet --ft, is not freely available."""
from measure import Bench
from places import BUILD, SHARED


def run(bench: Bench) -> None:
    bench.heading("Fat trees: read from a dump")
    for name, dump, limit in (("sat11, a real cluster", SHARED / "fabrics/sat11-cs8500.txt", 0.1),
                              ("the large fabric", bench.dump("large"), 0.5)):
        if dump.exists():
            command = [BUILD / "fabwatch", "fattree", "--from", dump]
            bench.figure(name, bench.seconds(command, exit_codes=(0, 1)), at_most=limit)
