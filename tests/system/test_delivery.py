"""Alerts on their way to receivers."""
import json
import subprocess
import urllib.request

import pytest

from certificates import write_certificate
from fabwatchd import Daemon
from harness import fabwatch_json, run
from places import PEERS, free_address, peer, wait_for
from receivers import SECRET, Receiver, check_pagerduty, check_signed_webhook, check_slack

FAST = "interval = 0.3\nlink_interval = 0.3\nresolve_after = 1\n"
LEAF = '"S-b8cef60300000130"'


@pytest.fixture
def topology(topology):
    topology.write_text(
        topology.read_text().replace("n2-1-0 mlx5_0", "evil <!channel> *x* & " + "y" * 40))
    return topology


def configure(tmp_path, text):
    (tmp_path / "secret").write_text(SECRET + "\n")
    (tmp_path / "conf").write_text(FAST + text)
    return "--config", tmp_path / "conf"


def states(receiver):
    return [(alert["rule"], alert["state"]) for body in receiver.bodies for alert in body["alerts"]]


def stored_posts(daemon):
    return len(daemon.select("SELECT 1 FROM outbox"))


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
            ports = daemon.wait_until_ready()["ports_polled"]
            fabric.console(f"Unlink {LEAF}")
            message, = slack.wait_for_bodies(1)
            trigger, = pager.wait_for_bodies(1)
            fabric.console(f"ReLink {LEAF}")
            assert "resolved" in slack.wait_for_bodies(2)[1]["text"]
            assert pager.wait_for_bodies(2)[1] == {
                "routing_key": SECRET, "event_action": "resolve", "dedup_key": trigger["dedup_key"]}

            # Errors are put down to training until both ends of a link have been read again.
            wait_for(lambda: daemon.get("summary")["ports_read"] == ports, "every port to be read")
            daemon.wait_for_sweeps()
            # Many at once, with a hostile name among them.
            fabric.console(*(f'PerformanceSet "H-0c42a10300000{16 * host:03x}"[1] '
                             'PortCounters.PortRcvErrors=99'
                             for host in range(37, 64)))
            wait_for(lambda: "&lt;!channel&gt;" in json.dumps(slack.bodies) or slack.violations,
                     "the summary")
            assert len(pager.bodies) == 2
            assert "hidden" not in daemon.log + daemon.text("/api/v1/receivers")
        for text in (json.dumps(message), json.dumps(trigger)):
            assert all(part in text for part in ("switch-down", "leaf2-1", "n2-1-3", "power",
                                                 f"{daemon.url}/#/alerts/"))


def test_two_daemons_page_a_real_alertmanager_once(fabric, tmp_path):
    (tmp_path / "alertmanager.yml").write_text(
        "route: {receiver: none}\nreceivers: [{name: none}]\n")
    address = free_address()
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
                assert alert["labels"]["alertname"] == "switch-down"
                assert "leaf2-1" in alert["annotations"]["summary"]
                fabric.console(f"ReLink {LEAF}")
                wait_for(lambda: active() == [], "the resolution")
        finally:
            alertmanager.kill()


def test_bad_receivers_hold_up_nothing_else(tmp_path):
    with Receiver(status="hang") as hung, Receiver(status="junk") as junk, \
            Receiver(status=302) as moved, Receiver() as good, Receiver() as heartbeat:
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
    certificate, key = write_certificate(tmp_path, "127.0.0.1")
    with Receiver(tls=(certificate, key)) as receiver:
        arguments = configure(tmp_path, f'''rule {{ name = "*" severity = off }}
            receiver {{ name = wary type = webhook url = "{receiver.url}" }}
            receiver {{ name = trusting type = webhook url = "{receiver.url}"
                        ca_file = "{certificate}" }}''')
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
