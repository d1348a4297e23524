"""What on-call asks of the daemon: verdicts, silences and marks, and Slurm's prolog."""
import json
import os
import subprocess

import pytest

from fabwatchd import Daemon
from harness import fabwatch
from places import BUILD, ROOT, fake_host


@pytest.fixture
def demo(tmp_path):
    with Daemon(tmp_path, "--demo", "--interval", 0.3) as daemon:
        daemon.wait_for_sweeps(2)
        yield daemon


def test_commands(demo):
    def ask(*arguments, expect=0):
        return fabwatch(*arguments, "--url", demo.url, expect=expect).stdout

    assert "warning (simulated)" in ask("status", expect=1)
    assert ask("host", "gpu001").startswith("gpu001 good: ")
    assert ask("host", "gpu172", expect=1).startswith("gpu172 bad: link-slow")
    assert ask("host", "GPU172 mlx5_0", expect=1).startswith("gpu172 bad: link-slow")
    assert ask("host", "gpu001 gpu172", expect=3).startswith("gpu001 gpu172 unknown: ")
    assert ask("host", "no/body", expect=3).startswith("no/body unknown: ")
    assert "leaf1-3 port 11" in ask("cables")

    assert "hosts gpu[170-175]" in ask("silence", "--hosts", "gpu[170-175]", "--for", "4h",
                                       "--reason", "recabling")
    assert "silenced" in ask("alerts", "--rule", "link-slow", expect=1)
    assert ask("alerts", "--rule", "sm-none") == "No alerts.\n"
    for unknown in ("link-slwo", "link-*"):
        assert ask("alerts", "--rule", unknown, expect=2) == ""
    assert "6 links came back as before" in ask("silence", "--end", 1)
    assert "No silences" in ask("silence")
    alert, = json.loads(ask("alerts", "--rule", "link-slow", "--json", expect=1))
    assert "Next: Reseat" in ask("alerts", alert["id"], expect=1)

    ask("mark", "noisy", "--cable", "leaf1-3:11")
    ask("mark", "clean", "--switch", "core0-0", "--gigabytes", 0.001)
    ask("mark", "long", "--hosts", "gpu001", "--gigabytes", 1e6)
    demo.wait_for_sweeps(2)
    assert "symbol_error rose by" in ask("mark", "noisy", expect=1)
    assert "clean: pass" in ask("mark", "clean")
    assert "too-little-traffic" in ask("mark", "long", expect=3)
    ask("mark", "long", "--delete")
    assert [mark["name"] for mark in json.loads(ask("mark", "--json"))] == ["clean", "noisy"]


@pytest.mark.parametrize("body, cause", [
    ({"owner": "a", "reason": "b", "duration_seconds": 5}, "say what it covers"),
    ({"owner": "a", "reason": "b", "rule": "*"}, "duration_seconds or expires_at"),
    ({"owner": "a", "reason": " ", "rule": "*", "duration_seconds": 5}, "reason must"),
    ({"owner": "a", "reason": "b", "rule": "*", "expires_at": "2001-01-01T00:00:00Z"},
     "in the future"),
    ({"owner": "a", "reason": "b", "host": "gpu001", "duration_seconds": 5}, "host"),
    ({"owner": "a", "reason": "b", "switch": "leaf1", "duration_seconds": 5}, "ambiguous"),
    ({"owner": "a", "reason": "b", "cable": "leaf1-1:99", "duration_seconds": 5}, "no port 99"),
])
def test_bad_silences(demo, body, cause):
    status, problem = demo.change("POST", "silences", body)
    assert status == 400 and cause in problem["detail"] and not demo.items("silences")


def test_changes_need_the_token(demo, tmp_path):
    assert (tmp_path / "token").stat().st_mode & 0o777 == 0o600
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        assert demo.request("/api/v1/marks", "POST", headers, '{"name": "x"}')[0].status == 401
    assert not demo.items("marks")


def test_prolog_drains_only_what_is_bad(demo, tmp_path):
    (tmp_path / "scontrol").write_text(
        '#!/bin/sh\n'
        f'if [ "$1" = show ]; then echo "$3"; else echo "$2" >> {tmp_path}/drained; fi\n')
    (tmp_path / "scontrol").chmod(0o755)

    def prolog(hosts, url):
        (tmp_path / "drained").write_text("")
        env = fake_host() | {"PATH": os.pathsep.join(map(str, [tmp_path, BUILD])),
                             "FABWATCH_URL": url,
                             "SLURM_JOB_NODELIST": hosts, "LD_PRELOAD": ""}
        return subprocess.run([ROOT / "config/slurm-prolog.sh"],
                              env=env).returncode, (tmp_path / "drained").read_text()

    assert prolog("gpu001 stranger", demo.url) == (0, "")
    assert prolog("gpu001 gpu172 gpu173", demo.url) == (1, "NodeName=gpu172\n")
    url = demo.url
    demo.stop()
    assert prolog("gpu172", url) == (0, "")
