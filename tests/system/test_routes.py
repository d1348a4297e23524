"""Routes from files and on the demo fabric, through the command line and the API."""
import json
import re

import pytest

from fabwatchd import Daemon
from harness import fabwatch, fabwatch_json

TOPOLOGY = """\
Switch 4 "S-0000000000000010" # "left" base port 0 lid 1 lmc 0
[1] "H-0000000000000030"[1](31) # "a mlx5_0" lid 3 4xHDR
[2] "S-0000000000000020"[2] # "right" lid 2 4xHDR

Switch 4 "S-0000000000000020" # "right" base port 0 lid 2 lmc 0
[1] "H-0000000000000040"[1](41) # "b mlx5_0" lid 4 4xHDR
[2] "S-0000000000000010"[2] # "left" lid 1 4xHDR
[3] "H-0000000000000050"[1](51) # "b mlx5_1" lid 5 4xHDR

Ca 1 "H-0000000000000030" # "a mlx5_0"
[1](31) "S-0000000000000010"[1] # lid 3 lmc 0 "left" lid 1 4xHDR

Ca 1 "H-0000000000000040" # "b mlx5_0"
[1](41) "S-0000000000000020"[1] # lid 4 lmc 0 "right" lid 2 4xHDR

Ca 1 "H-0000000000000050" # "b mlx5_1"
[1](51) "S-0000000000000020"[3] # lid 5 lmc 0 "right" lid 2 4xHDR
"""


def table(guid, exits):
    rows = [f"0x{lid:04x} {exit:03} : (Port portguid 0x{owner:016x}: 'name')\n"
            for lid, (exit, owner) in enumerate(zip(exits, (0x10, 0x20, 0x31, 0x41, 0x51)), 1)
            if exit is not None]
    return (f"Unicast lids [0x0-0x5] of switch Lid 1 guid 0x{guid:016x} (name):\n"
            f"  Lid  Out   Destination\n       Port     Info \n{''.join(rows)}"
            f"{len(rows)} valid lids dumped \n")


LEFT, RIGHT = table(0x10, [0, 2, 1, 2, 2]), table(0x20, [2, 0, 2, 1, 3])


@pytest.fixture
def files(tmp_path):
    def write(tables):
        (tmp_path / "topology").write_text(TOPOLOGY)
        (tmp_path / "tables").write_bytes(tables.encode())
        return "--from", tmp_path / "topology", "--tables", tmp_path / "tables"
    return write


@pytest.mark.parametrize("tables", [
    LEFT + RIGHT,
    "\ufeff$ dump_fts\r\n" + (RIGHT + "\n" + LEFT).replace("\n", "\r\n").upper(),
    LEFT + "Multicast mlids [0xc000-0xc3ff] of switch Lid 1 guid 0x10 (left):\n0xc000  x\n" + RIGHT,
    LEFT + RIGHT.replace("5 valid lids dumped", "ibroute: iberror: failed: dump tables"),
    LEFT + RIGHT + table(0x99, [1] * 5)])
def test_dumps_as_people_save_them(files, tables):
    result = fabwatch_json("routes", *files(tables))
    assert result["tables_read"] == 2 and result["findings"] == []
    assert result["hop_counts"] == [{"hops": 2, "paths": 2}, {"hops": 3, "paths": 4}]
    assert [link["routes"] for link in result["links"]] == [2, 1]


@pytest.mark.parametrize("tables, unknown", [
    (LEFT, 6),
    (LEFT + RIGHT[:RIGHT.index("0x0005")], 2),
    (LEFT + RIGHT[:RIGHT.index("0x0005") + 9], 2)])
def test_what_a_dump_lacks_is_unknown(files, tables, unknown):
    result = fabwatch_json("routes", *files(tables))
    assert result["paths"] == {"delivered": 6 - unknown, "broken": 0, "unknown": unknown}
    assert [finding["rule"] for finding in result["findings"]] == ["route-unknown"]


@pytest.mark.parametrize("exit, rule, words, outcome", [
    (None, "route-unreachable", "the table of right lacks", "no-entry"),
    (9, "route-unreachable", "the table of right lacks", "no-entry"),
    (3, "route-unreachable", "which it sends to b mlx5_1", "misdelivered"),
    (4, "route-unreachable", "right port 4, which is down", "dead-port"),
    (2, "route-loop", "left port 2 -> right port 2 -> left", "loop")])
def test_one_wrong_entry(files, exit, rule, words, outcome):
    source = files(LEFT + table(0x20, [2, 0, 2, exit, 3]))
    result = fabwatch_json("routes", *source, expect=1)
    [finding] = result["findings"]
    assert finding["rule"] == rule and words in finding["message"]
    assert result["paths"]["broken"] == 2
    trace = fabwatch_json("trace", "a", "4", *source, expect=1)
    assert (trace["outcome"], trace["return_outcome"]) == (outcome, "delivered")
    assert [finding["rule"] for finding in trace["findings"]] == [rule]


@pytest.mark.parametrize("tables, message", [
    ("", "tables: no forwarding table"),
    (table(0x99, [1] * 5), "no table here has routes for a switch of this fabric"),
    (LEFT + LEFT, "tables:10: a second table"),
    (LEFT.replace("0x0003 001", "0x0003 300"), "tables:6: expected a LID and a port"),
    (LEFT.replace("0x0003 ", "0x0001 "), "tables:6: LID 0x1 is out of order"),
    (re.sub("0x0003 .*\n", "", LEFT), "tables:8: the table that ends here has 4 of its 5"),
    (LEFT.replace("0031", "0041"), "tables:6: b mlx5_0 has LID 3 here, but 4 in the topology"),
    (LEFT[LEFT.index("0x0001"):], "tables:1: a route with no")])
def test_bad_dumps(files, tables, message):
    assert message in fabwatch("routes", *files(tables), expect=2).stderr


def test_topology_alone_is_not_enough(files):
    assert "add --tables" in fabwatch("routes", *files("")[:2], expect=2).stderr


@pytest.mark.parametrize("name, lid", [
    ("b", 4), ("B.example.org", 4), ("b mlx5_1", 5), ("0x51", 5), ("5", 5), ("right", 2), ("a", 3)])
def test_ways_to_name_an_end(files, name, lid):
    trace = fabwatch_json("trace", "a", name, *files(LEFT + RIGHT))
    assert trace["to"]["lid"] == lid and trace["outcome"] == trace["return_outcome"] == "delivered"
    assert len(trace["hops"]) == {2: 2, 3: 0}.get(lid, 3)


def test_real_tables(shared):
    source = ("--from", shared / "fabrics/avakas-ports.txt",
              "--tables", shared / "fabrics/avakas-routes")
    result = fabwatch_json("routes", *source)
    assert result["tables_read"] == 25 and result["findings"] == []
    assert result["paths"] == {"delivered": 281 * 280, "broken": 0, "unknown": 0}
    assert len(fabwatch_json("trace", "node057", "node001", *source)["hops"]) == 4


def test_demo_trace_shows_use_and_findings():
    trace = fabwatch_json("trace", "gpu001", "gpu172", "--demo", expect=1)
    assert trace["simulated"] and len(trace["hops"]) == len(trace["return_hops"]) == 6
    assert all(hop["transmit"]["utilization_percent"] > 0 for hop in trace["hops"])
    rules = [[finding["rule"] for finding in hop["findings"]] for hop in trace["hops"]]
    assert rules == [[]] * 5 + [["link-slow"]]
    assert "Adaptive routing" in fabwatch("trace", "gpu001", "gpu002", "--demo").stdout


def test_saved_snapshot_keeps_the_managers(tmp_path):
    (tmp_path / "snapshot").write_text(fabwatch("sweep", "--demo", "--no-counters").stdout)
    result = fabwatch_json("sm", "--from", tmp_path / "snapshot")
    assert [manager["state"] for manager in result["managers"]] == ["master"]
    assert result["sa_state"] == "answering"


def test_api(tmp_path):
    with Daemon(tmp_path, "--demo", "--interval", 0.2) as daemon:
        daemon.wait_for_routes()
        routes = daemon.get("routes")
        assert routes["tables_read"] == 80 and routes["paths"]["delivered"] == 256 * 255
        trace = daemon.get("trace?from=gpu001&to=gpu172")
        assert [finding["rule"] for finding in trace["hops"][-1]["findings"]] == ["link-slow"]
        links = daemon.get(f"routes?guid={trace['hops'][1]['guid']}")["links"]
        assert len(links) == 8 and sum(link["routes"] for link in links) == 248
        assert daemon.get("sm")["sa_state"] == "answering"
        for query, status, words in (("from=gpu001", 400, "'to' is missing"),
                                     ("from=gpu001&to=nobody", 404, "no node has"),
                                     ("from=leaf&to=gpu001", 404, "ambiguous")):
            response, body = daemon.request(f"/api/v1/trace?{query}")
            assert response.status == status and words in json.loads(body)["detail"]
