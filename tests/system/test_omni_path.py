"""Omni-Path snapshot XML, in the commands and in the daemon's demo."""
import json

import pytest

import opa_snapshot
from fabwatchd import Daemon
from harness import above_info, fabwatch
from places import wait_for


@pytest.fixture
def write(tmp_path):
    return lambda *faults: opa_snapshot.write(tmp_path / "snapshot.xml", *faults)


def read(path):
    return json.loads(fabwatch("sweep", "--from", path).stdout)


def port_of(snapshot, name, number):
    [port] = [p for p in snapshot["ports"] if p["name"].split()[0] == name and p["port"] == number]
    return port


@pytest.mark.parametrize("fault, rate", [
    ((), (4, "25G", 100)),
    (("--slow", "leaf01:1"), (2, "25G", 50)),
    (("--halfspeed", "leaf01:1"), (4, "12.5G", 50)),
    (("--setting", "leaf01:1:LinkSpeedActive_Int=8", "--setting",
      "node0001:1:LinkSpeedActive_Int=8"), (4, "100G", 400)),
    (("--setting", "leaf01:1:LinkSpeedActive_Int=64", "--setting",
      "node0001:1:LinkSpeedActive_Int=64"), (4, "unknown", None)),
])
def test_rates(write, fault, rate):
    port = port_of(read(write(*fault)), "leaf01", 1)
    assert (port["lanes"], port["speed"], port["gbps"]) == rate


def test_counters_have_their_own_units_and_names(write):
    values = {name: number for number, name in enumerate(opa_snapshot.COUNTERS[:-1], 1)}
    faults = [f"--counter=leaf01:0:{name}={value}" for name, value in values.items()]
    counters = port_of(read(write(*faults)), "leaf01", 0)["counters"]
    totals = {name: int(counter["total"]) for name, counter in counters.items()}
    assert (totals.pop("transmit_data_bytes"), totals.pop("receive_data_bytes")) == (8, 16)
    assert sorted(totals.values()) == sorted(values.values())[2:]
    assert totals["fm_config_errors"] == values["FMConfigErrors"]
    assert not {"symbol_error", "vl15_dropped", "unicast_receive_packets"} & set(counters)


def test_unknown_is_not_zero(write):
    snapshot = read(write("--setting", "leaf01:1:PortStatus=", "--counter",
                          "leaf01:2:LinkQualityIndicator=0"))
    unread = port_of(snapshot, "leaf01", 1)
    assert unread["link_quality"] is None
    assert {counter["state"] for counter in unread["counters"].values()} == {"unreachable"}
    assert len(unread["counters"]) == 27
    assert port_of(snapshot, "leaf01", 2)["link_quality"] == 0
    assert "counters" not in port_of(read(write("--no-stats")), "leaf01", 1)


def test_everything_reads_back_from_json(write, tmp_path):
    text = fabwatch("sweep", "--from", write(
        "--downgrade", "leaf01:1", "--service", "node0002=disk <0>", "--service", "node0002=tape",
        "--setting", "leaf01:1:P_KeyEnforcementInbound_Int=1", "--setting", "node0001:1:LMC=2",
        "--setting", "leaf01:1:PortErrorAction=0x80", "--setting=leaf01:0:M_Key=0x5ec2e7")).stdout
    (tmp_path / "again.json").write_text(text)
    assert fabwatch("sweep", "--from", tmp_path / "again.json").stdout == text
    assert "5ec2e7" not in text
    snapshot = json.loads(text)
    port = port_of(snapshot, "leaf01", 1)
    assert (snapshot["kind"], snapshot["swept_at"]) == ("omnipath", "2023-11-14T22:13:20.000Z")
    assert (port["lanes_transmitting"], port["lanes_receiving"], port["mtu_bytes"]) == (4, 3, 10240)
    assert (port["pkey_enforcement"], port["error_actions"]) == (
        {"inbound": True, "outbound": False}, 128)
    assert port_of(snapshot, "node0001", 1)["lmc"] == 2
    assert [(m["name"], m["state"]) for m in snapshot["managers"]] == [
        ("node0001 hfi1_0", "master")]
    assert snapshot["nodes"][0]["io_unit"] is None
    [controller] = snapshot["nodes"][1]["io_unit"]["controllers"]
    assert [service["name"] for service in controller["services"]] == ["disk <0>", "tape"]


def test_what_opareport_wrote_reads_like_our_own(write, shared):
    assert read(shared / "samples/omni-path/healthy.snapshot.xml") == read(write())


def test_a_terminal_log_reads_the_same(write):
    path = write()
    clean = read(path)
    path.write_text(f"$ opareport -o snapshot\nGetting All Node Records...\n{path.read_text()}$ ",
                    newline="\r\n")
    assert read(path) == clean


@pytest.mark.parametrize("old, new", [
    ("<VLStalls>", "<VLStalls><!-- </VLStalls> -->"),
    ("<VLStalls>", "<VLStalls><VLStalls></VLStalls>"),
    ("<LMC>", "<!-- <VLStalls> --><LMC>"),
])
def test_tables_that_are_passed_over_hide_nothing(write, old, new):
    path = write()
    clean = read(path)
    path.write_text(path.read_text().replace(old, new))
    assert read(path) == clean


def test_an_error_names_its_line(write):
    path = write()
    text = path.read_text().replace("><", ">\n<").replace("</SMs>", "</SM>")
    path.write_text(text)
    line = text[:text.rindex("</SM>")].count("\n") + 1
    assert f"{path}:{line}: " in fabwatch("sweep", "--from", path, expect=2).stderr


@pytest.mark.parametrize("old, new, cause", [
    ("</Snapshot>", "", "the file is truncated"),
    ("<NumPorts>1<", "<NumPorts>one<", "NumPorts in this <Node> is 'one'"),
    ("<NumPorts>1</NumPorts>", "", "this <Node> has no NumPorts"),
    ("<NumPorts>48<", "<NumPorts>2<", "has no port 3"),
    ("<LMC>0</LMC>", "<LMC>0</LMC><LMC>1</LMC>", "has LMC twice"),
    ("</Node>", "</Nodes>", "not valid XML: mismatched tag"),
    ("<Snapshot ", '<!DOCTYPE s [<!ENTITY e SYSTEM "other.xml">]><Snapshot ', "DOCTYPE"),
    ("<Snapshot ", "<Report ", "is a <Report>, and not a <Snapshot>"),
    ("<Nodes>", "<Nodes>" + "<a>" * 40, "nested deeper"),
    ("node0001 hfi1_0", "x" * 5000, "longer than the limit"),
    ("<Nodes>", "<Nodes><!--" + "x" * (2 << 20) + "-->", "longer than the limit"),
], ids=lambda text: text[:20])
def test_damage_is_refused(write, old, new, cause):
    path = write()
    path.write_text(path.read_text().replace(old, new, 1))
    message = fabwatch("sweep", "--from", path, expect=2).stderr
    assert cause in message and f"{path}:" in message


def test_fat_tree(write):
    tree = json.loads(fabwatch("fattree", "--json", "--from", write("--leaves", 4)).stdout)
    assert ([len(rank) for rank in tree["ranks"]], tree["bisection_gbps"]) == ([2, 4], 400)


def test_the_daemon_serves_it_as_omni_path(write, tmp_path):
    path = write("--downgrade", "leaf01:1", "--counter", "leaf01:1:LinkQualityIndicator=4")
    with Daemon(tmp_path, "--demo", "--from", path, "--interval", 0.1) as daemon:
        daemon.wait_until_ready()
        daemon.wait_for_sweeps(2)
        metrics = daemon.metrics()
        assert not [series for series in metrics if "infiniband" in series or "symbol" in series]
        labels = '{guid="0x0011750102000001",port="1"}'
        assert metrics[f"omnipath_switch_port_rate_bytes_per_second{labels}"] == 12.5e9
        assert metrics[f"omnipath_switch_port_link_quality{labels}"] == 4
        assert metrics[f"omnipath_switch_port_lanes_down{labels}"] == 1
        assert metrics[f"omnipath_switch_port_transmit_data_bytes_total{labels}"] > 1e9
        assert [f["rule"] for f in above_info(daemon.items("findings"))] == ["link-slow"]
        history = "ports/0x0011750102000001/2/history?counter="
        wait_for(lambda: 0 in dict(daemon.get(history + "receive_bubble")["points"]).values(),
                 "history to be stored")
        assert daemon.request(f"/api/v1/{history}symbol_error")[0].status == 400
