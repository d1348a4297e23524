"""Where the programs are, and an environment in which they cannot reach a real adapter."""
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, Optional, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FABWATCH_BUILD", ROOT / "build")).resolve()
SHARED = Path(os.environ.get("FABWATCH_SHARED", ROOT.parent / "shared"))
PEERS = ROOT / "build/peers"
TOOLS = BUILD / "tests/tools"

Environment = dict[str, str]
Result = TypeVar("Result")


def preloading(*libraries: Path) -> Environment:
    # The loader only warns of a library that it cannot find, and would go on to the real thing.
    for library in libraries:
        if not library.is_file() or any(separator in str(library) for separator in " :"):
            raise RuntimeError(
                f"cannot preload '{library}': it is missing, or has a space or colon")
    return os.environ | {
        "LD_PRELOAD": " ".join(map(str, libraries)),
        "ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=99:"
                        f"suppressions={ROOT / 'tests/tools/asan.supp'}",
        "G_DEBUG": "fatal-criticals",
        "FABWATCH_CONFIG": "",
    }


def fake_host(adapters: Optional[Path] = None) -> Environment:
    """A host with the adapters that a file lists for fake_umad.c, or with none."""
    return preloading(TOOLS / "fake_umad.so") | {"FAKE_UMAD": str(adapters or "")}


def peer(name: str) -> Path:
    for folder in ("usr/sbin", "usr/bin"):
        if (PEERS / folder / name).exists():
            return PEERS / folder / name
    raise RuntimeError(f"{name} is not in {PEERS}; ./run test unpacks it")


def free_address() -> str:
    """On loopback, for a peer that must be told its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


def write_fat_tree(path: Path, radix: int, pods: int) -> Path:
    with open(path, "w") as out:
        subprocess.run([sys.executable, ROOT / "tests/tools/fat_tree.py", str(radix), str(pods)],
                       stdout=out, check=True)
    return path


def wait_for(condition: Callable[[], Optional[Result]], what: str, seconds: float = 90) -> Result:
    """Returns the condition's first true result. The limit only ends a test that has hung."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        result = condition()
        if result:
            return result
        time.sleep(0.02)
    raise TimeoutError(f"gave up waiting for {what}")
