"""Every file that `fabwatch sweep` reads and writes."""
import csv
import json
import random
import re
from collections import Counter

import pytest

import dumps
from harness import fabwatch, fabwatch_json
from places import ROOT, write_fat_tree

DATA = ROOT / "tests/data"
CORPUS = ROOT / "tests/fuzz/corpus"
GROUPED = CORPUS / "ibnetdiscover/grouped.txt"
SMALL_DB_CSV = CORPUS / "db_csv/small.db_csv"
LOST_LINK = CORPUS / "json_snapshot/lost-link.json"
FIXTURES = [GROUPED, SMALL_DB_CSV, LOST_LINK, CORPUS / "port_report/ports.txt",
            CORPUS / "subnet_lst/subnet.lst", DATA / "ibdiagnet2.db_csv",
            DATA / "ibdiagnet2.ibnetdiscover"]

every_format = pytest.mark.parametrize("render", dumps.FORMATS)


@pytest.fixture
def save(tmp_path):
    def write(text):
        (tmp_path / "dump").write_bytes(text.encode())
        return tmp_path / "dump"
    return write


def read(path, *options):
    return fabwatch_json("sweep", "--from", path, *options)


def convert(path, output_format="json"):
    return fabwatch("sweep", "--from", path, "--format", output_format).stdout


def refusal(path):
    """The line and the cause that an error gives."""
    result = fabwatch("sweep", "--from", path, expect=2)
    match = re.fullmatch(rf"fabwatch: {re.escape(str(path))}:(\d+): (.+)\n", result.stderr)
    assert match and not result.stdout, result.stderr
    return int(match[1]), match[2]


def port_of(snapshot, name, number):
    [port] = [each for each in snapshot["ports"] if (each["name"], each["port"]) == (name, number)]
    return port


def pick(item, *keys):
    return tuple(item.get(key) for key in keys)


def census(snapshot):
    types = Counter(node["type"] for node in snapshot["nodes"])
    return types["switch"], types["adapter"], types["aggregation"], len(snapshot["links"])


@pytest.mark.parametrize("name, counts", {
    "selene-storage.txt": (160, 1247, 0, 3286),
    "sat11-cs8500.txt": (400, 2328, 0, 8723),
    "topograph-ndr.txt": (40, 542, 40, 1114),
    "sx6036-fdr10.txt": (8, 144, 0, 192),
    "ufm-lab-small.txt": (2, 12, 1, 16),
    "avakas-ports.txt": (25, 281, 0, 569),
    "ibutils-subnet.lst": (62, 3, 0, 172),
}.items())
def test_real_fabrics(shared, save, name, counts):
    path = shared / "fabrics" / name
    snapshot = read(path)
    assert census(snapshot) == counts
    assert read(save(convert(path, "ibnetdiscover")))["links"] == snapshot["links"]
    text = path.read_text()
    refusal(save(text[:len(text) * 9 // 10]))


@every_format
@pytest.mark.parametrize("seed", range(10))
def test_random_fabric_is_read_and_written(save, render, seed):
    nodes = dumps.random_fabric(seed)
    path = save(dumps.text_of(render, nodes))
    assert dumps.linked_ends(read(path)) == dumps.expected_ends(nodes)
    again = read(save(convert(path, "ibnetdiscover")))
    assert dumps.linked_ends(again) == dumps.expected_ends(nodes)


@every_format
def test_what_a_terminal_does_changes_nothing(save, render):
    text = dumps.text_of(render, dumps.random_fabric(1))
    clean = read(save(text))
    banner = "=~=~= PuTTY log =~=~=\nSwitch Management\n[1] 4242\n[root@head ~]# cat dump\n"
    for changed in ["\ufeff" + text, text.replace("\n", "\r\n"), text.replace("\n", "\r\r\n"),
                    text.replace("\t", ""), text.replace("\t", "    "), text.rstrip(),
                    text.replace("\n", "  \n\n  "), banner + text + "head [standalone] # "]:
        assert read(save(changed)) == clean


@every_format
def test_a_truncated_dump_is_refused(save, render):
    text = dumps.text_of(render, dumps.random_fabric(2))
    line_ends = [match.end() for match in re.finditer("\n", text)][:-1]
    for length in line_ends + random.Random(0).sample(range(40, len(text) - 10), 30):
        line, cause = refusal(save(text[:length]))
        assert "truncated" in cause and line <= text[:length].count("\n") + 1


@pytest.mark.parametrize("render", [dumps.ibnetdiscover, dumps.port_report, dumps.subnet_lst])
def test_ends_that_disagree_are_refused(save, render):
    nodes = dumps.random_fabric(3)
    a, b = [node for node in nodes if not node.is_switch][:2]
    a.links, b.links = b.links, a.links
    assert "the two ends of a link disagree" in refusal(save(dumps.text_of(render, nodes)))[1]


@pytest.mark.parametrize("path, old, new, line, cause", [
    (GROUPED, "[4]\t", "[7]\t", 19, "has no port 7"),
    (GROUPED, "[4]\t", "[260]\t", 19, "above 254"),
    (GROUPED, "[4]\t", "[3]\t", 19, "has another link on line 18"),
    (GROUPED, '01"[3]', '01"[2]', 17, "linked to itself"),
    (GROUPED, '01"[3]', '01"[0]', 17, "port 0 cannot"),
    (GROUPED, '01"[3]', '01"[3', 17, "expected a link"),
    (GROUPED, "Switch\t6", "Switch\t300", 15, "limit of 254 ports"),
    (GROUPED, "Switch\t6", "Swtch\t6", 16, "no Switch, Ca or Rt line above"),
    (GROUPED, '"H-0002c90300c00020"', '"H-0002c90300c00010"', 32, "listed twice"),
    (SMALL_DB_CSV, "0x0002c90300c00020,1\n", "0x0002c90300c00010,1\n", 4, "another link"),
    (SMALL_DB_CSV, "0x0002c90300c00020,1\n", "0x99,1\n", 4, "never described"),
    (SMALL_DB_CSV, "NodeType", "Kind", 8, "no NodeType column"),
    (SMALL_DB_CSV, "4123", "4,123", 10, "more cells"),
    (SMALL_DB_CSV, "5000000000", "5E+09", 34, "PortXmitDataExtended is missing, not a number"),
    (LOST_LINK, '"version":1', '"version":2', 1, "use a newer fabwatch"),
    (LOST_LINK, "fabwatch-snapshot", "other", 1, "not a snapshot"),
    (LOST_LINK, '"lid":4', '"lid":"4"', 9, '"lid" is missing or invalid'),
    (LOST_LINK, '"lid":4', '"lid":4,', 9, "bad JSON"),
    (LOST_LINK, '"link_downed":{', '"link_downed":{,', 14, "bad JSON"),
    (LOST_LINK, '"delta":null,"state":"unreachable"', '"state":"ok"', 10, '"total" is missing'),
    (LOST_LINK, '{"guid":"0x1","port":0,"lid":4},', "", 7, 'port 0 is missing from "ports"'),
    (LOST_LINK, '"a":{"guid":"0x1","port":1}', '"a":{"guid":"0x1","port":2}', 7, "disagrees"),
    (LOST_LINK, '"0x3","port":7', '"0x2","port":1', 7, "both a link and a lost link"),
    (LOST_LINK, "}}]}", "}}", 17, "truncated"),
], ids=lambda value: getattr(value, "name", None))
def test_damage_is_named_with_its_line(save, path, old, new, line, cause):
    found_line, found_cause = refusal(save(path.read_text().replace(old, new, 1)))
    assert cause in found_cause and found_line == line


def test_other_files_are_refused(save):
    assert refusal(save("\nhost,rack\nnode01,4\n"))[0] == 2
    assert "no START_NODES section" in refusal(DATA / "opensm-smdb.dump")[1]
    assert "is empty" in fabwatch("sweep", "--from", save("\n"), expect=2).stderr


def test_ibnetdiscover_details():
    snapshot = read(GROUPED)
    assert [pick(node, "type", "description") for node in snapshot["nodes"]] == [
        ("switch", 'rack "A" #1 '), ("adapter", "node01 mlx5_0"), ("adapter", ""),
        ("router", "gateway")]
    assert pick(snapshot["local"], "name", "port") == ("node01 mlx5_0", 2)
    assert [link["speed"] for link in snapshot["links"]] == ["HDR", "FDR10", "unknown"]
    assert pick(port_of(snapshot, "node01 mlx5_0", 2), "port_guid", "lid", "lmc") == (
        "0x0002c90300c00012", 1, 2)
    keys = "label", "state", "physical_state"
    assert pick(port_of(snapshot, 'rack "A" #1', 1), *keys) == ("13", "unknown", "link-up")
    assert pick(port_of(snapshot, 'rack "A" #1', 5), *keys) == (None, "down", "unknown")
    assert port_of(snapshot, "node01 mlx5_0", 1)["state"] == "unknown"


def test_an_unknown_speed_can_end_the_file(save):
    assert read(save(GROUPED.read_text().rstrip())) == read(GROUPED)


def test_ends_that_differ_in_rate_give_the_lower(save):
    text = GROUPED.read_text().replace("lid 5 4x???", "lid 5 2xNDR", 1)
    assert pick(read(save(text))["links"][0], "lanes", "speed") == (2, "HDR")


def test_ibdiagnet_dialect_has_labels():
    snapshot = read(DATA / "ibdiagnet2.ibnetdiscover")
    assert census(snapshot) == (8, 12, 8, 36)
    assert port_of(snapshot, "BM1-3", 6)["label"] == "1/3/2"
    assert pick(port_of(snapshot, "node01 mlx5_0", 1), "label", "port_guid") == (
        None, "0x0002c90300c00011")


def test_port_report_details():
    snapshot = read(CORPUS / "port_report/ports.txt")
    assert census(snapshot) == (1, 1, 1, 2)
    assert pick(port_of(snapshot, "leaf1", 2), "state", "speed") == ("down", None)


def test_subnet_lst_details():
    snapshot = read(CORPUS / "subnet_lst/subnet.lst")
    assert [node["device_id"] for node in snapshot["nodes"]] == [0xd2f0, 0x101b]
    assert pick(port_of(snapshot, "leaf{1}", 11), "state", "lid", "gbps") == ("init", 16, 200)


def test_db_csv_prefers_wide_counters():
    snapshot = read(DATA / "ibdiagnet2.db_csv")
    assert census(snapshot) == (8, 12, 8, 36)
    assert Counter(link["gbps"] for link in snapshot["links"]) == {400: 35, 200: 1}
    counters = port_of(snapshot, "BM1-3", 2)["counters"]
    assert counters["symbol_error"] == {"total": "70123", "delta": None, "state": "ok"}
    assert counters["transmit_data_bytes"]["total"] == str(4 * 81000000002)


def test_db_csv_details():
    snapshot = read(SMALL_DB_CSV)
    first, second, third = (port_of(snapshot, 'leaf "A"', number) for number in (1, 2, 3))
    assert pick(first, "state", "speed", "mtu_bytes", "data_vls") == ("active", "FDR10", 4096, 4)
    assert first["enabled"] == {"lanes": [1, 2, 4], "speeds": ["SDR", "DDR", "QDR", "FDR10"]}
    assert pick(second, "state", "speed") == ("init", "XDR")
    assert pick(third, "physical_state", "speed", "counters") == ("disabled", None, {})
    assert {name: pick(value, "total", "state") for name, value in first["counters"].items()} == {
        "symbol_error": ("65535", "saturated"), "link_downed": ("3", "ok"),
        "transmit_data_bytes": ("20000000000", "ok")}
    for silent in second, port_of(snapshot, "node01, rack 2", 1):
        assert silent["counters"]["symbol_error"]["state"] == "unreachable"
    assert [pick(each, "name", "state", "priority", "activity_count")
            for each in snapshot["managers"]] == [("node01, rack 2", "standby", 14, 77)]


@pytest.mark.parametrize("output_format", ["json", "ibnetdiscover", "dot", "csv"])
def test_keys_go_no_further(output_format):
    output = convert(SMALL_DB_CSV, output_format)
    assert "5ec2e7" not in output and str(0x5ec2e75ec2e75ec2) not in output


def test_json_details():
    snapshot = read(LOST_LINK)
    assert pick(snapshot, "swept_at", "simulated") == ("2025-03-03T09:00:10.250Z", True)
    assert pick(snapshot["nodes"][0], "name", "description", "silent") == ("leaf1", "SwitchX", True)
    assert pick(port_of(snapshot, "leaf1", 2)["lost_peer"], "name", "port") == ("spine1", 7)
    port = port_of(snapshot, "leaf1", 1)
    assert port["counters"]["transmit_data_bytes"]["total"] == "73786976294838206456"
    assert port["transmit"]["bytes_per_second"] == 4000


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_json_reads_back_to_the_byte(save, path):
    text = convert(path)
    for copy in text, json.dumps(json.loads(text), indent=2, sort_keys=True):
        assert convert(save(copy)) == text


def test_no_counters_on_a_file():
    full, bare = read(LOST_LINK), read(LOST_LINK, "--no-counters")
    for port in full["ports"]:
        for key in "counters", "interval_seconds", "transmit", "receive":
            del port[key]
    assert bare == full


def test_simulated_data_stays_marked(save):
    assert read(save(convert(LOST_LINK, "ibnetdiscover")))["simulated"]
    assert "Simulated" in convert(LOST_LINK, "dot")
    assert convert(LOST_LINK, "csv").endswith(",true\n")


@pytest.mark.parametrize("name", ['=HYPERLINK("x","y")', "+1", "-1", "@A1"])
def test_csv_holds_no_formula(save, name):
    path = save(GROUPED.read_text().replace("gateway", " " + name))
    rows = list(csv.DictReader(convert(path, "csv").splitlines()))
    keys = "a_name", "a_port", "b_name", "b_type", "lanes", "speed", "gbps"
    assert len(rows) == 3
    assert pick(rows[0], *keys) == (
        'rack "A" #1', "1", "node01 mlx5_0", "adapter", "4", "HDR", "200")
    assert pick(rows[2], *keys) == ('rack "A" #1', "4", "'" + name, "router", "4", "", "")


def test_dot_keeps_names_as_text(save):
    graph = convert(save(GROUPED.read_text().replace("gateway", r'\N&lt;"];\ ')), "dot")
    assert r'[shape=diamond, label="\\N&amp;lt;\"];\\"];' in graph
    assert '"0x0002c90300a00001" -- "0x0002c90300c00010" [taillabel=1, headlabel=2' in graph
    assert graph.count(" -- ") == 3


def test_slurm_has_each_host_once_under_one_root(tmp_path):
    text = convert(write_fat_tree(tmp_path / "tree", 8, 2), "slurm")
    lines = {name: members.split(",")
             for name, members in re.findall(r"^SwitchName=(\S+) \w+=(\S+)$", text, re.MULTILINE)}
    assert lines["leaf1-2"] == [f"n1-2-{i}" for i in range(4)]
    assert lines["spine1-0"] == [f"leaf1-{i}" for i in range(4)]
    assert lines["core0-0"] == ["spine0-0", "spine1-0"]
    assert len(lines) == 8 + 2 + 1


def test_slurm_refuses_hosts_with_one_name(tmp_path, save):
    text = write_fat_tree(tmp_path / "tree", 8, 2).read_text().replace("n1-0-0 ", "n0-0-0 ")
    result = fabwatch("sweep", "--from", save(text), "--format", "slurm", expect=2)
    assert "cannot be told apart" in result.stderr and not result.stdout


def test_bad_format_options():
    for options, cause in ((["--format", "xml"], "no format 'xml'"),
                           (["--format", "dot", "--json"], "cannot go with")):
        assert cause in fabwatch("sweep", "--from", GROUPED, *options, expect=2).stderr
