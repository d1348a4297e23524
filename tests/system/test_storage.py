"""The daemon when its database cannot be written, cannot be trusted, or is left in mid-write."""
import contextlib
import random
import resource
import sqlite3
import time

import pytest

from fabwatchd import Daemon
from harness import run
from places import wait_for

PORT = "ports/0x0200fab000000010/1"
FAST = ("--demo", "--interval", 0.1)


@contextlib.contextmanager
def full_disk(daemon):
    """No file can be written past its start, which leaves room for the log."""
    unlimited = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (8192, unlimited[1]))
    yield
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)


@contextlib.contextmanager
def locked(daemon):
    with contextlib.closing(sqlite3.connect(daemon.database, timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def stored(daemon):
    return daemon.get(f"{PORT}/history")["points"]


def is_failing(daemon):
    return daemon.metrics("summary")["fabwatch_storage_failing"]


@pytest.mark.parametrize("trouble", [full_disk, locked])
def test_monitoring_goes_on_and_storing_resumes(tmp_path, trouble):
    with Daemon(tmp_path, *FAST) as daemon:
        daemon.wait_until_ready()
        wait_for(lambda: len(stored(daemon)) > 2, "some history")
        with trouble(daemon):
            wait_for(lambda: daemon.items("alerts?rule=storage-failing"), "the alarm")
            before, live = stored(daemon), daemon.get(PORT)["counters"]
            daemon.wait_for_sweeps(3)
            assert daemon.get(PORT)["counters"] != live and stored(daemon) == before
            assert daemon.request("/readyz")[0].status == 200
            wait_for(lambda: daemon.items("alerts?rule=counter-threshold"), "the bad cable's alert")
        wait_for(lambda: not is_failing(daemon) and len(stored(daemon)) > len(before) + 2,
                 "storing to resume")
        assert stored(daemon)[len(before)][1] is None
        assert len(daemon.items("alerts?rule=storage-failing&state=all")) == 1
        # Sweeps that were queued before the alarm are stored ahead of its event.
        wait_for(lambda: any("not being stored" in event["message"]
                             for event in daemon.items("events")), "the alarm's event")


def test_a_killed_daemon_leaves_a_gap_and_loses_nothing_stored(tmp_path):
    chance, seen = random.Random(1), []
    for _ in range(5):
        with Daemon(tmp_path, *FAST) as daemon:
            daemon.wait_until_ready()
            wait_for(lambda: len(stored(daemon)) > len(seen) + 3, "more history")
            before, seen = seen, stored(daemon)
            assert seen[:len(before)] == before
            assert None in [increase for _, increase in seen[len(before):]]
            time.sleep(chance.random() / 10)  # to any moment of a sweep
            daemon.kill()
        time.sleep(0.2)  # the outage: two intervals, and so a gap
    with contextlib.closing(sqlite3.connect(daemon.database)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def refusal(database):
    return run("fabwatchd", "--demo", "--listen", "127.0.0.1:0", "--db", database, expect=2).stderr


def change(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(sql)


def overwrite(path, start, end):
    with open(path, "r+b") as file:
        file.seek(start)
        file.write(b"\x5a" * ((end or path.stat().st_size) - start))


@pytest.mark.parametrize("spoil, cause", [
    (lambda path: overwrite(path, 0, 100), "not a database"),
    (lambda path: overwrite(path, 3 * 16384, None), "malformed"),
    (lambda path: path.write_bytes(path.read_bytes()[:40000]), "malformed"),
    (lambda path: change(path, "UPDATE last_reading SET data = x'ff'"), "last_reading is damaged"),
    (lambda path: change(path, "UPDATE port SET peer_number = 3"), "port is damaged"),
    (lambda path: change(path, "PRAGMA user_version = 99"), "Upgrade fabwatch"),
    (lambda path: change(path, "PRAGMA application_id = 7"), "not a fabwatch database"),
])
def test_a_database_that_cannot_be_trusted_is_left_as_it_is(tmp_path, spoil, cause):
    with Daemon(tmp_path, *FAST) as daemon:
        daemon.wait_until_ready()
    spoil(daemon.database)
    contents = daemon.database.read_bytes()
    message = refusal(daemon.database)
    assert cause in message and str(daemon.database) in message
    assert daemon.database.read_bytes() == contents


def test_damaged_history_is_refused_and_never_shown_as_zero(tmp_path):
    with Daemon(tmp_path, "--demo", "--interval", 60) as daemon:
        daemon.wait_until_ready()
        wait_for(lambda: stored(daemon), "the first sweep")
        change(daemon.database, "UPDATE open_sample SET data = x'ff'")
        for path in f"{PORT}/history", "top":
            response, body = daemon.request(f"/api/v1/{path}")
            assert response.status == 503 and b"open_sample is damaged" in body
        assert daemon.items("events")


def test_a_second_daemon_is_refused(tmp_path):
    with Daemon(tmp_path, *FAST) as daemon:
        (tmp_path / "alias.db").symlink_to(daemon.database)
        for path in daemon.database, tmp_path / "alias.db":
            assert "another fabwatchd" in refusal(path)
        daemon.wait_for_sweeps(2)
        assert not is_failing(daemon)
