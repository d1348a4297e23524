"""How tests run the command line, and read its answers."""
import json
import subprocess

from places import BUILD, fake_host


class Host:
    """The adapters that fake_umad.c shows, which may change while a program runs."""

    def __init__(self, folder):
        self.path = folder / "adapters"
        self.env = fake_host(self.path)

    def has(self, **kinds):
        """Replaces them all in one step, and returns the environment."""
        fresh = self.path.with_suffix(".new")
        fresh.write_text("".join(f"{name} {kind}\n" for name, kind in kinds.items()))
        fresh.replace(self.path)
        return self.env


def run(program, *arguments, expect=0, env=None, cwd=None):
    """Checks the exit code; expect=None accepts any. By default the host has no adapter."""
    result = subprocess.run([BUILD / program, *map(str, arguments)], text=True, cwd=cwd,
                            capture_output=True, timeout=120, env=env or fake_host())
    assert result.returncode in ((0, 1, 2, 3) if expect is None else (expect,)), \
        result.stderr or result.stdout
    return result


def fabwatch(*arguments, **options):
    return run("fabwatch", *arguments, **options)


def fabwatch_json(*arguments, **options):
    return json.loads(fabwatch(*arguments, "--json", **options).stdout)


def above_info(findings):
    return [finding for finding in findings if finding["severity"] != "info"]


def place(end):
    return end["guid"], end["port"]


def ends(link):
    return frozenset((place(link["a"]), place(link["b"])))
