"""Search, filters, sorting, paging, ETags and CSV."""
import csv
import io
import random
import re
import signal

import pytest

from fabwatchd import Daemon
from places import wait_for, write_fat_tree


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Swept once, so that every answer is from the same moment."""
    with Daemon(tmp_path_factory.mktemp("demo"), "--demo", "--interval", 3600) as daemon:
        daemon.wait_until_ready()
        yield daemon


def names(items):
    return [item["name"] for item in items]


def naturally(name):
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def table(daemon, path):
    return list(csv.DictReader(io.StringIO(daemon.text(f"/api/v1/{path}"), newline="")))


def test_search(demo):
    port, = demo.items("ports?name=gpu172")
    for text in "GPU172", "+gpu172+mlx5_0+", port["guid"], port["guid"][2:], port["port_guid"], \
            port["guid"][-6:], port["lid"]:
        assert demo.items(f"search?q={text}")[0]["guid"] == port["guid"], text
    assert names(demo.items("search?q=leaf2&limit=3")) == [f"leaf2-{index}" for index in range(8)]
    by_lid, *by_name = demo.items("search?q=17")
    assert demo.items(f"ports?guid={by_lid['guid']}")[0]["lid"] == 17
    assert "gpu172 mlx5_0" in names(by_name)
    assert demo.items("search?q=nobody") == demo.items("search?q=%ff") == []


def test_filters(demo):
    leaf, = demo.items("nodes?name=LEAF2-5")
    links = demo.items(f"links?guid={leaf['guid']}")
    assert len(links) == 16 and links == demo.items("links?name=leaf2-5&speed=ndr&limit=5")
    assert demo.items("links?speed=EDR") == []
    assert len(demo.items(f"ports?guid={leaf['guid']}&limit=4")) == 17
    for resource in "findings", "alerts":
        assert [item["rule"] for item in demo.items(f"{resource}?guid={leaf['guid']}")] == [
            "link-slow"]
        assert demo.items(f"{resource}?guid=0x1") == []


def test_sorting(demo):
    by_name = names(demo.items("nodes?type=switch&sort=name"))
    assert by_name == sorted(names(demo.items("nodes?type=switch")), key=naturally)
    assert names(demo.items("nodes?type=switch&sort=-name")) == by_name[::-1]
    assert demo.get("links?sort=gbps&limit=1")["items"][0]["gbps"] == 200
    for order in "gbps", "-gbps":
        assert demo.items(f"ports?sort={order}")[-1]["gbps"] is None


def test_any_page_size_gives_the_same_list(demo):
    generator = random.Random(1)
    for query in ("nodes?sort=type", "nodes?sort=-name", "links?sort=name", "links?sort=-gbps",
                  "ports?sort=lid", "ports?sort=-errors", "ports?sort=utilization", "search?q=0"):
        whole = demo.get(f"{query}&limit=100000")["items"]
        assert len(whole) > 100
        assert demo.items(f"{query}&limit={generator.randint(30, 200)}") == whole


@pytest.mark.parametrize("query, named", [
    ("search", "q must"), ("search?q=+", "q must"), ("nodes?sort=size", "sort must be one of name"),
    ("nodes?sort=", "sort"), ("nodes?sort=name&after=0x1", "after"), ("alerts?after=3", "after"),
    ("nodes?format=xml", "format"), ("summary?format=csv", "format"), ("links?speed=fast", "speed"),
    ("findings?guid=leaf", "guid"), ("nodes?fabric=other", "fabric must be one of default"),
    ("links?limit=1000001", "limit"), ("stream?after=-1", "after"),
    ("alerts?rule=link-dwn", "no rule named"), ("findings?rule=link-*", "no rule named"),
])
def test_a_bad_parameter_is_named(demo, query, named):
    response, body = demo.request(f"/api/v1/{query}")
    assert response.status == 400 and named in body.decode()


def test_a_wrong_method_is_told_the_right_ones(demo):
    response, _ = demo.request("/api/v1/baseline", "PUT")
    assert (response.status, response.getheader("Allow")) == (405, "GET, HEAD, POST, DELETE")


def test_an_etag_lasts_as_long_as_the_content(tmp_path):
    with Daemon(tmp_path, "--demo", "--from", write_fat_tree(tmp_path / "dump", 16, 4),
                "--interval", 0.2) as daemon:
        daemon.wait_until_ready()
        port = daemon.get("ports?limit=2")["items"][1]
        paths = ["nodes?limit=1", "links", "links?format=csv", "ports", f"ports/{port['guid']}/1"]
        tags = [daemon.request(f"/api/v1/{path}")[0].getheader("ETag") for path in paths]
        daemon.wait_for_sweeps(2)
        answers = [daemon.request(f"/api/v1/{path}", headers={"If-None-Match": f'"other", {tag}'})
                   for path, tag in zip(paths, tags)]
        assert [(response.status, bool(body)) for response, body in answers] == [
            (304, False), (304, False), (304, False), (200, True), (200, True)]


def cells_of(value, path=""):
    if not isinstance(value, dict):
        return {path: "" if value is None else str(value)}
    return {column: cell for key, member in value.items() for column, cell in cells_of(
        member, "" if key == "counters" else f"{path}_{key}".lstrip("_")).items()}


def test_every_cell_of_the_ports_csv_is_in_their_json(tmp_path):
    config = tmp_path / "fabwatch.conf"
    config.write_text("interval = 0.2")
    with Daemon(tmp_path, "--demo", "--config", config) as daemon:
        daemon.wait_for_sweeps(2)
        config.write_text("interval = 3600")
        daemon.process.send_signal(signal.SIGHUP)

        def of_one_sweep(query):
            ports, rows = daemon.items(f"ports?{query}"), table(daemon, f"ports?{query}&format=csv")
            return ports == daemon.items(f"ports?{query}") and (ports, rows)

        wait_for(lambda: of_one_sweep(""), "the sweeps to pause")
        first_sweep = daemon.items("events?type=fabric-discovered")[0]["at"]
        for query in "", f"at={first_sweep}":
            ports, rows = wait_for(lambda: of_one_sweep(query), "the sweeps to pause")
            assert len(rows) == len(ports) > 1000
            for port, row in zip(map(cells_of, ports), rows):
                assert row == {column: port.get(column, "") for column in row}
            assert any(row["receive_utilization_percent"] for row in rows) == (not query)


def test_csv_has_what_json_has(demo):
    alert, = table(demo, "alerts?rule=link-slow&format=csv")
    assert alert["subjects"] == "leaf2-5 port 4; gpu172 mlx5_0 port 1"
    assert demo.text("/api/v1/findings?rule=link-flapping&severity=info&format=csv") == (
        "rule,severity,message,subjects\r\n")
    response, _ = demo.request("/api/v1/nodes?format=csv&limit=300")
    following = re.fullmatch('</api/v1/(.*)>; rel="next"', response.getheader("Link"))[1]
    assert len(table(demo, following)) == 36


def test_csv_is_safe_in_a_spreadsheet(tmp_path):
    dump = write_fat_tree(tmp_path / "dump", 4, 2)
    dump.write_text(dump.read_text().replace("n1-1-1 mlx5_0", '=SUM(1,"2")'))
    with Daemon(tmp_path, "--demo", "--from", dump) as daemon:
        daemon.wait_until_ready()
        for resource in "nodes", "links", "ports":
            assert {cell for row in table(daemon, f"{resource}?format=csv") for cell in row.values()
                    if "SUM" in cell} == {'\'=SUM(1,"2")'}
