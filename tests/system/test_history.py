"""History over HTTP and on the command line, on two made-up days that retention has thinned."""
import contextlib
import csv
import io
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from fabwatchd import Daemon
from harness import ends, fabwatch, fabwatch_json, place
from places import TOOLS, fake_host, wait_for, write_fat_tree

LEAF = "0xb8cef60300000010"
HISTORY = f"ports/{LEAF}/1/history"
THIS_HOUR = datetime.now(timezone.utc).replace(minute=0, second=0, microsecond=0)


def ago(hours, minutes=0):
    return (THIS_HOUR - timedelta(hours=hours, minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def total(history):
    return sum(increase or 0 for _, increase in history["points"])


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def fill(folder, *arguments):
    subprocess.run([TOOLS / "fill_history", folder / "topology", folder / "fabwatch.db",
                    *map(str, arguments)], check=True, capture_output=True)


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    folder = tmp_path_factory.mktemp("past")
    topology, settings = write_fat_tree(folder / "topology", 8, 4), folder / "conf"
    settings.write_text("keep_sweeps = 6h\nkeep_five_minutes = 24h\n")
    fill(folder, 2 * 86400, 100, settings)
    with Daemon(folder, "--demo", "--from", topology, "--config", settings) as daemon:
        daemon.wait_until_ready()
        yield daemon


@pytest.mark.parametrize("counter", ["transmit_data_bytes", "receive_packets", "transmit_wait"])
def test_every_step_tells_the_same(past, counter):
    query = f"{HISTORY}?counter={counter}&from={ago(4, 17)}&to={ago(1, 3)}"
    sweeps = past.get(query)
    assert sweeps["step_seconds"] is None and len(sweeps["points"]) in (116, 117)
    for step in 7, 300, 900, 3600, 86400:
        stepped = past.get(f"{query}&step={step}")
        assert (stepped["step_seconds"], total(stepped)) == (step, total(sweeps))
        assert max(filter(None, stepped["peak_per_second"]), default=0) == pytest.approx(
            max(filter(None, sweeps["mean_per_second"]), default=0), rel=2e-4)
    table = rows(past.text(f"/api/v1/{query}&format=csv"))
    assert sweeps["points"] == [[row["time"], int(row[counter]) if row[counter] else None]
                                for row in table]


def test_older_ranges_come_in_whole_periods(past):
    yesterday = past.get(f"{HISTORY}?from={ago(12, 2)}&to={ago(10, 2)}")
    assert yesterday["step_seconds"] == 300
    assert (yesterday["from"], yesterday["to"]) == (ago(12, 5), ago(10))
    before = past.get(f"{HISTORY}?from={ago(40, 2)}&to={ago(30, 2)}&step=60")
    assert (before["step_seconds"], before["from"], before["to"]) == (3600, ago(41), ago(30))
    assert len(before["points"]) == 11 and all(increase for _, increase in before["points"])
    assert past.get(f"{HISTORY}?from={ago(9000)}&to={ago(100)}&step=1")["points"] == []


def test_top_agrees_with_each_port_s_history(past):
    span = f"from={ago(30)}&to={ago(0, 13)}"
    busiest = past.get(f"top?by=port&limit=1000&{span}")["items"]
    assert len(busiest) == 384
    assert [item["use_percent"] for item in busiest] == sorted(
        (item["use_percent"] for item in busiest), reverse=True)
    sent = past.get(f"ports/{busiest[0]['guid']}/{busiest[0]['port']}/history?{span}")
    assert busiest[0]["transmit_percent"] == pytest.approx(
        100 * total(sent) / (25e9 * (29 * 3600 + 47 * 60)), rel=0.005)

    worst, = past.get(f"top?metric=errors&by=port&{span}")["items"]
    port = f"ports/{worst['guid']}/{worst['port']}"
    errors = total(past.get(f"{port}/history?counter=symbol_error&{span}"))
    cable, = past.get(f"top?metric=errors&{span}")["items"]
    assert worst["errors"] == cable["errors"] == errors > 0
    assert ends(cable) == {place(worst), place(worst["peer"])}
    tiers = past.get(f"top?metric=errors&by=tier&{span}")["items"]
    assert sorted((tier["name"], tier["links"]) for tier in tiers) == [
        ("access", 64), ("rank 0-1", 64), ("rank 1-2", 64)]
    assert [tier["errors"] for tier in tiers] == [errors, 0, 0]
    assert len(past.get(f"top?by=switch&limit=100&{span}")["items"]) == 40


def test_a_lost_link_shows_in_every_view_of_its_time(past):
    """A link is down for ten minutes in each twenty."""
    moments = [ago(3, minutes) for minutes in (20, 10, 0)]
    links = [set(map(ends, past.items(f"links?at={at}&limit=50"))) for at in moments]
    up = 0 if len(links[0]) == 192 else 1
    (before, then), (lost,) = moments[up:up + 2], links[up] - links[up + 1]
    guid, port = min(lost)
    assert past.get(f"ports/{guid}/{port}?at={then}")["peer"] is None
    assert place(past.get(f"ports/{guid}/{port}?at={before}")["peer"]) == max(lost)
    finding, = past.get(f"diff?from={before}&to={then}")["findings"]
    assert finding["rule"] == "cable-missing" and set(map(place, finding["subjects"])) == lost
    flapped, = past.get(f"top?metric=flaps&from={before}&to={then}")["items"]
    assert ends(flapped) == lost and flapped["flaps"] == 1
    traffic = past.get(f"traffic?from={before}&to={then}")
    down, = (link for link in (dict(zip(traffic["link_columns"], row)) for row in traffic["links"])
             if not link["up"])
    assert (traffic["nodes"][down["a"]][0], down["a_port"]) in lost
    assert [len(rank) for rank in past.get(f"fattree?at={then}")["ranks"]] == [8, 16, 16]


@pytest.mark.parametrize("hosts, access, uplinks, leaves", [
    ("n0-0-[0-3]", 4, 0, 1), ("n0-[0-1]-0", 2, 8, 2), ("n[0-1]-0-0,N0-0-0", 2, 40, 2)])
def test_a_job_s_links_are_those_between_its_hosts(past, hosts, access, uplinks, leaves):
    job = past.get(f"job?hosts={hosts},absent7")
    assert (job["access_links"], job["uplinks"], len(job["leaves"])) == (access, uplinks, leaves)
    assert job["unknown_hosts"] == ["absent7"]


def test_a_job_is_clean_only_if_all_of_it_was_seen(tmp_path):
    with Daemon(tmp_path, "--demo", "--interval", 0.2) as daemon:
        daemon.wait_until_ready()
        wait_for(lambda: daemon.items("top"), "some history")
        fabwatch("job", "gpu001", "--url", daemon.url)
        assert "absent7" in fabwatch("job", "gpu001,absent7", "--url", daemon.url, expect=3).stdout


@pytest.mark.parametrize("resource, status, named", [
    ("top?metric=speed", 400, "metric"),
    ("top?by=rack", 400, "by"),
    ("top?last=0", 400, "last"),
    (f"top?last=5&from={ago(1)}", 400, "from or last"),
    (f"diff?from={ago(1)}&to={ago(2)}", 400, "from must not be later"),
    ("job", 400, "hosts"),
    ("job?hosts=n[1-", 400, "hosts"),
    ("job?hosts=nobody", 404, "nobody"),
    ("links?at=tuesday", 400, "at must be"),
    ("links?at=2001-01-01T00:00:00Z", 404, "goes back only to"),
    ("events?port=1", 400, "guid"),
    ("ports/0x1/1/history", 404, "0x0000000000000001"),
    (f"ports/{LEAF}/99/history", 404, "port 99"),
])
def test_refusals_name_their_cause(past, resource, status, named):
    response, body = past.request(f"/api/v1/{resource}")
    assert response.status == status and named in body.decode()


def test_a_crowd_of_queries_is_answered_or_turned_away(past):
    def ask(_):
        response, body = past.request(f"/api/v1/top?by=switch&from={ago(40)}&to={ago(1, 2)}")
        return body if response.status == 200 else response.status

    with ThreadPoolExecutor(90) as pool:
        assert set(pool.map(ask, range(180))) - {503} == {ask(0)}


def test_the_daemon_stops_cleanly_in_the_midst_of_queries(tmp_path):
    with Daemon(tmp_path, "--demo") as daemon, contextlib.ExitStack() as stack:
        daemon.wait_until_ready()
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", daemon.port)))
                   for _ in range(40)]
        for client in clients:
            client.sendall(b"GET /api/v1/traffic?last=60 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        for client in clients[1::2]:
            client.close()
        assert clients[0].recv(4) == b"HTTP"
        daemon.stop()


def test_export_and_backup(past, tmp_path):
    copy = tmp_path / "copy.db"
    fabwatch("backup", "--db", past.database, copy)
    assert "exists already" in fabwatch("backup", "--db", past.database, copy, expect=2).stderr
    span = ("--db", copy, "--from", ago(3), "--to", ago(1))
    expected = total(past.get(f"{HISTORY}?from={ago(3)}&to={ago(1)}"))
    for every in "sweep", "5m", "1h":
        table = rows(fabwatch("export", "--node", "leaf0-0", "--every", every, *span).stdout)
        assert {row["guid"] for row in table} == {LEAF}
        sent = [int(row["transmit_data_bytes"]) for row in table if row["port"] == "1"]
        assert sum(sent) == expected
    assert len(rows(fabwatch("export", "--every", "1h", *span).stdout)) == 2 * 384
    assert "--every 1h" in fabwatch("export", "--db", copy, "--last", "2d", expect=2).stderr
    assert "missing.db" in fabwatch("export", "--db", tmp_path / "missing.db", expect=2).stderr

    database = sqlite3.connect(copy)
    assert len(database.execute("SELECT * FROM link_log WHERE until IS NULL").fetchall()) == 384
    database.close()
    copy.rename(tmp_path / "fabwatch.db")
    with Daemon(tmp_path, "--demo", "--from", past.database.parent / "topology") as restored:
        assert total(restored.get(f"{HISTORY}?from={ago(3)}&to={ago(1)}")) == expected


def test_the_command_line_takes_local_times(past):
    tokyo = fake_host() | {"TZ": "JST-9"}
    answer = fabwatch_json("top", "--url", past.url, "--to", ago(2 - 9)[:19], "--last", "30m",
                           env=tokyo)
    assert (answer["from"], answer["to"]) == (ago(2, 30), ago(2))
    assert "--from" in fabwatch("top", "--url", past.url, "--from", "tuesday", expect=2).stderr


def test_the_demo_s_faults_are_found(tmp_path):
    with Daemon(tmp_path, "--demo", "--interval", 0.2) as daemon:
        daemon.wait_until_ready()
        wait_for(lambda: daemon.get("top?metric=errors")["items"], "the bad cable")
        table = fabwatch("top", "--url", daemon.url, "--metric", "errors").stdout
        assert "(simulated)" in table and "leaf1-3 port 11" in table and "spine1-2 port 4" in table
        slow = fabwatch("job", "gpu[169-176]", "--url", daemon.url, expect=1).stdout
        assert "leaf2-5 port 4" in slow and "ran 50% below its rate" in slow
        wait_for(lambda: daemon.items("events?type=fabric-discovered"), "the first event")
        assert set(daemon.select("SELECT description, port, counter FROM error_log")) == {
            ("leaf1-3", 11, "symbol_error")}
        assert ("fabric-discovered",) in daemon.select("SELECT type FROM event_log")


def test_history_follows_a_position(tmp_path):
    topology = write_fat_tree(tmp_path / "topology", 8, 4)
    adapter = "0x0c42a10300000010"
    successors = {LEAF: "0xb8cef60399999990", adapter: "0x0c42a10399999990"}
    fill(tmp_path, 500, 10)
    known = None
    for old, new in [(None, None), *successors.items()]:
        if old:
            topology.write_text(topology.read_text().replace(old[2:], new[2:]))
        with Daemon(tmp_path, "--demo", "--from", topology, "--interval", 0.2) as daemon:
            then = daemon.wait_for_sweeps(2)["swept_at"]
            wait_for(lambda: daemon.get(f"{HISTORY}?to={then}")["points"][-1][0] == then, "storing")
            known = known or {
                guid: (then, daemon.get(f"ports/{guid}/1/history?to={then}")["points"])
                for guid in successors}
            if old:
                until, points = known[old]
                for guid in old, new:
                    assert daemon.get(f"ports/{guid}/1/history?to={until}")["points"] == points
                    assert daemon.get(f"ports/{guid}/1/history?to={then}")["points"][-1][1] > 0
                assert (old, 1) in map(place, daemon.items(f"top?by=port&limit=999&to={until}"))
                assert daemon.items(f"events?guid={new}&port=1&type=node-added")
                assert not daemon.items(f"events?guid={new}&to={until}")


def test_recent_sweeps_are_found_after_the_clock_is_set_back(tmp_path):
    with Daemon(tmp_path, "--demo", "--interval", 0.1) as daemon:
        daemon.wait_for_sweeps(3)
    with contextlib.closing(sqlite3.connect(daemon.database)) as database:
        database.executescript("UPDATE sweep SET at = at + 86400000000;"
                               "UPDATE fabric SET swept_at = swept_at + 86400000000;")
    stored = len(daemon.select("SELECT * FROM sweep"))
    with Daemon(tmp_path, "--demo", "--interval", 0.1) as daemon:
        daemon.wait_until_ready()
        port = daemon.get("links?limit=1")["items"][0]["a"]
        history = f"ports/{port['guid']}/{port['port']}/history?counter=transmit_data_bytes&last=60"
        wait_for(lambda: len(daemon.get(history)["points"]) > stored + 3, "the new sweeps")
