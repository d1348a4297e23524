"""The HTTP resources, on the embedded simulator."""
import gzip
import json
import subprocess

import pytest

from fabwatchd import Daemon
from harness import fabwatch
from places import peer, wait_for, write_fat_tree

CORE = "0x0200fab000000010"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("demo"), "--demo", "--interval", 0.5) as daemon:
        daemon.wait_for_sweeps(2)
        yield daemon


def test_demo_has_traffic_and_faults_and_says_that_it_is_simulated(demo):
    summary = demo.get("summary")
    assert (summary["switches"], summary["adapters"], summary["simulated"]) == (80, 256, True)
    assert 0 < demo.get(f"ports/{CORE}/1")["transmit"]["utilization_percent"] <= 100
    alert, = wait_for(lambda: demo.items("alerts?rule=counter-threshold"), "the bad cable")
    assert alert["simulated"] and "leaf1-3 port 11, receiving from spine1-2 port 4" in alert[
        "message"]
    assert [len(rank) for rank in demo.get("fattree")["ranks"]] == [16, 32, 32]


@pytest.mark.parametrize("resource, key", [
    ("nodes", lambda item: item["guid"]),
    ("ports", lambda item: (item["guid"], item["port"])),
])
def test_pages_join_up(demo, resource, key):
    whole = demo.get(f"{resource}?limit=100000")
    assert whole["next"] is None
    assert list(map(key, demo.items(f"{resource}?limit=37"))) == list(map(key, whole["items"]))


@pytest.mark.parametrize("path, status, named", [
    ("/api/v1/links?limit=0", 400, "limit"),
    ("/api/v1/alerts?state=on", 400, "state"),
    ("/api/v1/alerts?stat=all", 400, "stat"),
    ("/api/v1/ports/xyz/1", 400, "guid"),
    (f"/api/v1/ports/{CORE}/99", 404, "no port 99"),
    ("/api/v1/ports/0x1/1", 404, "0x0000000000000001"),
    ("/metrics?detail=%ff%0a", 400, "detail"),
    ("/api/v1/nothing", 404, "nothing"),
])
def test_problems_name_their_cause(demo, path, status, named):
    response, body = demo.request(path)
    assert response.status == json.loads(body)["status"] == status
    assert response.getheader("Content-Type") == "application/problem+json"
    assert named in json.loads(body)["detail"]


def test_metrics_detail_and_gzip(demo):
    summary, core, full = (set(demo.metrics(detail)) for detail in ("summary", "core", "full"))
    series = f'{{guid="{CORE}",port="1"}}'
    assert "fabwatch_data_age_seconds" in summary and not any("guid" in name for name in summary)
    assert f"infiniband_switch_port_symbol_error_total{series}" in core
    assert f"infiniband_switch_port_qp1_dropped_total{series}" in full - core
    response, body = demo.request("/metrics", headers={"Accept-Encoding": "gzip"})
    assert response.getheader("Content-Encoding") == "gzip"
    assert gzip.decompress(body).count(b"\ninfiniband_") > 30000


def test_names_stay_text(tmp_path):
    hostile = 'a"},x="\\ \x1b[2J \u202e<b>'
    dump = write_fat_tree(tmp_path / "dump", 4, 2)
    dump.write_bytes(dump.read_bytes().replace(b"n1-1-1 mlx5_0", hostile.encode() + b"\xff"))
    assert "\x1b" not in fabwatch("ports", "--from", dump, "leaf1-1").stdout
    with Daemon(tmp_path, "--demo", "--from", dump) as daemon:
        daemon.wait_until_ready()
        assert any(node["name"].startswith('a"},x="\\ \ufffd[2J') for node in daemon.items("nodes"))
        subprocess.run([peer("promtool"), "check", "metrics"], input=daemon.text("/metrics"),
                       text=True, check=True)
