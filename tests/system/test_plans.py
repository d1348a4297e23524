"""Cabling plans: their formats, the causes found, and the work list."""
import csv
import io
import json
import signal

import pytest

import dumps
import opa_snapshot
from fabwatchd import Daemon
from harness import above_info, fabwatch, run
from ibsim import Ibsim
from places import wait_for, write_fat_tree

HEADER = ("StartDevice", "StartPort", "EndDevice", "EndPort")
HOSTS = [(f"node{3 * leaf + port:04}", "1", f"leaf{leaf + 1:02}", str(port))
         for leaf in (0, 1) for port in (1, 2, 3)]
UPLINKS = [(f"leaf{leaf:02}", str(3 + spine), f"spine{spine:02}", str(leaf))
           for leaf in (1, 2) for spine in (1, 2)]
CABLES = HOSTS + UPLINKS
COUNTS = ("planned", "matched", "mismatched", "unknown", "unplanned", "uncovered")


def sheet(rows=CABLES, header=HEADER, separator=","):
    return "".join(separator.join(row) + "\n" for row in [header, *rows])


class Site:
    """A fabric of two leaves and two spines, unless another is written over it."""

    def __init__(self, folder):
        self.folder, self.fabric = folder, folder / "fabric"
        self.plant()

    def plant(self, *faults):
        opa_snapshot.write(self.fabric, *faults)

    def run(self, plans, *options, **how):
        for number, plan in enumerate(plans):
            path = self.folder / f"plan{number}"
            path.write_bytes(plan if isinstance(plan, bytes) else plan.encode())
            options += "-T", path
        return fabwatch("check", "-e", "-d", self.folder, "--from", self.fabric, *options, **how)

    def check(self, *plans):
        result = self.run(plans, "--json", expect=None)
        assert result.returncode < 2, result.stderr
        report = json.loads(result.stdout)
        self.findings = above_info(report["findings"])
        self.rules = [finding["rule"] for finding in self.findings]
        self.work = [task["instruction"] for task in report["plan"]["work_list"]]
        return {name: report["plan"][name] for name in COUNTS if report["plan"][name]}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


SAVED = {
    "plain": sheet(),
    "semicolons": sheet(separator=";"),
    "tabs": sheet(separator="\t"),
    "windows": "\ufeff" + sheet().replace("\n", "\r\n"),
    "old mac": sheet().replace("\n", "\r"),
    "unicode text": sheet(separator="\t").encode("utf-16"),
    "latin-1": ("Salle n°2\n" + sheet()).encode("latin-1"),
    "title": 'sep=,\n"Cabling, 19"" racks",,,\n,,,\n\n' + sheet() + ",,,\nTotal: 10",
    "upper case": sheet().upper(),
    "quotes and spaces": sheet([[f'" {cell}\u00a0"' for cell in row] for row in CABLES]),
    "decimals": sheet([(a, f"{p}.0", b, f"{q}.0") for a, p, b, q in CABLES]),
    "ndt": sheet([(a.upper(), f"{a} hfi1_0" if "node" in a else f"Port {p}", b, f"Port {q}", "x")
                  for a, p, b, q in CABLES], ("#StartDevice", *HEADER[1:], "LinkType")),
    "both ways": sheet(CABLES + [(b, q, a, p) for a, p, b, q in CABLES]),
    "other columns": sheet([("r1", b, a, p, q, '"two\nlines"') for a, p, b, q in CABLES],
                           ("Rack", "Device B", "Device A", "Port (A)", "Port (B)", "Notes")),
    "no sides": sheet(header=("Host", "Port", "Switch", "Switch port")),
    "two tables": sheet(HOSTS) + "\n# uplinks\n" + sheet(UPLINKS),
    "spare ports": sheet(CABLES + [("leaf01", "9", "", ""), ("-", "-", "leaf01", "10")]),
    "no host ports": sheet([(a + ".example.org", "", b, q) for a, _, b, q in HOSTS] + UPLINKS),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_sheet_reads_the_same_however_it_was_saved(site, how):
    site.plant("--move", "leaf02:2=leaf02:9")
    assert site.check(SAVED[how]) == dict(planned=10, matched=9, mismatched=1, unplanned=1)
    assert site.work == [
        "move the cable of node0005 hfi1_0 port 1 from leaf02 port 9 to leaf02 port 2"]


@pytest.mark.parametrize("plan, cause", [
    ("", "plan0: the plan is empty"),
    (sheet([]), "plan0: the plan is empty"),
    ("<Topology></Topology>", "plan0: the plan is empty"),
    (sheet(header=CABLES[0]), "not a cabling plan"),
    ("title\n" + sheet(header=("Host", "HCA", "Port", "Switch", "Port")),
     "plan0:2: this header has"),
    (sheet([CABLES[0], ("node0002", "1", "", "2")]), "plan0:3: port '2' has no device"),
    (sheet([CABLES[0], ('"node0002', "1", "leaf01", "2"), CABLES[2]]),
     "plan0:3: this row has a quotation mark"),
    (sheet() + sheet(header=("From", "To", "From port", "To port")),
     "plan0:12: this header differs"),
    ("<Topology><LinkSummary>\n<Link/>", "plan0:2: this <Link> has no <Port>"),
    ("<Topology><LinkSummary>", "truncated"),
], ids=range(10))
def test_a_bad_plan_is_refused(site, plan, cause):
    assert cause in site.run([plan], expect=2).stderr


@pytest.mark.parametrize("faults, rule, ports, work", [
    (["--missing=leaf01:4"], "cable-missing", {("leaf01", 4), ("spine01", 1)},
     ["connect leaf01 port 4 to spine01 port 1"]),
    (["--missing=leaf01:1"], "node-missing", {("leaf01", 1), ("node0001", 1)},
     ["connect leaf01 port 1 to node0001 port 1"]),
    (["--move=leaf01:1=leaf02:9"], "cable-moved",
     {("node0001 hfi1_0", 1), ("leaf02", 9), ("leaf01", 1)},
     ["move the cable of node0001 hfi1_0 port 1 from leaf02 port 9 to leaf01 port 1"]),
    (["--swap=leaf01:4=leaf01:5"], "cables-swapped",
     {("leaf01", 4), ("leaf01", 5), ("spine01", 1), ("spine02", 1)},
     ["move the cable of spine01 port 1 from leaf01 port 5 to leaf01 port 4",
      "move the cable of spine02 port 1 from leaf01 port 4 to leaf01 port 5"]),
    (["--rename=node0001=localhost"], "node-renamed", {("localhost", 1), ("leaf01", 1)}, None),
    (["--rename=leaf01=other"], "node-renamed", set(), None),
])
def test_one_cause_is_one_finding(site, faults, rule, ports, work):
    site.plant(*faults)
    site.check(sheet())
    assert site.rules == [rule]
    assert {(s["name"], s["port"]) for s in site.findings[0]["subjects"] if "port" in s} == ports
    assert site.work == (work or ["inspect: " + site.findings[0]["message"]])


def test_a_switch_that_is_not_there_takes_its_hosts_along(site):
    more = [("node0007", "1", "leaf03", "1"), ("node0008", "1", "leaf03", "2"),
            ("leaf03", "4", "spine01", "3")]
    assert site.check(sheet(), sheet(more)) == dict(planned=13, matched=10, mismatched=3)
    assert site.rules == ["node-missing"] and len(site.work) == 3
    assert site.findings[0]["message"].startswith("switch leaf03 is missing")
    assert site.findings[0]["subjects"][0] == {"guid": "0x" + 16 * "0", "name": "leaf03"}


def test_a_plan_covers_the_sorts_of_cable_that_it_has(site):
    assert site.check(sheet(UPLINKS)) == dict(planned=4, matched=4, uncovered=6)
    assert site.rules == []
    assert site.check(sheet(HOSTS[1:])) == dict(planned=5, matched=5, unplanned=1, uncovered=4)
    assert site.rules == ["node-added"]


def test_an_ambiguous_name_is_not_guessed(site):
    site.plant("--rename=node0002=node0001 hfi1_1")
    rest = [HOSTS[0], ("node0001", "1", "leaf01", "2"), *CABLES[2:]]
    assert site.check(sheet(rest)) == dict(planned=10, matched=8, unknown=2, uncovered=2)
    assert (site.rules, site.work) == (["plan-ambiguous"], [])
    assert "plan0:2: 'node0001' fits 2 nodes" in site.findings[0]["message"]
    told_apart = [("node0001", "hfi1_0", "leaf01", "1"), ("0x0011750101000002", "1", "leaf01", "2")]
    assert site.check(sheet(told_apart + CABLES[2:])) == dict(planned=10, matched=10)


@pytest.mark.parametrize("row, cause, unknown", [
    (("leaf01", "1-Jun", "spine01", "9"), "leaf01 has no port '1-Jun'", 1),
    (("leaf01", "49", "spine01", "9"), "leaf01 has no port '49'", 1),
    (("leaf01", "4", "spine01", "9"), "leaf01 port 4 has another cable at plan0:8", 2),
])
def test_an_impossible_row_is_reported_and_the_rest_checked(site, row, cause, unknown):
    assert site.check(sheet([*CABLES, row]))["matched"] == 11 - unknown
    assert site.rules == ["plan-invalid"] and f"plan0:12: {cause}" in site.findings[0]["message"]


def test_rows_without_switch_ports(site):
    plan = sheet([(a, "", b, "") for a, _, b, _ in CABLES])
    assert site.check(plan) == dict(planned=10, matched=10)
    site.plant("--move=leaf01:1=leaf02:9", "--missing=leaf01:4")
    assert site.check(plan)["mismatched"] == 2
    assert site.work == ["connect leaf01 to spine01",
                         "move the cable of node0001 hfi1_0 port 1 from leaf02 port 9 to leaf01"]


def test_directors_and_cages_go_by_their_faceplates(site):
    def switch(guid, name, ports=41):
        return dumps.Node(guid, True, ports, name, guid)

    leaf, blade = switch(1, "MF0;leaf:MQM9700/U1", 65), switch(2, "MF0;core:MCS8500/L16/U2")
    other, spine = switch(3, "MF0;core:MCS8500/L16/U1"), switch(4, "MF0;core:MCS8500/S01/U1")
    for a, p, b, q in (leaf, 11, blade, 20), (leaf, 12, other, 20), (blade, 21, spine, 1):
        dumps.connect(a, p, b, q)
    text = dumps.text_of(dumps.ibnetdiscover, [leaf, blade, other, spine])
    site.fabric.write_text(text.replace("vendid=0x2c9\n", "vendid=0x2c9\ndevid=0xd2f2\n", 1))
    plan = sheet([("LEAF", "6/1", "Core", "Blade 16_Port 2/20"),
                  ("leaf", "sw6p2", "core", "Blade 16_Port 1/20")])
    assert site.check(plan) == dict(planned=2, matched=2, uncovered=1)


@pytest.mark.parametrize("seed", range(8))
def test_any_dump_is_a_plan_for_its_own_fabric(site, seed):
    nodes = dumps.random_fabric(seed)
    site.fabric.write_text(dumps.text_of(dumps.ibnetdiscover, nodes))
    links = len(list(dumps.ends(nodes))) // 2
    plans = [dumps.text_of(render, nodes) for render in dumps.FORMATS]
    for plan in [*plans, fabwatch("sweep", "--from", site.fabric, "--format", "csv").stdout]:
        assert (site.check(plan), site.rules) == (dict(planned=links, matched=links), [])


def test_a_dump_of_other_hardware_is_matched_by_name(site):
    design = site.fabric.read_text().replace("0x00117501", "0x00117502")
    assert (site.check(design), site.rules) == (dict(planned=10, matched=10), [])


def topology(first_link, nodes=""):
    def port(name, number):
        return opa_snapshot.tags(Port=opa_snapshot.tags(NodeDesc=name, PortNum=number))

    links = "".join(f"<Link>{port(a, p)}{port(b, q)}</Link>" for a, p, b, q in CABLES[1:])
    return (f'<?xml version="1.0"?>\n<Topology><LinkSummary>\n<Link>{first_link}</Link>\n{links}'
            f"</LinkSummary><Nodes>{nodes}</Nodes></Topology>")


FIRST_LINK = """<Rate>100g</Rate><MTU>10240</MTU>
    <Cable><CableLabel>=C-1</CableLabel><CableLength>3m</CableLength></Cable>
    <Port><NodeGUID>0x0011750101000001</NodeGUID><NodeDesc>node0001 hfi1_0</NodeDesc></Port>
    <Port><NodeDesc>leaf01</NodeDesc><PortNum>1</PortNum></Port>"""


@pytest.mark.parametrize("fault, rule", [
    ("--missing=leaf01:1", "node-missing"),
    ("--replace=node0001", "node-replaced"),
    ("--rename=node0001=other", "node-renamed"),
    ("--setting=leaf01:1:MTUSupported=8192", "setting-changed"),
])
def test_topology_xml_is_compared_in_all_that_it_says(site, fault, rule):
    assert (site.check(topology(FIRST_LINK)), site.rules) == (dict(planned=10, matched=10), [])
    site.plant(fault)
    site.check(topology(FIRST_LINK))
    [finding] = site.findings
    assert finding["rule"] == rule and finding["message"].endswith("[plan0:6, cable =C-1, 3m]")


def test_a_rate_that_is_not_as_planned_is_one_finding(site):
    site.check(topology(FIRST_LINK.replace("100g", "50g")))
    assert site.rules == ["link-rate-changed"]
    site.plant("--halfspeed=leaf01:1")
    site.check(topology(FIRST_LINK))
    assert site.rules == ["link-slow"]
    [task] = site.work
    assert task.endswith("and the plan has 100 [plan0:6, cable =C-1, 3m]")


def test_topology_xml_may_give_one_end_and_list_nodes_and_managers(site):
    link = "<Port><PortGUID>0x0011750101000001</PortGUID></Port>"
    manager = "<SMs><SM><NodeDesc>node000{} hfi1_0</NodeDesc></SM></SMs>".format
    assert (site.check(topology(link, manager(1)))["matched"], site.rules) == (10, [])
    site.check(topology(link, manager(2) + "<FIs><Node><NodeDesc>spare</NodeDesc></Node></FIs>"))
    assert site.rules == ["node-missing", "sm-changed", "sm-changed"]


def test_the_csv_work_list_is_safe_in_a_spreadsheet(site):
    site.plant("--move=leaf01:1=leaf02:9", "--rename=leaf02=@leaf02")
    text = site.run([topology(FIRST_LINK).replace("leaf02", "@leaf02")], "--csv", expect=1).stdout
    [row] = csv.DictReader(io.StringIO(text))
    assert (row["action"], row["cable"], row["found_device"], row["planned_port"]) == (
        "move", "'=C-1, 3m", "'@leaf02", "port 1")


def test_sat11_is_accounted_for(site, shared):
    site.fabric = shared / "fabrics/sat11-cs8500.txt"
    plans = [path.read_bytes() for path in (shared / "fabrics").glob("sat11-*.ndt")]
    assert site.check(*plans) == dict(planned=5418, matched=5414, mismatched=4, unplanned=109,
                                      uncovered=3200)


def test_the_daemon_follows_the_fabric_and_the_plan(tmp_path):
    leaf, spine = '"S-b8cef60300000010"', '"S-b8cef60300000020"'
    design = write_fat_tree(tmp_path / "design", 4, 2)
    plan, config = tmp_path / "etc/plan.csv", tmp_path / "etc/fabwatch.conf"
    plan.parent.mkdir()
    config.write_text('plans = {"plan.csv"}\ninterval = 0.2\nlink_interval = 0.2\n')
    assert "plan.csv: No such" in run("fabwatchd", "--config", config, "--check-config",
                                      expect=2).stderr
    rows = fabwatch("sweep", "--from", design, "--format", "csv").stdout.splitlines(keepends=True)
    plan.write_text("".join(rows))

    def wait_for_work(*actions):
        wait_for(lambda: [task["action"] for task in daemon.get("plan")["work_list"]] == [*actions],
                 f"the work list to be {actions}")

    with Ibsim(design, tmp_path) as fabric:
        fabric.start_manager()
        with Daemon(tmp_path, "--config", config, env=fabric.environment()) as daemon:
            daemon.wait_until_ready()
            assert daemon.get("plan")["matched"] == 24
            fabric.console(f"Unlink {leaf}[3]")
            wait_for_work("connect")
            assert len(daemon.items("findings?rule=cable-missing")) == 1
            assert daemon.text("/api/v1/plan?format=csv").splitlines()[1].startswith('"connect"')
            assert "23 of 24 cables" in daemon.text("/api/v1/plan?format=text")
            fabric.console(f"Link {leaf}[3] {spine}[1]")
            wait_for_work()
            plan.write_text("".join(rows[:-1]))
            daemon.process.send_signal(signal.SIGHUP)
            wait_for_work("remove")


def test_the_daemon_says_when_it_has_no_plan(tmp_path):
    with Daemon(tmp_path, "--demo") as daemon:
        assert daemon.request("/api/v1/plan")[0].status == 404
