"""Server-sent events."""
import contextlib
import http.client
import json
import sqlite3
import time

import pytest

from fabwatchd import Daemon
from places import wait_for


class Subscription(contextlib.AbstractContextManager):
    def __init__(self, daemon, query="", **headers):
        self.connection = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=60)
        self.connection.request("GET", f"/api/v1/stream{query}", headers=headers)
        self.response = self.connection.getresponse()

    def __exit__(self, *exception):
        self.response.close()
        self.connection.close()

    def take(self, *kinds):
        """The next message of one of those kinds, as its id and data."""
        fields, deadline = {}, time.monotonic() + 90
        for line in self.response:
            assert time.monotonic() < deadline, f"gave up waiting for {kinds}"
            name, _, value = line.decode().rstrip("\n").partition(": ")
            if line != b"\n":
                fields[name] = value
            elif fields.get("event") in kinds:
                return fields.get("id"), json.loads(fields["data"])
            else:
                fields = {}
        raise EOFError


def start(folder, interval=0.2):
    daemon = Daemon(folder, "--demo", "--interval", interval)
    wait_for(lambda: daemon.items("events?type=alert-firing"), "the first alert's event")
    return daemon


def edit_events(daemon, statement, *rows):
    with contextlib.closing(sqlite3.connect(daemon.database)) as database, database:
        database.executemany(statement, rows)


def add_events(daemon, count):
    edit_events(daemon, "INSERT INTO event (at, type, severity, message, subjects) "
                "VALUES (?, 'test', 'info', ?, '[]')",
                *[(time.time_ns() // 1000, "two\nlines")] * count)


def test_sweeps_and_new_events_arrive(tmp_path):
    with start(tmp_path) as daemon, Subscription(daemon) as stream:
        assert stream.response.getheader("Content-Type") == "text/event-stream"
        first_id, _ = stream.take("start")
        sweeps = [stream.take("sweep")[1]["sweeps"] for _ in range(3)]
        assert sweeps == sorted(set(sweeps)) and daemon.get("summary")["sweeps"] >= sweeps[-1]
        daemon.change("POST", "baseline")
        add_events(daemon, 1)
        event_id, event = stream.take("event")
        assert int(event_id) == int(first_id) + 1 and event in daemon.items("events")


def test_resuming_loses_and_repeats_nothing_even_across_a_restart(tmp_path):
    with start(tmp_path) as daemon:
        stream = Subscription(daemon, "?after=0")
        last_id, event = stream.take("event")
        assert (last_id, event["type"]) == ("1", "fabric-discovered")
    with stream, pytest.raises((EOFError, http.client.IncompleteRead)):
        stream.take("nothing")
    add_events(daemon, 1200)
    with start(tmp_path) as daemon, \
            Subscription(daemon, "?after=0", **{"Last-Event-ID": last_id}) as stream:
        assert [stream.take("event", "reset")[1]["id"] for _ in range(1201)] == list(range(2, 1203))


def test_what_cannot_be_resumed_is_said(tmp_path):
    with start(tmp_path, 3600) as daemon:
        def first_after(last_id):
            with Subscription(daemon, f"?after={last_id}") as stream:
                return stream.take("event", "reset")[1]

        newest = daemon.items("events")[0]["id"]
        assert first_after(newest + 1) == {"id": newest}
        edit_events(daemon, "DELETE FROM event WHERE id = ?", (2,))
        assert first_after(0) == {"id": newest}
        add_events(daemon, 10001)
        assert first_after(newest) == {"id": newest + 10001}
        assert first_after(newest + 1)["type"] == "test"


def test_subscribers_are_capped_kept_alive_and_let_go(tmp_path):
    with start(tmp_path, 3600) as daemon, contextlib.ExitStack() as held:
        streams = [held.enter_context(Subscription(daemon)) for _ in range(65)]
        assert [stream.response.status for stream in streams] == [200] * 64 + [503]
        assert daemon.get("summary")["sweeps"] == 1
        assert b": heartbeat\n" in streams[0].response
        streams[1].__exit__()
        wait_for(lambda: held.enter_context(Subscription(daemon)).response.status == 200, "a place")
