"""How tests run the command line."""
import json
import subprocess

from places import BUILD, ROOT, SHARED, fake_host, write_fat_tree  # noqa: F401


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
