"""The daemon and the command line on ibsim under OpenSM, beside the real tools."""
import json
import re
import subprocess

import pytest

import ibsim
from fabwatchd import Daemon
from harness import ends, fabwatch_json, place
from ibsim import Ibsim, Tap
from places import BUILD, peer, wait_for, write_fat_tree
from prometheus import Prometheus

ERROR_COUNTERS = {
    "SymbolErrorCounter": "symbol_error",
    "LinkErrorRecoveryCounter": "link_error_recovery",
    "LinkDownedCounter": "link_downed",
    "PortRcvErrors": "receive_errors",
    "PortRcvRemotePhysicalErrors": "receive_remote_physical_errors",
    "PortRcvSwitchRelayErrors": "receive_switch_relay_errors",
    "PortXmitDiscards": "transmit_discards",
    "PortXmitConstraintErrors": "transmit_constraint_errors",
    "PortRcvConstraintErrors": "receive_constraint_errors",
    "LocalLinkIntegrityErrors": "local_link_integrity_errors",
    "ExcessiveBufferOverrunErrors": "excessive_buffer_overrun_errors",
    "VL15Dropped": "vl15_dropped",
}
FAST = ("--interval", 0.5, "--link-interval", 0.5)
every_fabric = pytest.mark.parametrize("topology", ["generated", "selene"], indirect=True)


@pytest.fixture
def topology(topology, request):
    if getattr(request, "param", None) == "selene":
        return request.getfixturevalue("shared") / "fabrics/selene-storage.txt"
    return topology


def handle(daemon, end):
    return ibsim.handle(end, daemon.get(f"nodes/{end['guid']}")["type"] == "switch")


def port_of(daemon, end):
    return daemon.get(f"ports/{end['guid']}/{end['port']}")


def links_by_ibnetdiscover(fabric):
    """Read here, and not by our own reader, so that the two cannot share a mistake."""
    links = {}
    for line in fabric.run("ibnetdiscover").splitlines():
        if node := re.match(r'(?:Switch|Ca)\s+\d+ ".-(\w+)"', line):
            guid = f"0x{node[1]}"
        elif port := re.match(r'\[(\d+)\]\S*\s+".-(\w+)"\[(\d+)\].* (\d+)x(\w+)$', line):
            both = frozenset([(guid, int(port[1])), (f"0x{port[2]}", int(port[3]))])
            links[both] = int(port[4]), port[5]
    return links


def as_links(items):
    return {ends(link): (link["lanes"], link["speed"]) for link in items}


def links_between(daemon, *types):
    kinds = {node["guid"]: node["type"] for node in daemon.items("nodes")}
    return [link for link in daemon.items("links")
            if sorted(kinds[link[end]["guid"]] for end in "ab") == sorted(types)]


def alerts_about(daemon, rule, end):
    return [alert for alert in daemon.items(f"alerts?rule={rule}")
            if any(place(end) == (s["guid"], s.get("port")) for s in alert["subjects"])]


@every_fabric
def test_links_counters_alerts_and_restart(fabric, tmp_path):
    with Daemon(tmp_path, *FAST, env=fabric.environment()) as daemon:
        summary = daemon.wait_until_ready()
        expected = links_by_ibnetdiscover(fabric)
        assert as_links(daemon.items("links")) == expected
        assert summary["links"] == len(expected) in (192, 3286)
        assert summary["ports_read"] == summary["ports_polled"] >= 2 * len(expected)
        assert summary["simulated"] is False

        access = links_between(daemon, "adapter", "switch")
        trunks = links_between(daemon, "switch", "switch")
        probed = [access[5]["a"], access[5]["b"], trunks[3]["a"]]
        fabric.console(*(f"PerformanceSet {handle(daemon, end)} PortCounters.{name}={value + i}"
                         for i, end in enumerate(probed)
                         for value, name in enumerate(ERROR_COUNTERS, 1)))
        daemon.wait_for_sweeps(2)
        for end in probed:
            port = port_of(daemon, end)
            theirs = dict(re.findall(r"(\w+):\.+(\d+)",
                                     fabric.run("perfquery", port["lid"], port["port"])))
            assert int(theirs["VL15Dropped"]) >= 12
            assert ({name: port["counters"][ours]["total"] for name, ours in ERROR_COUNTERS.items()}
                    == {name: theirs[name] for name in ERROR_COUNTERS})
            assert "qp1_dropped" not in port["counters"]

        noisy, pulled = access[40]["a"], trunks[-9]["a"]
        noisy_handle = handle(daemon, noisy)
        fabric.console(f"PerformanceSet {noisy_handle} PortCounters.SymbolErrorCounter=5000",
                       f"Unlink {handle(daemon, pulled)}")
        daemon.wait_for_sweeps(2)
        before = (alerts_about(daemon, "counter-threshold", noisy)
                  + alerts_about(daemon, "link-down", pulled))
        assert [len(alert["subjects"]) for alert in before] == [2, 2]

    fabric.console(f"PerformanceSet {noisy_handle} PortCounters.SymbolErrorCounter=5007")
    with Daemon(tmp_path, *FAST, env=fabric.environment()) as daemon:
        daemon.wait_until_ready()
        daemon.wait_for_sweeps(2)
        after = (alerts_about(daemon, "counter-threshold", noisy)
                 + alerts_about(daemon, "link-down", pulled))
        assert [(a["id"], a["started_at"]) for a in after] == [
            (a["id"], a["started_at"]) for a in before]
        assert "rose by 5007" in after[0]["message"]
        assert len(daemon.items("findings?rule=link-down")) == 1
        assert len(daemon.items("events?type=link-down")) == 1


@every_fabric
def test_sweep_equals_ibnetdiscover_and_reads_back(fabric, tmp_path):
    expected = links_by_ibnetdiscover(fabric)
    for form in ("json", "ibnetdiscover"):
        saved = tmp_path / f"saved.{form}"
        saved.write_text(fabric.run(BUILD / "fabwatch", "sweep", "--format", form))
        assert as_links(fabwatch_json("sweep", "--from", saved)["links"]) == expected


def test_no_subnet_manager(topology, tmp_path):
    with Ibsim(topology, tmp_path) as fabric:
        swept = json.loads(fabric.run(BUILD / "fabwatch", "sweep"))
        assert as_links(swept["links"]) == links_by_ibnetdiscover(fabric)
        assert "subnet manager" in fabric.run(BUILD / "fabwatch", "doctor", exit_codes=(1,))


def test_only_gets_within_the_windows(fabric, tmp_path):
    tap = Tap(tmp_path / "tap.json", 500, 100)
    with Daemon(tmp_path, *FAST, env=fabric.environment(tap)) as daemon:
        daemon.wait_until_ready()
        silent = links_between(daemon, "adapter", "switch")[20]["a"]
        fabric.console(f"Error {handle(daemon, silent)} 100")
        finding, = wait_for(lambda: daemon.items("findings?rule=counters-unreachable"), "silence")
        assert re.search(r"leaf\S+ port \d+", finding["message"])
        assert port_of(daemon, silent)["counters"]["symbol_error"]["state"] == "unreachable"
        fabric.console(f"Error {handle(daemon, silent)} 0")
        wait_for(lambda: not daemon.items("findings?rule=counters-unreachable"), "recovery")
    report = tap.last_report()
    assert report["sets"] == 0 and report["timeouts"] > 0
    assert report["peak_smp"] <= 8 and report["peak_pma"] <= 64 and report["peak_per_device"] <= 2


def test_passes_between_link_reads_and_scrapes_send_no_smp(fabric, tmp_path):
    smps, pmas = (f'fabwatch_mads_sent_total{{class="{name}"}}' for name in ("smp", "pma"))
    with Daemon(tmp_path, "--interval", 0.2, "--link-interval", 3600,
                env=fabric.environment()) as daemon:
        daemon.wait_until_ready()

        def quiet():
            # What is read once, between the first sweeps, has to end first.
            before = daemon.metrics()
            daemon.wait_for_sweeps(4)
            last = daemon.metrics()
            return last[smps] == before[smps] and last[pmas] > before[pmas]

        wait_for(quiet, "sweeps without SMPs")


def test_units_saturation_and_clearing(fabric, tmp_path):
    with Daemon(tmp_path, *FAST, env=fabric.environment()) as daemon:
        daemon.wait_until_ready()
        end = links_between(daemon, "switch", "switch")[-1]["a"]
        fabric.console(f"PerformanceSet {handle(daemon, end)} "
                       f"PortCountersExtended.PortXmitData={10**9}",
                       f"PerformanceSet {handle(daemon, end)} PortCounters.PortRcvErrors=65535",
                       f"PerformanceSet {handle(daemon, end)} PortCounters.VL15Dropped=3")
        daemon.wait_for_sweeps(3)
        counters = port_of(daemon, end)["counters"]
        series = f'{{guid="{end["guid"]}",port="{end["port"]}"}}'
        history = daemon.get(
            f"ports/{end['guid']}/{end['port']}/history?counter=transmit_data_bytes")
        # The monitor's own MADs add a little.
        expected = pytest.approx(4 * 10**9, rel=1e-3)
        assert int(counters["transmit_data_bytes"]["total"]) == expected
        assert daemon.metrics()[
            f"infiniband_switch_port_transmit_data_bytes_total{series}"] == expected
        assert sum(point[1] or 0 for point in history["points"]) == expected
        assert counters["receive_errors"] == {"total": "65535", "delta": None, "state": "saturated"}

        finding, = daemon.items("findings?rule=counter-saturated")
        fabric.run(*finding["message"].split("this would: ")[1].split())
        daemon.wait_for_sweeps(2)
        counters = port_of(daemon, end)["counters"]
        assert counters["receive_errors"]["total"] == "65535"
        assert not daemon.items("findings?rule=counter-saturated")
        assert re.search(r"VL15Dropped:\.+3\n", fabric.run(
            "perfquery", port_of(daemon, end)["lid"], end["port"]))
        wait_for(lambda: daemon.items("events?type=counters-reset"), "the reset's event")


@every_fabric
def test_prometheus_scrapes_it(fabric, tmp_path):
    with Daemon(tmp_path, env=fabric.environment()) as daemon:
        summary = daemon.wait_until_ready()
        subprocess.run([peer("promtool"), "check", "metrics"], input=daemon.text("/metrics"),
                       text=True, check=True)
        with Prometheus(tmp_path, {"scrape_configs": [{
                "job_name": "fabwatch", "scrape_interval": "5s",
                "static_configs": [{"targets": [f"127.0.0.1:{daemon.port}"]}]}]}) as prometheus:
            assert wait_for(lambda: prometheus.values("up"), "a scrape") == [1]
            assert prometheus.values(
                'count({__name__=~"infiniband_.*_port_symbol_error_total"})') == [
                summary["ports_read"]]
            assert prometheus.values('count({__name__=~"infiniband_.*_uplink_info"})') == [
                2 * summary["links"]]


def test_routes_become_known_although_every_sweep_overruns(tmp_path):
    with Ibsim(write_fat_tree(tmp_path / "small", 4, 4), tmp_path) as fabric:
        fabric.route()
        with Daemon(tmp_path, "--interval", 0.1, "--link-interval", 0.1,
                    env=fabric.environment(Tap(tmp_path / "tap", 25_000))) as daemon:
            daemon.wait_for_routes()
            assert daemon.get("summary")["sweeps"] <= 12
