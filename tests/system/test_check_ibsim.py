"""fabwatch check on a live fabric: ibsim, with OpenSM running."""
import json

import pytest

from harness import above_info
from ibsim import Ibsim, Tap
from places import BUILD, wait_for, write_fat_tree

LEAF, OTHER_LEAF, SPINE = (f'"S-b8cef603000000{n}0"' for n in (1, 3, 2))
HOST, OTHER_HOST = '"H-0c42a10300000020"', '"H-0c42a10300000030"'


class Fabric(Ibsim):
    def check(self, *arguments, **options):
        """The findings above info, as (rule, message)."""
        report = json.loads(self.run(BUILD / "fabwatch", "check", "-d", "analysis", "--json",
                                     *arguments, exit_codes=(0, 1), **options))
        return [(finding["rule"], finding["message"]) for finding in above_info(report["findings"])]

    def settled(self, *rules):
        """Returns the messages once OpenSM has caught up and these are all the findings."""
        def seen():
            findings = self.check()
            return [rule for rule, _ in findings] == list(rules) and [findings]

        return [message for _, message in wait_for(seen, f"{rules} alone")[0]]

    def set_errors(self, node, port, count):
        self.console(f"PerformanceSet {node}[{port}] PortCounters.PortRcvErrors={count}")


@pytest.fixture
def fabric(tmp_path):
    with Fabric(write_fat_tree(tmp_path / "topology", 4, 2), tmp_path) as simulator:
        simulator.start_manager("--sweep", "1")
        assert simulator.check("-b") == []
        yield simulator


def test_pull_move_swap_and_recovery(fabric):
    assert fabric.check() == []
    fabric.console(f"Unlink {LEAF}[3]")
    assert "leaf0-0 port 3 <-> spine0-0 port 1" in fabric.settled("cable-missing")[0]

    fabric.console(f"Unlink {LEAF}[2]", f"Link {LEAF}[3] {HOST}[1]")
    assert "n0-0-1 mlx5_0 port 1 leads to leaf0-0 port 3, not leaf0-0 port 2" in fabric.settled(
        "cable-moved", "cable-missing")[0]

    fabric.console(f"Unlink {LEAF}[3]", f"Link {LEAF}[3] {SPINE}[1]")
    assert "n0-0-1 mlx5_0" in fabric.settled("node-missing")[0]

    fabric.console(f"Unlink {OTHER_LEAF}[1]", f"Link {LEAF}[2] {OTHER_HOST}[1]",
                   f"Link {OTHER_LEAF}[1] {HOST}[1]")
    assert "2 cables" in fabric.settled("cables-swapped")[0]

    fabric.console(f"Unlink {LEAF}[2]", f"Unlink {OTHER_LEAF}[1]", f"Link {LEAF}[2] {HOST}[1]",
                   f"Link {OTHER_LEAF}[1] {OTHER_HOST}[1]")
    fabric.settled()


def test_a_lost_switch_and_a_silent_one(fabric):
    fabric.console(f"Error {OTHER_LEAF} 100")
    assert {rule for rule, _ in fabric.check()} == {"counters-unreachable"}
    fabric.console(f"Error {OTHER_LEAF} 0", f"Unlink {OTHER_LEAF}")
    assert "n0-1-0 mlx5_0 and n0-1-1 mlx5_0" in fabric.settled("node-missing")[0]


def test_errors_count_once_and_nothing_is_cleared(fabric):
    tap = Tap(fabric.folder / "tap.json")
    fabric.set_errors(LEAF, 2, 50)
    [(rule, message)] = fabric.check(tap=tap)
    assert rule == "counter-threshold" and "receive_errors rose by 50 since 2" in message
    assert tap.last_report()["sets"] == 0
    assert fabric.check() == []

    fabric.set_errors(LEAF, 2, 55)
    assert fabric.check("-e") == []
    fabric.set_errors(LEAF, 2, 20)  # someone cleared it, and 20 more came
    assert "rose by 20" in fabric.check("-e")[0][1]


def test_errors_on_an_absent_host_are_not_counted_again(fabric):
    fabric.set_errors(HOST, 1, 50)
    assert len(fabric.check("-e")) == 1
    fabric.console(f"Unlink {LEAF}[2]")
    fabric.settled("node-missing")
    fabric.console(f"Link {LEAF}[2] {HOST}[1]")
    seen = []
    wait_for(lambda: seen.append(fabric.check()) or not seen[-1], "the host to come back")
    assert "counter-threshold" not in str(seen)


def test_totals_and_intervals_by_request(fabric, monkeypatch):
    fabric.set_errors(LEAF, 0, 50)
    monkeypatch.setenv("FF_FABRIC_HEALTH", "-o errors")
    for _ in range(2):
        assert "last cleared (limit 10) at leaf0-0 port 0" in fabric.check()[0][1]
    monkeypatch.setenv("FF_FABRIC_HEALTH", "-i 1 -o errors")
    assert fabric.check() == []


def test_a_new_subnet_manager_and_none(fabric):
    standby = fabric.start_manager("-p", "0", host=HOST.strip('"'), until="STANDBY")
    assert "n0-0-1 mlx5_0 port 1 (standby) is new" in fabric.settled("sm-changed")[0]
    for manager in (standby, fabric.managers[0]):
        manager.kill()
    fabric.settled("sm-none", "sm-changed")
