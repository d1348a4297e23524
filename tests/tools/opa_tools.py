"""The real opafabricanalysis and opareport, unpacked, working on snapshot files."""
import os
from pathlib import Path

from places import BUILD, PEERS, ROOT, Environment

ANALYSIS = PEERS / "usr/sbin/opafabricanalysis"
REPORT = PEERS / "usr/sbin/opareport"
SA_QUERY, PA_QUERY = PEERS / "usr/sbin/opasaquery", PEERS / "usr/sbin/opapaquery"
CONFIG_DIR = PEERS / "etc"
NO_TLS = CONFIG_DIR / "opa/opamgt_tls.xml"


def can_read_live() -> bool:
    """Whether our own programs were built with libopamgt."""
    return b"libopamgt.so" in (BUILD / "fabwatch").read_bytes()


def are_unpacked() -> bool:
    return ANALYSIS.exists()


def environment(fabric: Path) -> Environment:
    """In it, the script reads `fabric` wherever it would have swept."""
    return os.environ | {
        "BASH_ENV": str(ROOT / "tests/tools/opa_offline.bashenv"),
        "CONFIG_DIR": str(CONFIG_DIR),
        "OPA_FABRIC": str(fabric),
        "OPA_ROOT": str(PEERS),
    }
