"""Where things are, and how tests run the command line."""
import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FABWATCH_BUILD", ROOT / "build")).resolve()
SHARED = Path(os.environ.get("FABWATCH_SHARED", ROOT.parent / "shared"))


def fabwatch(*arguments, expect=0):
    """Runs the command line and checks its exit code; expect=None accepts any."""
    result = subprocess.run([BUILD / "fabwatch", *map(str, arguments)], text=True,
                            capture_output=True, timeout=120)
    assert expect in (None, result.returncode), result.stderr or result.stdout
    return result


def fabwatch_json(*arguments, **options):
    return json.loads(fabwatch(*arguments, "--json", **options).stdout)


def write_fat_tree(path, radix, pods):
    with open(path, "w") as out:
        subprocess.run([sys.executable, ROOT / "tests/tools/fat_tree.py", str(radix), str(pods)],
                       stdout=out, check=True)
    return path
