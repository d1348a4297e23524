"""The daemon killed, churned and starved. `./run soak` runs these same tests at full length."""
import json
import os
import random
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from fabwatchd import Daemon
from ibsim import handle
from places import BUILD, wait_for
from receivers import Receiver

KILLS = int(os.environ.get("SOAK_KILLS", 10))
SWEEPS = int(os.environ.get("SOAK_SWEEPS", 40))
SEED = int(os.environ.get("SOAK_SEED", 1))
KILLS_BETWEEN_AUDITS = 5
ENOUGH_SWEEPS_TO_WEIGH = 2000
COUNTERS = {"PortXmitWait": "transmit_wait", "VL15Dropped": "vl15_dropped"}


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def arguments(tmp_path, receiver):
    (tmp_path / "conf").write_text(
        "interval = 0.1 link_interval = 0.1 resolve_after = 1\n"
        f'receiver {{ type = webhook url = "{receiver.url}" }}')
    return "--config", tmp_path / "conf"


def switch_ends(daemon, role, far_role):
    """Away from the first pod, through which we and the subnet manager reach the rest."""
    return [link[near] for link in daemon.items("links") for near, far in ("ab", "ba")
            if re.match(f"{role}[1-9]", link[near]["name"])
            and link[far]["name"].startswith(far_role)]


def check_integrity(folder):
    """On a copy, so that recovering from the kill is left to the daemon."""
    shutil.rmtree(folder / "copy", ignore_errors=True)
    (folder / "copy").mkdir()
    for path in folder.glob("fabwatch.db*"):
        shutil.copy(path, folder / "copy")
    with closing(sqlite3.connect(folder / "copy/fabwatch.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def news_of(receiver):
    """For each alert, the states told, in order. A repeat of the last is no news."""
    news = {}
    for alert in (alert for body in list(receiver.bodies) for alert in body["alerts"]):
        states = news.setdefault(alert["id"], [])
        if states[-1:] != [alert["state"]]:
            states.append(alert["state"])
    return news


class Ledger:
    """Sets counters in ibsim, and knows what their totals must be."""

    def __init__(self, fabric, ends):
        self.fabric, self.ends = fabric, ends
        self.totals = {(index, name): 0 for index in range(len(ends)) for name in COUNTERS}
        self.raws = dict(self.totals)

    def set(self, key, value):
        self.raws[key] = value
        self.fabric.console(
            f"PerformanceSet {handle(self.ends[key[0]])} PortCounters.{key[1]}={value}")

    def count(self, chance):
        key, amount = chance.choice(list(self.totals)), chance.randint(1, 9)
        self.totals[key] += amount
        self.set(key, self.raws[key] + amount)

    def clear(self, chance):
        """Nobody can see a clear that is overtaken by new counts, so a low counter is spared."""
        key = chance.choice(list(self.totals))
        if self.raws[key] > 9 * KILLS_BETWEEN_AUDITS:
            self.set(key, 0)
        else:
            self.totals[key] += 50
            self.set(key, self.raws[key] + 50)

    def audit(self, daemon):
        for (index, name), total in self.totals.items():
            def fresh():
                port = daemon.get("ports/{guid}/{port}".format(**self.ends[index]))
                counter = port["counters"][COUNTERS[name]]
                return counter["state"] != "unreachable" and counter

            assert int(wait_for(fresh, "a fresh reading")["total"]) == total


def wait_until_stored(daemon):
    now_us = time.time() * 1e6
    wait_for(lambda: daemon.select(f"SELECT 1 FROM fabric WHERE swept_at > {now_us}"),
             "a stored sweep")


def kill_after(seconds, fabric, arguments):
    process = subprocess.Popen(
        [BUILD / "fabwatchd", "--listen", "127.0.0.1:0", "--db", "fabwatch.db", *arguments],
        cwd=fabric.folder, env=fabric.environment(), stderr=subprocess.PIPE)
    time.sleep(seconds)
    # ibsim panics if a client dies while connecting, so it first answers the frozen one.
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    fabric.console()
    fabric.console()
    process.kill()
    log = process.communicate()[1]
    assert process.returncode == -signal.SIGKILL, log
    # ibsim has ten places for clients, and keeps a dead one's. The first is the subnet manager's.
    fabric.console("X 1")


def test_kills(fabric, receiver, arguments, tmp_path):
    chance = random.Random(SEED)
    with Daemon(tmp_path, *arguments, env=fabric.environment()) as daemon:
        daemon.wait_until_ready()
        trunks = chance.sample(switch_ends(daemon, "leaf", "spine"), 48)
        ledger = Ledger(fabric, chance.sample(switch_ends(daemon, "leaf", "n"), 2))
    audits = KILLS // KILLS_BETWEEN_AUDITS
    for audit in range(audits):
        trunk, pulling = trunks[audit // 2 % len(trunks)], audit % 2 == 0
        fabric.console(f"{'Unlink' if pulling else 'ReLink'} {handle(trunk)}")
        for _ in range(KILLS_BETWEEN_AUDITS):
            ledger.count(chance)
            receiver.status = chance.choice([200, 503])
            kill_after(chance.uniform(0, chance.choice([0.1, 0.4, 1.5])), fabric, arguments)
            check_integrity(tmp_path)

        receiver.status = 200
        with Daemon(tmp_path, *arguments, env=fabric.environment()) as daemon:
            daemon.wait_until_ready()
            ledger.audit(daemon)
            wait_until_stored(daemon)
            alert, = [alert for alert in daemon.items("alerts?rule=link-down&state=all")
                      if handle(trunk) in map(handle, alert["subjects"])]
            expected = ["firing"] if pulling else ["firing", "resolved"]
            wait_for(lambda: news_of(receiver).get(alert["id"]) == expected, f"news of {alert}")
        ledger.clear(chance)
    print(f"{KILLS} kills, {audits} audits, {len(receiver.bodies)} notifications")


def usage_of(daemon):
    process = Path(f"/proc/{daemon.process.pid}")
    kib = int(re.search(r"RssAnon:\s+(\d+)", (process / "status").read_text())[1])
    return kib, len(os.listdir(process / "fd"))


def use_the_api(daemon, chance, end):
    port = "/api/v1/ports/{guid}/{port}".format(**end)
    path = chance.choice(["/metrics", port, f"{port}/history?counter=symbol_error", *(
        f"/api/v1/{name}" for name in
        ("alerts", "links", "events", "top?last=1m", "cables", "fattree", "routes", "sm"))])
    assert daemon.request(path)[0].status != 500
    if chance.random() < 0.2:
        status, silence = daemon.change("POST", "silences", {
            "switch": end["guid"], "owner": "soak", "reason": "churn", "duration_seconds": 1})
        assert status == 201, silence
    if chance.random() < 0.1:
        daemon.process.send_signal(signal.SIGHUP)


def test_churn(fabric, receiver, arguments, tmp_path):
    chance, pulled, samples = random.Random(SEED), [], []
    with Daemon(tmp_path, *arguments, env=fabric.environment()) as daemon:
        whole = daemon.wait_until_ready()["links"]
        ends = switch_ends(daemon, "leaf", "")
        while (sweeps := daemon.wait_for_sweeps()["sweeps"]) < SWEEPS:
            end = chance.choice(ends)
            if len(pulled) > chance.randint(0, 5):
                fabric.console(f"ReLink {handle(pulled.pop(0))}")
            elif end not in pulled:
                pulled.append(end)
                fabric.console(f"Unlink {handle(end)}", f"PerformanceSet {handle(end)} "
                               f"PortCounters.SymbolErrorCounter={chance.randrange(1000)}")
            use_the_api(daemon, chance, end)
            samples.append(usage_of(daemon))
            receiver.bodies.clear()
        fabric.console(*(f"ReLink {handle(end)}" for end in pulled))
        wait_for(lambda: daemon.get("summary")["links"] == whole, "every link to be seen again")

    tenths = [samples[len(samples) * i // 10:len(samples) * (i + 1) // 10 + 1] for i in range(10)]
    kib, descriptors = ([min(sample[i] for sample in tenth) for tenth in tenths] for i in (0, 1))
    print(f"{sweeps} sweeps; the least in each tenth: {kib} KiB, {descriptors} descriptors")
    # Each query thread opens the database when it is first needed, and caches fill.
    assert descriptors[-1] <= descriptors[4] + (1 if SWEEPS >= ENOUGH_SWEEPS_TO_WEIGH else 8)
    assert SWEEPS < ENOUGH_SWEEPS_TO_WEIGH or kib[-1] <= kib[4] * 1.1


def test_a_disk_that_is_really_full(fabric, receiver, arguments, tmp_path):
    """The disk is mounted where only the daemon sees it, and goes with the daemon."""
    disk = tmp_path / "disk"
    disk.mkdir()
    launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                'mount -t tmpfs -o size=16m small "$0" && exec env "$@"', disk]
    if subprocess.run([*launcher, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make a mount namespace")
    environment = fabric.environment()
    command = [*launcher, f"LD_PRELOAD={environment.pop('LD_PRELOAD')}", BUILD / "fabwatchd"]
    with Daemon(tmp_path, *arguments, "--db", disk / "db", env=environment,
                command=command) as daemon:
        daemon.wait_until_ready()
        trunk = switch_ends(daemon, "leaf", "spine")[0]
        filler = Path(f"/proc/{daemon.process.pid}/root{disk}/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(16 << 20))
        wait_for(lambda: daemon.items("alerts?rule=storage-failing"), "the alert on storage")
        fabric.console(f"Unlink {handle(trunk)}")
        alert, = wait_for(lambda: daemon.items("alerts?rule=link-down"), "the alert on the link")
        wait_for(lambda: alert["id"] in news_of(receiver), "its notification")

        filler.unlink()
        wait_for(lambda: not daemon.items("alerts?rule=storage-failing"), "storing to resume")
        assert len(daemon.items("events?type=link-down")) == 1


def test_slow_and_idle_clients_hold_up_nothing(tmp_path):
    openings = [b"", b"GET /api/v1/sum", b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n" * 20,
                b"GET /api/v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n",
                b"GET /api/v1/ports?limit=9999 HTTP/1.1\r\nHost: localhost\r\n\r\n" * 20,
                b"POST /api/v1/marks HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"]
    with Daemon(tmp_path, "--demo", "--interval", 0.2) as daemon:
        daemon.wait_until_ready()
        descriptors = usage_of(daemon)[1]
        with ExitStack() as clients:
            for opening in openings * 5:
                client = clients.enter_context(socket.socket())
                client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
                client.connect(("127.0.0.1", daemon.port))
                client.sendall(opening)
            daemon.wait_for_sweeps(5)
            assert len(daemon.metrics()) > 1000
        wait_for(lambda: usage_of(daemon)[1] <= descriptors + 8, "the connections to be let go")
        assert "monitor-blind" not in json.dumps(daemon.items("alerts?state=all"))
