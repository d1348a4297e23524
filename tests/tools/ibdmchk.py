"""Debian's ibdmchk, run on the files that OpenSM dumps of the routes that it has made."""
import re
import signal

from ibsim import Ibsim

# OpenSM writes its dumps only at this level of logging.
DUMPING = ("-D", "0x43")
# Its exit code does not follow its verdict, and it can crash on the way out.
EXIT_CODES = (0, 1, -signal.SIGSEGV)


def arguments(fabric: Ibsim) -> list[str]:
    names = {"-s": "opensm-subnet.lst", "-f": "opensm.fdbs", "-m": "opensm.mcfdbs"}
    return [word for option, name in names.items() for word in (option, str(fabric.folder / name))]


def report(fabric: Ibsim) -> str:
    text = fabric.run("ibdmchk", *arguments(fabric), exit_codes=EXIT_CODES)
    if "Analyzing Fabric for Credit Loops" not in text:
        raise RuntimeError(f"ibdmchk did not finish: {text[-2000:]}")
    return text


def histogram(text: str, title: str) -> dict[int, int]:
    section = text[text.index(title):].split("\n-----")[0]
    return {int(key): int(count) for key, count in re.findall(r"^ +(\d+) +(\d+)$", section, re.M)}
