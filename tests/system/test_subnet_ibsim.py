"""Subnet managers, LIDs and routes on ibsim, with real OpenSMs and the tools we replace."""
import collections
import contextlib
import json
import random
import re
import signal

import pytest

import fat_tree
import ibdmchk
from fabwatchd import Daemon
from harness import above_info, fabwatch_json
from ibsim import Ibsim, Tap
from places import BUILD, wait_for, write_fat_tree

RADIX, PODS = 8, 2
NODES = {node.name.split()[0]: node for node in fat_tree.build(RADIX, PODS)}


def label(name):
    return NODES[name].label


def host(name):
    return label(name).strip('"')


def guid(name):
    return f"0x{NODES[name].guid:016x}"


def ask(fabric, *arguments, expect=0, **options):
    return json.loads(fabric.run(BUILD / "fabwatch", *arguments, "--json", exit_codes=(expect,),
                                 **options))


def warnings(result):
    return above_info(result["findings"])


def rules(findings):
    return sorted(finding["rule"] for finding in findings)


def ports(finding):
    return {(subject["name"].split()[0], subject.get("port")) for subject in finding["subjects"]}


def states(result):
    return {manager["name"].split()[0]: manager["state"] for manager in result["managers"]}


@pytest.fixture
def fabric(tmp_path):
    """With no subnet manager as yet."""
    with Ibsim(write_fat_tree(tmp_path / "topology", RADIX, PODS), tmp_path) as simulator:
        yield simulator


def start_daemon(fabric, converge_time=1):
    settings = fabric.folder / "fabwatch.conf"
    settings.write_text(f"interval = 0.2\nlink_interval = 0.2\nconverge_time = {converge_time}\n")
    return Daemon(fabric.folder, "--config", settings, env=fabric.environment())


def manager_settings(fabric, text):
    path = fabric.folder / "opensm.conf"
    path.write_text(text)
    return "-F", str(path)


def kill_behind_its_back(fabric, master, standby):
    """
    Leaves the standby stopped. ibsim drops the first MAD for a dead client without a timeout, and
    if that is the standby's poll, OpenSM waits for it for ever.
    """
    standby.send_signal(signal.SIGSTOP)
    # By the time that it answers this, it has answered any poll that was under way.
    assert "MASTER" in fabric.run("sminfo")
    master.kill()
    master.wait()


def wait_for_event(daemon, kind, text):
    return wait_for(lambda: [event for event in daemon.items(f"events?type={kind}")
                             if text in event["message"]], f"an event with '{text}'")[0]


def ibtracert(fabric, source, destination):
    text = fabric.run("ibtracert", NODES[source].lid, NODES[destination].lid)
    return [(int(exit), int(arrival), name) for exit, arrival, name in
            re.findall(r'^\[(\d+)\] -> \w+ port \{\w+\}\[(\d+)\] lid \S+ "(.*)"', text, re.M)]


def as_ibtracert(hops):
    return [(hop["port"], hop["peer"]["port"], hop["peer"]["name"]) for hop in hops]


@pytest.mark.parametrize("engine", ["ftree", "updn", "minhop"])
def test_healthy_fabric_agrees_with_ibdmchk_and_ibtracert(fabric, engine):
    roots = fabric.folder / "roots"
    roots.write_text("".join(f"{guid(name)}\n" for name in NODES if name.startswith("core")))
    fabric.start_manager("-R", f"{engine},no_fallback", "-a", str(roots), "-p", "7",
                         *ibdmchk.DUMPING, host=host("n1-0-0"))
    tap = Tap(fabric.folder / "tap.json")
    managers = ask(fabric, "sm", tap=tap)
    assert rules(managers["findings"]) == ["sm-no-standby"]
    assert states(managers) == {"n1-0-0": "master"} and managers["managers"][0]["priority"] == 7
    assert managers["sa_state"] == "answering" and tap.last_report()["sets"] == 0

    routes, theirs = ask(fabric, "routes", tap=tap), ibdmchk.report(fabric)
    assert "no credit loops found" in theirs and not warnings(routes)
    assert routes["tables_read"] == 20
    assert routes["paths"] == dict(delivered=992, broken=0, unknown=0)
    assert {row["hops"]: row["paths"] for row in routes["hop_counts"]} == \
        ibdmchk.histogram(theirs, "LFT ROUTE HOP HISTOGRAM")
    assert collections.Counter(link["routes"] for link in routes["links"]) == \
        ibdmchk.histogram(theirs, "NUM DLIDS HISTOGRAM")
    traffic = tap.last_report()
    assert traffic["sets"] == 0 and traffic["peak_smp"] <= 8 and traffic["peak_per_device"] <= 2

    (fabric.folder / "dump").write_text(fabric.run("dump_fts"))
    for tables in ("dump", "opensm-lfts.dump"):
        from_files = fabwatch_json("routes", "--from", fabric.folder / "topology",
                                   "--tables", fabric.folder / tables)
        assert from_files["links"] == routes["links"] and from_files["paths"] == routes["paths"]

    chance, hosts = random.Random(engine), [name for name in NODES if name.startswith("n")]
    with start_daemon(fabric) as daemon:
        daemon.wait_for_routes()
        for a, b in [chance.sample(hosts, 2) for _ in range(8)] + [("n0-1-1", "leaf1-2")]:
            trace = daemon.get(f"trace?from={NODES[a].lid}&to={guid(b)}")
            assert as_ibtracert(trace["hops"]) == ibtracert(fabric, a, b) != []
            assert as_ibtracert(trace["return_hops"]) == ibtracert(fabric, b, a) != []
        assert not warnings(daemon.get("sm")) and not warnings(daemon.get("routes"))
    trace = ask(fabric, "trace", "n0-2-1", "n1-3-2", tap=tap)
    hops = trace["hops"] + trace["return_hops"]
    assert all(hop["transmit"] and hop["counters"] for hop in hops)
    # Both ends of each hop, twice, with three MADs at most; the fabric has 192 ends.
    assert tap.last_report()["pma"] <= len(hops) * 2 * 2 * 3
    assert as_ibtracert(trace["hops"]) == ibtracert(fabric, "n0-2-1", "n1-3-2")
    assert as_ibtracert(trace["return_hops"]) == ibtracert(fabric, "n1-3-2", "n0-2-1")


def test_fabric_that_no_manager_has_seen(fabric):
    assert rules(warnings(ask(fabric, "sm", expect=1))) == ["sm-none"]
    fabric.run(BUILD / "fabwatch", "routes", exit_codes=(2,))


def test_killed_master(fabric):
    master = fabric.start_manager(host=host("n1-0-0"))
    with start_daemon(fabric) as daemon:
        daemon.wait_until_ready()
        master.kill()
        assert rules(wait_for(lambda: daemon.items("alerts"), "an alert")) == ["sm-none"]
    assert rules(warnings(ask(fabric, "sm", "--wait", 0, expect=1))) == ["sm-none"]


def test_hung_master(fabric):
    fabric.start_manager(host=host("n1-0-0")).send_signal(signal.SIGSTOP)
    result = ask(fabric, "sm", "--wait", 0, expect=1)
    assert states(result) == {"n1-0-0": "unknown"}
    assert rules(warnings(result)) == ["sm-none"] and "is silent" in warnings(result)[0]["message"]


def test_handover_is_an_event_and_no_alert(fabric):
    master = fabric.start_manager("-p", "9", host=host("n1-0-0"))
    quick = manager_settings(fabric, "sminfo_polling_timeout 200\npolling_retry_number 2\n")
    standby = fabric.start_manager(*quick, "-p", "3", host=host("n0-3-3"), until="STANDBY")
    result = ask(fabric, "sm")
    assert states(result) == {"n1-0-0": "master", "n0-3-3": "standby"} and not result["findings"]
    with start_daemon(fabric, converge_time=60) as daemon:
        daemon.wait_until_ready()
        kill_behind_its_back(fabric, master, standby)
        wait_for(lambda: "seems to be dead" in fabric.log.read_text(), "ibsim to miss the master")
        standby.send_signal(signal.SIGCONT)
        event = wait_for_event(daemon, "sm-changed", "took over")
        assert [end["guid"] for end in event["subjects"]] == [guid("n0-3-3"), guid("n1-0-0")]
        wait_for(lambda: rules(daemon.get("sm")["findings"]) == ["sm-no-standby"], "it to settle")
        assert states(daemon.get("sm")) == {"n0-3-3": "master"}
        assert not daemon.items("alerts?state=all")


def test_check_waits_for_a_handover(fabric):
    master = fabric.start_manager("-p", "9", host=host("n1-0-0"))
    polling = manager_settings(fabric, "sminfo_polling_timeout 200\npolling_retry_number 2\n")
    standby = fabric.start_manager(*polling, "-p", "3", host=host("n0-3-3"), until="STANDBY")
    kill_behind_its_back(fabric, master, standby)
    check = ("check", "-e", "-d", "analysis", "--wait")
    assert rules(warnings(ask(fabric, *check, 0, expect=1))) == ["sm-none"]
    standby.send_signal(signal.SIGCONT)
    assert not warnings(ask(fabric, *check, 60))


def test_two_masters(fabric):
    deaf = manager_settings(fabric, "sweep_on_trap FALSE\nsweep_interval 0\nignore_other_sm TRUE\n")
    for name in ("n1-0-0", "n0-3-3"):
        fabric.start_manager(*deaf, host=host(name))
    [finding] = warnings(ask(fabric, "sm", "--wait", 0, expect=1))
    assert finding["rule"] == "sm-multiple-masters"
    assert ports(finding) == {("n1-0-0", 1), ("n0-3-3", 1)}


def test_master_that_does_not_sweep_is_stalled(fabric):
    fabric.start_manager(*manager_settings(fabric, "sweep_on_trap FALSE\nsweep_interval 0\n"),
                         "-R", "ftree")
    fabric.console(f"Unlink {label('leaf1-1')}[6]")
    assert rules(warnings(ask(fabric, "routes", "--wait", 1, expect=1))) == \
        ["route-unreachable", "sm-stalled"]
    fabric.console(f"ReLink {label('leaf1-1')}[6]")
    assert rules(warnings(ask(fabric, "sm", "--wait", 1, expect=1))) == \
        ["port-not-active", "sm-stalled"]


def test_duplicate_lid(fabric):
    fabric.route()
    fabric.console(f"Baselid {label('n1-1-1')}[1] {NODES['n0-2-2'].lid}")
    [finding] = [f for f in ask(fabric, "sm", expect=1)["findings"] if f["rule"] != "sm-none"]
    assert finding["rule"] == "lid-duplicate" and ports(finding) == {("n1-1-1", 1), ("n0-2-2", 1)}


@pytest.mark.parametrize("twin, original", [
    ("n1-1-1", "n0-2-2"), ("leaf1-1", "leaf0-2"), ("spine1-1", "core2-0"), ("n1-1-1", "leaf0-2")])
def test_duplicate_guid(fabric, twin, original):
    fabric.route()
    fabric.console(f"Guid {label(twin)} {guid(original)}")
    found = [f for f in ask(fabric, "sm", expect=1)["findings"] if f["rule"] == "guid-duplicate"]
    assert [finding["subjects"][0]["guid"] for finding in found] == [guid(original)]


@pytest.mark.parametrize("cables", [
    [(("leaf1-1", 6), ("spine1-1", 2))],
    [(("spine0-2", 7), ("core2-0", 3))],
    [(("leaf0-1", 5), ("spine0-0", 2)), (("leaf0-2", 6), ("spine0-1", 3))]])
def test_each_pulled_cable_is_one_finding(fabric, cables):
    fabric.route("-R", "ftree")
    fabric.console(*(f"Unlink {label(name)}[{port}]" for (name, port), _ in cables))
    result = ask(fabric, "routes", expect=1)
    assert rules(warnings(result)) == ["route-unreachable"] * len(cables)
    blamed = {frozenset(ports(finding)) for finding in warnings(result)}
    assert blamed == set(map(frozenset, cables))
    assert result["paths"]["broken"] + result["paths"]["delivered"] == 992


def test_dead_switch_is_one_finding_and_a_dead_host_no_warning(fabric):
    fabric.route("-R", "ftree")
    fabric.console(f"Unlink {label('n1-1-1')}")
    assert "route-stale" in rules(ask(fabric, "routes")["findings"])
    fabric.console(f"Unlink {label('spine1-2')}")
    [finding] = warnings(ask(fabric, "routes", expect=1))
    assert ports(finding) == {(peer.name, port) for peer, port in NODES["spine1-2"].peers.values()}


def test_unread_table_is_unknown(fabric):
    fabric.route("-R", "ftree")
    fabric.console(*(f"Error {label('spine1-2')}[{port}] 100 25" for port in range(1, RADIX + 1)))
    result = ask(fabric, "routes")
    assert result["tables_read"] == 19 and rules(result["findings"]) == ["route-unknown"]
    assert result["paths"]["unknown"] > 0 == result["paths"]["broken"]


def test_timeline_of_a_reroute(fabric):
    fabric.start_manager()
    with start_daemon(fabric, converge_time=60) as daemon:
        daemon.wait_for_routes()
        fabric.console(f"Unlink {label('leaf1-1')}[6]")
        event = wait_for_event(daemon, "routes-changed", "all hosts were reachable again by")
        assert re.search(r"went down at .*; \d+ routes moved", event["message"])
        assert ports(event) == {("leaf1-1", 6), ("spine1-1", 2)}
        firing = rules(daemon.items("alerts"))
        assert not [rule for rule in firing if rule.startswith(("route", "sm"))]


def write_ring(path, size):
    switches = [fat_tree.Node(f"ring{i}", True, 0x1000 + 16 * i, 1 + i) for i in range(size)]
    hosts = [fat_tree.Node(f"host{i}", False, 0x2000 + 16 * i, 1 + size + i) for i in range(size)]
    for i, switch in enumerate(switches):
        fat_tree.connect(switch, 1, hosts[i], 1)
        fat_tree.connect(switch, 2, switches[(i + 1) % size], 3)
    with open(path, "w") as out, contextlib.redirect_stdout(out):
        for node in hosts + switches:
            fat_tree.print_node(node, 4)
    return path


@pytest.mark.parametrize("vl_code, severity", [(1, "warning"), (4, "info")])
def test_ring_has_a_credit_loop(tmp_path, vl_code, severity):
    with Ibsim(write_ring(tmp_path / "ring", 5), tmp_path) as fabric:
        fabric.route(*manager_settings(fabric, f"max_op_vls {vl_code}\n"), "-R", "minhop",
                     *ibdmchk.DUMPING)
        assert "Found credit loop" in ibdmchk.report(fabric)
        [finding] = ask(fabric, "routes", expect=severity == "warning")["findings"]
    assert (finding["rule"], finding["severity"]) == ("route-credit-loop", severity)
    assert ports(finding) in [{(f"ring{i}", port) for i in range(5)} for port in (2, 3)]
