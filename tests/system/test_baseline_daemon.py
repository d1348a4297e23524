"""The daemon's baseline and its thresholds file."""
import pytest

import opa_snapshot
from fabwatchd import Daemon
from harness import run
from places import wait_for, write_fat_tree

LEAF, SPINE = '"S-b8cef60300000010"', '"S-b8cef60300000020"'
FAST = ("--interval", 0.2, "--link-interval", 0.2)


@pytest.fixture
def topology(tmp_path):
    return write_fat_tree(tmp_path / "topology", 4, 2)


def watch(fabric, *arguments):
    daemon = Daemon(fabric.folder, *FAST, *arguments, env=fabric.environment())
    daemon.wait_until_ready()
    return daemon


def drift(daemon, *rules):
    def seen():
        findings = daemon.get("baseline")["findings"]
        return findings is not None and [f["rule"] for f in findings] == list(rules) and [findings]

    return wait_for(seen, f"drift to be {rules}")[0]


def test_drift_is_found_across_a_restart_and_can_be_accepted(fabric):
    with watch(fabric) as daemon:
        assert daemon.get("baseline") == {"simulated": False, "taken_at": None, "findings": None,
                                          "bisection_gbps": None}
        assert daemon.request("/api/v1/baseline", "POST")[0].status == 401
        status, taken = daemon.change("POST", "baseline")
        assert (status, taken["links"], taken["faults"]) == (200, 24, [])

    fabric.console(f"Unlink {LEAF}[3]")
    with watch(fabric) as daemon:
        assert daemon.get("baseline")["taken_at"] == taken["taken_at"]
        [finding] = drift(daemon, "cable-missing")
        assert {(subject["name"], subject["port"]) for subject in finding["subjects"]} == {
            ("leaf0-0", 3), ("spine0-0", 1)}
        assert daemon.items("findings?rule=cable-missing") == [finding]

        _, taken = daemon.change("POST", "baseline")
        faults = [fault["rule"] for fault in taken["faults"]]
        assert taken["links"] == 23 and "link-down" in faults and "cable-missing" not in faults
        daemon.wait_for_sweeps(2)
        assert daemon.items("findings?rule=cable-missing") == []

        fabric.console(f"Link {LEAF}[3] {SPINE}[1]")
        drift(daemon, "cable-added")
        assert daemon.change("DELETE", "baseline") == (200, {"taken_at": None, "findings": None})
    with watch(fabric) as daemon:
        assert daemon.get("baseline")["taken_at"] is None


def test_a_silent_switch_is_not_drift(fabric):
    with watch(fabric) as daemon:
        daemon.change("POST", "baseline")
        fabric.console('Error "S-b8cef60300000030" 100')
        wait_for(lambda: daemon.items("findings?rule=counters-unreachable"), "the silence")
        daemon.wait_for_sweeps(3)
        assert daemon.get("baseline")["findings"] == []


def test_drift_of_an_omni_path_fabric_becomes_an_alert(tmp_path):
    def demo(*faults):
        snapshot = opa_snapshot.write(tmp_path / "fabric.xml", "--service", "node0003=a", *faults)
        return Daemon(tmp_path, *FAST, "--demo", "--from", snapshot)

    with demo() as daemon:
        daemon.wait_until_ready()
        assert daemon.change("POST", "baseline")[0] == 200
    with demo("--swap", "leaf01:2=leaf02:2") as daemon:
        drift(daemon, "cables-swapped")
        wait_for(lambda: "2 cables have changed places" in str(daemon.items("alerts")), "the alert")
        assert daemon.change("POST", "baseline")[1]["findings"] == []


def test_no_baseline_is_taken_while_blind(host, tmp_path):
    with Daemon(tmp_path, env=host.has(mlx5_0="down")) as daemon:
        assert daemon.change("POST", "baseline")[0] == 503


def test_the_daemon_reads_thresholds_files(fabric):
    config = fabric.folder / "fabwatch.conf"
    config.write_text('thresholds { file = "limits" }')
    assert "limits: No such file" in run("fabwatchd", "--config", config, "--check-config",
                                         expect=2).stderr
    (fabric.folder / "limits").write_text("PortXmitWait=5\nPortRcvErrors=100\n")
    with watch(fabric, "--config", config) as daemon:
        fabric.console(f"PerformanceSet {LEAF}[1] PortCounters.PortRcvErrors=50",
                       f"PerformanceSet {LEAF}[2] PortCounters.PortXmitWait=6")
        [finding] = wait_for(lambda: daemon.items("findings?rule=counter-threshold"), "the excess")
        assert finding["severity"] == "warning" and "transmit_wait rose by 6" in finding["message"]
