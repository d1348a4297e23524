"""What the daemon tells systemd and the journal."""
import os
import re
import signal
import socket
import uuid

import pytest

from fabwatchd import Daemon
from places import BUILD, fake_host, wait_for


class Systemd:
    """The notify socket, with a watchdog of half a second."""

    def __init__(self):
        name = f"fabwatch-{uuid.uuid4().hex}"
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(f"\0{name}")
        self.socket.settimeout(90)
        self.environment = {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "500000"}

    def receive(self):
        return dict(line.split("=", 1) for line in self.socket.recv(4096).decode().splitlines())

    def wait_for(self, pattern, **fields):
        def heard():
            message = self.receive()
            return (re.search(pattern, message.get("STATUS", ""))
                    and fields.items() <= message.items() and message)

        return wait_for(heard, f"a status like {pattern}, with {fields}")


@pytest.fixture
def adapters(tmp_path):
    path = tmp_path / "adapters"
    path.write_text("mlx5_0 active\n")
    return path


@pytest.fixture
def service(tmp_path, adapters):
    systemd = Systemd()
    (tmp_path / "fabwatch.conf").write_text("interval = 0.2\n")
    with systemd.socket, Daemon(tmp_path, "--config", tmp_path / "fabwatch.conf",
                                env=fake_host(adapters) | systemd.environment) as daemon:
        yield systemd, daemon
        # A full socket would block the daemon, as systemd's never does.
        systemd.socket.close()


def test_ready_then_a_status_and_the_watchdog_then_stopping(service):
    systemd, daemon = service
    assert systemd.receive() == {"READY": "1"}
    assert daemon.request("/healthz")[0].status == 200
    systemd.wait_for(r"^default: watching \d+ switches, \d+ adapters and \d+ links$", WATCHDOG="1")
    daemon.process.terminate()
    systemd.wait_for("", STOPPING="1")
    assert daemon.process.wait(60) == 0


def test_a_blind_daemon_that_keeps_trying_feeds_the_watchdog(service, adapters):
    systemd, _ = service
    systemd.wait_for("watching")
    adapters.write_text("")
    # Several times as long as a silent sweeper is given.
    for _ in range(20):
        systemd.wait_for("cannot see the fabric", WATCHDOG="1")


def test_a_sweeper_that_hangs_starves_the_watchdog(service, adapters, tmp_path):
    systemd, _ = service
    systemd.wait_for("watching")
    # The fake driver blocks when it opens this, as a wedged one would.
    pipe, working = tmp_path / "pipe", tmp_path / "working"
    os.mkfifo(pipe)
    os.link(adapters, working)
    adapters.with_suffix(".new").symlink_to(pipe)
    adapters.with_suffix(".new").replace(adapters)
    try:
        for _ in range(5):
            assert "WATCHDOG" not in systemd.wait_for("its sweep is stuck")
    finally:
        working.replace(adapters)
        os.close(os.open(pipe, os.O_RDWR))
    systemd.wait_for("watching", WATCHDOG="1")


def test_a_long_interval_is_not_a_hang_and_a_refused_reload_shows(service, tmp_path):
    systemd, daemon = service
    (tmp_path / "fabwatch.conf").write_text("interval = 1h\n")
    daemon.process.send_signal(signal.SIGHUP)
    for _ in range(20):
        systemd.wait_for("watching", WATCHDOG="1")
    (tmp_path / "fabwatch.conf").write_text("intervall = 1\n")
    daemon.process.send_signal(signal.SIGHUP)
    systemd.wait_for("the last reload was refused", WATCHDOG="1")


def test_the_journal_gets_priorities_and_a_flood_is_limited(tmp_path):
    config = tmp_path / "new\n<0>line.conf"
    config.write_text("")
    as_journal = 'export JOURNAL_STREAM=$(stat -Lc %d:%i /proc/self/fd/2); LD_PRELOAD=$0 exec "$@"'
    host = fake_host()
    with Daemon(tmp_path, "--demo", "--config", config, env=host, command=[
            "sh", "-c", as_journal, host.pop("LD_PRELOAD"), BUILD / "fabwatchd"]) as daemon:
        config.write_text("nonsense = 1\n")

        def flooded():
            for _ in range(20):
                daemon.process.send_signal(signal.SIGHUP)
                daemon.request("/healthz")
            return re.search(r"^<4>left out \d+ lines? that came too fast$", daemon.log, re.M)

        wait_for(flooded, "the limit to be reached")
    lines = daemon.log.splitlines()
    assert {line[:3] for line in lines} == {"<4>", "<6>"}
    assert "<6>stopping" in lines


def test_an_inherited_journal_variable_changes_nothing(tmp_path):
    with Daemon(tmp_path, "--demo", env=fake_host() | {"JOURNAL_STREAM": "1:1"}) as daemon:
        assert re.match(r"\d{4}-\d\d-\d\dT", daemon.log)
