"""The real opafabricanalysis and opareport, unpacked, working on snapshot files."""
import os
from pathlib import Path

from places import PEERS, ROOT, Environment

ANALYSIS = PEERS / "usr/sbin/opafabricanalysis"
REPORT = PEERS / "usr/sbin/opareport"
CONFIG_DIR = PEERS / "etc"


def are_unpacked() -> bool:
    return ANALYSIS.exists()


def environment(fabric: Path) -> Environment:
    """In it, the script reads `fabric` wherever it would have swept."""
    libraries = [path.parent for name in ("libibverbs.so.1", "libnl-3.so.200")
                 for path in PEERS.rglob(name)]
    return os.environ | {
        "BASH_ENV": str(ROOT / "tests/tools/opa_offline.bashenv"),
        "CONFIG_DIR": str(CONFIG_DIR),
        "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
        "OPA_FABRIC": str(fabric),
        "OPA_ROOT": str(PEERS),
    }
