"""UFM's read-only paths, beside our own."""
import json
import re

import pytest

from fabwatchd import Daemon
from ibsim import Ibsim
from places import fake_host, wait_for, write_fat_tree


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("demo"), "--demo", "--interval", 3600) as daemon:
        wait_for(lambda: daemon.items("events?type=alert-firing"), "the first alert's event")
        yield daemon


def ufm(daemon, path, prefix="ufmRest"):
    return json.loads(daemon.text(f"/{prefix}/{path}"))


@pytest.mark.parametrize("path", ["resources/systems", "resources/ports/", "resources/links",
                                  "app/events", "app/versioning", "app/ufm_version"])
def test_the_prefixes_are_alike(demo, path):
    assert ufm(demo, path)
    assert ufm(demo, path) == ufm(demo, path, "ufmRestV2") == ufm(demo, path, "ufmRestV3")


def test_systems_ports_and_links_refer_to_each_other(demo):
    systems = {system["guid"]: system for system in ufm(demo, "resources/systems")}
    ports = {port["name"]: port for port in ufm(demo, "resources/ports")}
    assert len(ufm(demo, "resources/systems?type=switch")) == 80 and len(systems) == 336
    assert {(name, guid) for guid, system in systems.items() for name in system["ports"]} == {
        (name, port["systemID"]) for name, port in ports.items()}
    links = ufm(demo, "resources/links?cable_info=true")
    for link in links:
        source, destination = ports[link["source_port_name"]], ports[link["destination_port_name"]]
        assert source["peer"] == destination["name"] and source["systemID"] == link["source_guid"]
        assert source["peer_node_description"] == link["destination_port_node_description"]
    assert {(link["source_guid"], int(link["source_port"])) for link in links} == {
        (link["a"]["guid"][2:], link["a"]["port"]) for link in demo.items("links")}
    pages = [ufm(demo, f"resources/links?page_number={page}&rpp=500")["data"] for page in (1, 2, 3)]
    assert sum(pages, []) == links and not pages[2]


def test_a_slow_link_shows_everywhere(demo):
    alarm, = ufm(demo, "app/alarms")
    event, = ufm(demo, "app/events?type=130&severity=Warning")
    link, = (link for link in ufm(demo, "resources/links?system=leaf2-5")
             if link["severity"] != "Info")
    assert alarm["event_type"] == 130 and link["width"] == "2x"
    assert alarm["object_name"] == event["object_name"] == link["source_port_name"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", event["timestamp"])
    assert ufm(demo, f"app/events/{event['id']}") == event
    assert ufm(demo, f"app/alarms/{alarm['id']}")["name"] == alarm["name"]
    host, = ufm(demo, f"resources/systems/{link['destination_guid']}")
    assert (host["system_name"], host["type"], host["severity"]) == ("gpu172", "host", "Warning")
    for path in "app/events/999999", "app/alarms/1", "resources/systems/nobody":
        assert demo.request(f"/ufmRest/{path}")[0].status == 404


def test_a_hosts_adapters_are_one_system_and_versions_follow_changes(tmp_path):
    topology = write_fat_tree(tmp_path / "topology", 4, 2)
    topology.write_text(topology.read_text().replace("n1-1-1 mlx5_0", "n1-1-0 mlx5_1"))
    with Ibsim(topology, tmp_path) as fabric:
        fabric.start_manager()
        with Daemon(tmp_path, "--interval", 0.2, "--link-interval", 0.2,
                    env=fabric.environment()) as daemon:
            daemon.wait_for_sweeps(2)
            assert sorted(port["dname"]
                          for port in ufm(daemon, "resources/ports?system=n1-1-0")) == [
                "HCA-1/1", "HCA-2/1"]
            before = ufm(daemon, "app/versioning")
            daemon.wait_for_sweeps(2)
            assert ufm(daemon, "app/versioning")["ports_version"] == before["ports_version"]

            fabric.console('Unlink "S-b8cef60300000010"[3]')
            event, = wait_for(lambda: ufm(daemon, "app/events?type=329"), "the event")
            wait_for(lambda: not ufm(daemon, "app/versioning").items() & before.items(),
                     "new versions")
            assert event["name"] == "Link is Down"
            assert len(ufm(daemon, "resources/ports?system=leaf0-0&active=true")) == 3


def test_a_fabric_that_cannot_be_seen_is_not_shown_as_sound(tmp_path):
    adapters = tmp_path / "adapters"
    adapters.write_text("mlx5_0 active\n")
    with Daemon(tmp_path, "--interval", 0.1, "--link-interval", 0.1,
                env=fake_host(adapters)) as daemon:
        daemon.wait_until_ready()
        adapters.write_text("")
        wait_for(lambda: any(alarm["name"] == "monitor-blind"
                             for alarm in ufm(daemon, "app/alarms")),
                 "the alarm")
        assert daemon.request("/ufmRest/resources/ports")[0].status == 503
