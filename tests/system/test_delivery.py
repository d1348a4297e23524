"""Alerts on their way to receivers, and the commands that on-call uses."""
import json
import os
import socket
import sqlite3
import subprocess
import urllib.request
from contextlib import closing

import pytest

from fabwatchd import Daemon
from harness import fabwatch, fabwatch_json, run
from ibsim import Ibsim
from places import BUILD, PEERS, ROOT, fake_host, peer, wait_for, write_fat_tree
from receivers import SECRET, Receiver, check_pagerduty, check_signed_webhook, check_slack

FAST = "interval = 0.3\nlink_interval = 0.3\nresolve_after = 1\n"
LEAF = '"S-b8cef60300000130"'


@pytest.fixture
def fabric(tmp_path):
    topology = write_fat_tree(tmp_path / "topology", 8, 4)
    topology.write_text(
        topology.read_text().replace("n2-1-0 mlx5_0", "evil <!channel> *x* & " + "y" * 40))
    with Ibsim(topology, tmp_path) as fabric:
        fabric.start_manager()
        yield fabric


def configure(tmp_path, text):
    (tmp_path / "secret").write_text(SECRET + "\n")
    (tmp_path / "conf").write_text(FAST + text)
    return "--config", tmp_path / "conf"


def states(receiver):
    return [(alert["rule"], alert["state"]) for body in receiver.bodies for alert in body["alerts"]]


def stored_posts(daemon):
    with closing(sqlite3.connect(f"file:{daemon.database}?mode=ro", uri=True)) as database:
        return database.execute("SELECT count(*) FROM outbox").fetchone()[0]


def test_dead_leaf_is_one_page_that_survives_503_and_kill(fabric, tmp_path):
    with Receiver(check_signed_webhook, 503) as receiver:
        arguments = configure(
            tmp_path, f'receiver {{ type = webhook url = "{receiver.url}" secret_file = secret }}')
        with Daemon(tmp_path, *arguments, env=fabric.environment()) as daemon:
            daemon.wait_until_ready()
            fabric.console(f"Unlink {LEAF}")
            wait_for(lambda: receiver.attempts and stored_posts(daemon), "a refused delivery")
            daemon.wait_for_sweeps(6)
            alert, = daemon.items("alerts")
            assert alert["rule"] == "switch-down" and len(alert["affected_hosts"]) == 4
            daemon.kill()

        fabric.console(f"ReLink {LEAF}")
        with Daemon(tmp_path, *arguments, env=fabric.environment()) as daemon:
            wait_for(lambda: stored_posts(daemon) == 2, "the resolution")
            daemon.kill()
        receiver.status = 200
        with Daemon(tmp_path, *arguments, env=fabric.environment()) as daemon:
            receiver.wait_for_bodies(2)
            daemon.wait_for_sweeps(3)
        assert states(receiver) == [("switch-down", "firing"), ("switch-down", "resolved")]
        assert {body["alerts"][0]["id"] for body in receiver.bodies} == {alert["id"]}
        assert all(SECRET.encode() not in path.read_bytes() for path in tmp_path.glob("fabwatch*"))


def test_slack_and_pagerduty(fabric, tmp_path):
    with Receiver(check_slack, min_gap=1) as slack, Receiver(check_pagerduty, 202, 0.5) as pager:
        (tmp_path / "slack").write_text(f"{slack.url}/services/T0/B0/hidden\n")
        arguments = configure(tmp_path, f'''receiver {{ type = slack url_file = slack }}
            receiver {{ type = pagerduty url = "{pager.url}" secret_file = secret
                        severity = critical }}''')
        with Daemon(tmp_path, *arguments, env=fabric.environment()) as daemon:
            daemon.wait_until_ready()
            fabric.console(f"Unlink {LEAF}")
            message, = slack.wait_for_bodies(1)
            trigger, = pager.wait_for_bodies(1)
            fabric.console(f"ReLink {LEAF}")
            assert "resolved" in slack.wait_for_bodies(2)[1]["text"]
            assert pager.wait_for_bodies(2)[1] == {
                "routing_key": SECRET, "event_action": "resolve", "dedup_key": trigger["dedup_key"]}

            # Many at once, with a hostile name among them.
            fabric.console(*(f'PerformanceSet "H-0c42a10300000{16 * host:03x}"[1] '
                             'PortCounters.PortRcvErrors=99'
                             for host in range(37, 64)))
            wait_for(lambda: "&lt;!channel&gt;" in json.dumps(slack.bodies) or slack.violations,
                     "the summary")
            assert len(pager.bodies) == 2 and "hidden" not in daemon.log + daemon.text(
                "/api/v1/receivers")
        for text in (json.dumps(message), json.dumps(trigger)):
            assert all(part in text for part in ("switch-down", "leaf2-1", "n2-1-3", "power",
                                                 f"{daemon.url}/#/alerts/"))


def test_two_daemons_page_a_real_alertmanager_once(fabric, tmp_path):
    (tmp_path / "alertmanager.yml").write_text(
        "route: {receiver: none}\nreceivers: [{name: none}]\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def active():
        try:
            with opener.open(f"http://{address}/api/v2/alerts") as answer:
                return json.load(answer)
        except OSError:
            return None

    # Debian's build wants its templates in /usr/share, so it gets a view of its own of that.
    unpacked = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                'mount --bind "$0" /usr/share && exec "$@"', PEERS / "usr/share"]
    if subprocess.run([*unpacked, "true"]).returncode != 0:
        pytest.skip("an unpacked Alertmanager needs a user namespace")
    arguments = configure(
        tmp_path, f'receiver {{ type = alertmanager url = "http://{address}" interval = 1 }}')
    (tmp_path / "second").mkdir()
    with subprocess.Popen([*unpacked, peer("prometheus-alertmanager"),
                           "--config.file=alertmanager.yml", "--storage.path=data",
                           f"--web.listen-address={address}", "--cluster.listen-address="],
                          cwd=tmp_path) as alertmanager:
        try:
            wait_for(lambda: active() == [], "Alertmanager")
            with Daemon(tmp_path, *arguments, env=fabric.environment()) as first, \
                    Daemon(tmp_path / "second", *arguments, env=fabric.environment()) as second:
                first.wait_until_ready()
                second.wait_until_ready()
                fabric.console(f"Unlink {LEAF}")
                wait_for(lambda: all(d.items("receivers")[0]["delivered"] >= 3
                                     for d in (first, second)), "repeats")
                alert, = active()
                assert alert["labels"]["alertname"] == "switch-down" and "leaf2-1" in alert[
                    "annotations"]["summary"]
                fabric.console(f"ReLink {LEAF}")
                wait_for(lambda: active() == [], "the resolution")
        finally:
            alertmanager.kill()


def test_bad_receivers_hold_up_nothing_else(tmp_path):
    with Receiver(status="hang") as hung, Receiver(status="junk") as junk, Receiver(
        status=302) as moved, \
            Receiver() as good, Receiver() as heartbeat:
        named = dict(hung=hung, junk=junk, moved=moved, good=good)
        arguments = configure(tmp_path, "".join(
            f'receiver {{ name = {name} type = webhook url = "{receiver.url}" }}\n'
            for name, receiver in named.items())
            + f'receiver {{ type = heartbeat url = "{heartbeat.url}" interval = 1 }}')
        with Daemon(tmp_path, "--demo", *arguments) as daemon:
            assert good.wait_for_bodies(1)[0]["alerts"][0]["simulated"]
            assert heartbeat.wait_for_bodies(2)[1]["summary"] == "heartbeat"
            wait_for(lambda: min(junk.attempts, moved.attempts) >= 2, "retries")
            daemon.wait_for_sweeps(3)
            status = {receiver["name"]: receiver for receiver in daemon.items("receivers")}
            assert hung.attempts == 1 and status["hung"]["waiting"] and status["junk"]["failure"]
            assert status["moved"]["failure"] == "it answered 302" and not status["good"]["failure"]


def test_tls_is_verified(tmp_path):
    subprocess.run("openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test "
                   "-addext subjectAltName=IP:127.0.0.1".split(), cwd=tmp_path, check=True,
                   capture_output=True)
    with Receiver(tls=(tmp_path / "cert", tmp_path / "key")) as receiver:
        arguments = configure(tmp_path, f'''rule {{ name = "*" severity = off }}
            receiver {{ name = wary type = webhook url = "{receiver.url}" }}
            receiver {{ name = trusting type = webhook url = "{receiver.url}" ca_file = cert }}''')
        with Daemon(tmp_path, "--demo", *arguments) as daemon:
            wary, trusting = fabwatch_json("test-alert", "--url", daemon.url, expect=1)
        assert "certificate" in wary["failure"] and trusting["delivered"] == 2
        assert states(receiver) == [("test", "firing"), ("test", "resolved")]


@pytest.mark.parametrize("text, cause", [
    ("rule {\n name = link-dwn\n}", "conf:3: there is no rule named 'link-dwn'"),
    ("rule { name = link-down limit = 3 }", "limit is only for"),
    ("rule { name = counter-threshold limit = 3 }", "needs the counter"),
    ("rule { name = link-down links = spine }", "must be one of access, switch"),
    ("receiver { type = slack }", "has no url"),
    ("receiver { type = pagerduty }", "needs secret_file"),
    ('receiver { type = webhook url = "file:///etc/passwd" }', "must start with http"),
    ('webhook = "http://a"\nreceiver { type = webhook url = "http://b" }',
     "two receivers are named"),
    ('receiver { type = webhook url = "http://a" secret_file = absent }', "absent"),
])
def test_bad_settings(tmp_path, text, cause):
    (tmp_path / "conf").write_text(text)
    assert cause in run("fabwatchd", "--check-config", "--config", tmp_path / "conf",
                        expect=2).stderr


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


def test_several_fabrics_are_kept_apart(tmp_path):
    (tmp_path / "storage.conf").write_text(
        'name = storage\nadapter = mlx5_1\nrule { name = link-slow severity = off }')
    arguments = configure(tmp_path, 'name = compute\nadapter = mlx5_0\nfabrics = {"storage.conf"}')
    with Daemon(tmp_path, "--demo", *arguments) as daemon:
        wait_for(lambda: daemon.request("/readyz")[0].status == 200, "both fabrics")
        assert [len(daemon.items(f"alerts?rule=link-slow&fabric={name}"))
                for name in ("compute", "storage")] == [1, 0]
        fabwatch("mark", "mine", "--set", "--fabric", "storage", "--url", daemon.url)
        assert [len(daemon.items(f"marks?fabric={name}")) for name in ("compute", "storage")] == [0,
                                                                                                  1]
        assert "compute" in fabwatch("status", "--url", daemon.url, expect=2).stderr
        assert (tmp_path / "fabwatch-storage.db").exists()
