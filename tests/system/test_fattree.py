"""fabwatch fattree, as its users run it."""
import random

import pytest

import dumps
from harness import above_info, fabwatch, fabwatch_json
from places import ROOT, write_fat_tree

EXAMPLE = ROOT / "tests/data/fat-tree-example.txt"
SMDB = ROOT / "tests/data/opensm-smdb.dump"
SPINES = [f"0x0002c90300a00{i}00" for i in range(4)]
LEAVES = [f"0x0002c90300b00{i}00" for i in range(4)]

# Rank sizes from the roots down, and how many switches really lack an uplink.
REAL = {
    "selene-storage.txt": ([32, 64, 64], 7),
    "sat11-cs8500.txt": ([80, 160, 160], 5),
    "topograph-ndr.txt": ([9, 31], 12),
    "sx6036-fdr10.txt": ([2, 6], 1),
    "avakas-ports.txt": ([9, 16], 0),
    "ibutils-subnet.lst": ([12, 28, 21], None),
}


def fattree(path, *options, expect=None):
    return fabwatch_json("fattree", "--from", path, *options, expect=expect)


def read_fabric(path):
    """Its switches and adapters by GUID, in a form that can be changed and written again."""
    snapshot = fabwatch_json("sweep", "--from", path)
    nodes = {node["guid"]: dumps.Node(int(node["guid"], 16), node["type"] == "switch",
                                      node["port_count"], node["description"], lid=1)
             for node in snapshot["nodes"] if node["type"] != "aggregation"}
    for link in snapshot["links"]:
        a, b = link["a"], link["b"]
        if a["guid"] in nodes and b["guid"] in nodes:
            dumps.connect(nodes[a["guid"]], a["port"], nodes[b["guid"]], b["port"])
    return nodes


def cross(a, a_port, b, b_port):
    far_a, far_b = a.links[a_port][:2], b.links[b_port][:2]
    dumps.connect(a, a_port, *far_b)
    dumps.connect(b, b_port, *far_a)


def write_fabric(path, nodes):
    path.write_text(dumps.text_of(dumps.ibnetdiscover, list(nodes)))
    return path


def test_the_manuals_example(tmp_path):
    console = fabwatch("fattree", "--from", EXAMPLE, "-o", tmp_path / "out").stdout
    assert console.startswith("""\
Fat-Tree Topology Validation
-I- Fat-Tree topology detection finished successfully

-I- 2 level Fat-Tree was discovered:
         rank: 0(Roots) #switches: 4
         rank: 1 #switches: 4

-I- Fat-Tree topology validation finished successfully
-E- For more errors see the dump file: ibdiagnet2.fat_tree
-I- Calculated Fat-Tree bisectional bandwidth: 800.00 [Gb/s]
""")
    assert (tmp_path / "out/ibdiagnet2.log").read_text() == console
    dump = (tmp_path / "out/ibdiagnet2.fat_tree").read_text()
    assert dump.startswith("""\
-I- Neighborhood 0: all spines have the same number of downlinks: 4
-I- Neighborhood 0: all lines have the same number of uplinks: 4
-W- Neighborhood 0: lines with different number of downlinks (expected  4 downlinks)
         2 downlinks: BM1-1 BM1-2

rank: 0 (Roots)size: 4
        BM0-0
""")
    assert "\nrank: 1 (Leaves)size: 4\n" in dump
    assert """
on ranks (0, 1) -- neighborhoods: 1
        neighborhood: 0
                spines: 4 switches
                        BM0-0
""" in dump
    assert "BM1-1: 0.50:1" in dump


def test_json():
    result = fattree(EXAMPLE, expect=0)
    assert result["ranks"] == [SPINES, LEAVES]
    assert (result["bisection_gbps"], result["worst_host_gbps"]) == (800, 100)
    [finding] = result["findings"]
    assert (finding["rule"], finding["severity"]) == ("fattree-uneven-downlinks", "info")
    assert [subject["name"] for subject in finding["subjects"]] == ["BM1-1", "BM1-2"]
    assert result["groups"] == [{"kind": "neighborhood", "rank": 0, "number": 0, "uppers": SPINES,
                                 "lowers": LEAVES, "oversubscription": 0.75}]
    assert [each["oversubscription"] for each in result["switches"]] == [None] * 4 + [1, .5, .5, 1]


def test_given_roots(tmp_path):
    for option in ("--roots-regex", "--ft_roots_regex_opt"):
        assert fattree(EXAMPLE, option, "^BM1")["ranks"] == [LEAVES, SPINES]
    (tmp_path / "roots").write_text("# upside down\n" + "\n".join(LEAVES))
    assert fattree(EXAMPLE, "--roots-file", tmp_path / "roots")["ranks"] == [LEAVES, SPINES]
    assert fattree(EXAMPLE, "--smdb", SMDB)["ranks"] == [SPINES, LEAVES]
    assert fattree(EXAMPLE, "--roots-regex", "BM0-[01]")["ranks"][0] == SPINES[:2]


def test_settings_come_from_the_configuration_unless_given(tmp_path):
    config = tmp_path / "fabwatch.conf"
    config.write_text('fattree {\n  roots_regex = "^BM1"\n}\n')
    assert fattree(EXAMPLE, "--config", config)["ranks"] == [LEAVES, SPINES]
    assert fattree(EXAMPLE, "--config", config, "--smdb", SMDB)["ranks"] == [SPINES, LEAVES]


def test_simulated_fabric_is_marked():
    assert "simulated" in fabwatch("fattree", "--demo", "--from", EXAMPLE).stdout
    result = fattree(EXAMPLE, "--demo", expect=0)
    assert (result["simulated"], result["unknown_ports"]) == (True, 0)
    assert result["ranks"] == [SPINES, LEAVES]


@pytest.mark.parametrize("options, cause", [
    (["--roots-regex", "node01"], "no switch's name matches"),
    (["--roots-regex", "("], "bad roots regex"),
    (["--roots-regex", ""], "is empty"),
    (["--roots-regex", "BM0", "--smdb", SMDB], "one way only"),
    (["--roots-file", "/no/such/file"], "/no/such/file"),
    (["--rail-pattern", "mlx5_."], "needs parentheses"),
    (["-o", EXAMPLE], "cannot make the directory"),
])
def test_bad_options(options, cause):
    result = fabwatch("fattree", "--from", EXAMPLE, *options, expect=2)
    assert cause in result.stderr and not result.stdout


def test_roots_of_another_fabric(tmp_path):
    other = write_fat_tree(tmp_path / "other", 4, 4)
    assert "none of the given roots" in fabwatch("fattree", "--from", other, "--smdb", SMDB,
                                                 expect=2).stderr


def test_crossed_cables_are_one_finding_with_the_fix(tmp_path):
    fabric = read_fabric(write_fat_tree(tmp_path / "a", 16, 4))
    nodes = {node.name: node for node in fabric.values()}
    cross(nodes["leaf0-3"], 11, nodes["leaf2-5"], 11)
    [finding] = fattree(write_fabric(tmp_path / "b", nodes.values()), expect=1)["findings"]
    assert "move leaf0-3 port 11 from spine2-2 to spine0-2" in finding["message"]
    assert "move leaf2-5 port 11 from spine0-2 to spine2-2" in finding["message"]


@pytest.mark.parametrize("name", REAL)
def test_real_fabrics(shared, name):
    sizes, short_of_uplinks = REAL[name]
    result = fattree(shared / "fabrics" / name)
    assert [len(rank) for rank in result["ranks"]] == sizes
    if short_of_uplinks is not None:
        rules = [finding["rule"] for finding in above_info(result["findings"])]
        assert rules == ["fattree-uneven-uplinks"] * short_of_uplinks


@pytest.mark.parametrize("name", [name for name in REAL if name.endswith(".txt")])
def test_real_fabrics_disguised(shared, tmp_path, name):
    """Names blanked, GUIDs and order shuffled, and a few hosts on spines and roots."""
    rng = random.Random(name)
    before = fattree(shared / "fabrics" / name)
    nodes = read_fabric(shared / "fabrics" / name)
    for rank in before["ranks"][:-1]:
        for guid in rng.choices(rank, k=6):
            host = nodes[len(nodes)] = dumps.Node(0, False, 1, "", lid=1)
            nodes[guid].port_count += 1
            dumps.connect(nodes[guid], nodes[guid].port_count, host, 1)
    shuffled = rng.sample(list(nodes.values()), len(nodes))
    for node in shuffled:
        node.name, node.guid = "", rng.getrandbits(63)

    after = fattree(write_fabric(tmp_path / "disguised", shuffled))
    assert after["ranks"] == [sorted(f"{nodes[guid].guid:#018x}" for guid in rank)
                              for rank in before["ranks"]]
    assert len(above_info(after["findings"])) == len(above_info(before["findings"]))


@pytest.mark.parametrize("name", ["selene-storage.txt", "sat11-cs8500.txt"])
def test_cables_crossed_in_real_fabrics(shared, tmp_path, name):
    rng = random.Random(name)
    before = fattree(shared / "fabrics" / name)
    nodes = read_fabric(shared / "fabrics" / name)
    planted = []
    for rank in (0, 1):
        ends = []
        for group in rng.sample([group for group in before["groups"] if group["rank"] == rank], 2):
            lower = nodes[rng.choice(group["lowers"])]
            ends += lower, rng.choice([port for port, (far, *_) in lower.links.items()
                                       if f"{far.guid:#018x}" in group["uppers"]])
        cross(*ends)
        planted.append({(node.guid, port) for end, end_port in (ends[:2], ends[2:])
                        for node, port in ((end, end_port), end.links[end_port][:2])})

    after = fattree(write_fabric(tmp_path / "crossed", nodes.values()))
    blamed = [{(int(subject["guid"], 16), subject["port"]) for subject in finding["subjects"]}
              for finding in above_info(after["findings"])
              if finding["rule"] != "fattree-uneven-uplinks"]
    assert sorted(map(sorted, blamed)) == sorted(map(sorted, planted))
    assert len(above_info(after["findings"])) == len(above_info(before["findings"])) + 2


def test_real_fabric_that_is_no_tree(shared):
    result = fattree(shared / "fabrics/ufm-lab-small.txt", expect=1)
    assert [finding["rule"] for finding in result["findings"]] == [
        "fattree-not-a-tree", "fattree-invalid-link", "fattree-invalid-link"]
    assert (result["ranks"], result["bisection_gbps"]) == ([], None)


def test_real_directors(shared):
    chassis = fattree(shared / "fabrics/sat11-cs8500.txt")["chassis"]
    assert [(each["model"], len(each["chips"])) for each in chassis] == [("MCS8500", 60)] * 4
