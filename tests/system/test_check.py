"""fabwatch check and diff as a user runs them: settings, files and bad input."""
import json
import re
import resource
import signal
import subprocess

import pytest

import dumps
import opa_snapshot
from harness import fabwatch, fabwatch_json
from places import BUILD, fake_host


class Site:
    """A host with its own home and /etc/opa, and snapshots of an Omni-Path fabric."""

    def __init__(self, folder):
        self.folder = folder
        self.etc = folder / "etc/opa"
        self.etc.mkdir(parents=True)
        self.analysis = folder / "home/fabwatch/analysis"
        self.env = fake_host(folder / "adapters") | {"CONFIG_DIR": str(folder / "etc"),
                                                     "XDG_DATA_HOME": str(folder / "home")}

    def write(self, name, text):
        (self.folder / name).write_bytes(text.encode())
        return self.folder / name

    def fabric(self, faults=""):
        return ["--from", opa_snapshot.write(self.folder / "fabric.xml", *faults.split())]

    def check(self, *arguments, expect=0, **settings):
        return fabwatch("check", *arguments, expect=expect, env=self.env | settings,
                        cwd=self.folder)

    def report(self, *arguments, expect=0, **settings):
        return fabwatch_json("check", *arguments, expect=expect, env=self.env | settings,
                             cwd=self.folder)

    def rules(self, *arguments, **options):
        return [finding["rule"] for finding in self.report(*arguments, **options)["findings"]]

    def ports(self, *arguments, **options):
        return [fabric["port"] for fabric in self.report("-e", *arguments, **options)["fabrics"]]

    def files(self, folder):
        return {path.name.removeprefix("fabric.0:0.") for path in self.analysis.glob(f"{folder}/*")}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_from_baseline_to_change_and_back(site):
    assert "there is no baseline" in site.check(*site.fabric(), expect=2).stderr
    assert site.check("-b", *site.fabric()).stdout == "Baselined\n"
    assert site.check("-s", *site.fabric()).stdout == "Fabric(s) OK\n"
    assert not list(site.analysis.glob("2*"))

    result = site.check("-s", *site.fabric("--missing leaf01:4"), expect=1)
    assert "leaf01 port 4 <-> spine01 port 1 is missing" in result.stdout
    history = re.search(r"saved to: .*/(\d{4}-\d\d-\d\d-\d\d:\d\d:\d\d)/", result.stderr)[1]
    assert site.files(history) == {"links", "links.diff", "links.changes", "links.changes.stderr",
                                   "comps", "comps.diff"}
    diff = (site.analysis / "latest/fabric.0:0.links.diff").read_text()
    assert re.fullmatch(r'-0x\w+ "leaf01" port 4 <-> 0x\w+ "spine01" port 1, 4x \S+\n', diff)

    site.check("-e", *site.fabric())
    assert not [name for name in site.files("latest") if "diff" in name or "changes" in name]


def test_a_new_baseline_keeps_the_old_and_lists_its_faults(site):
    site.check("-b", *site.fabric())
    assert site.rules("-b", *site.fabric("--slow leaf01:2"), expect=1) == ["link-slow"]
    pair = [site.analysis / folder / "fabric.0:0.snapshot.json"
            for folder in ("baseline.previous", "baseline")]
    assert "link-rate-changed" in fabwatch("diff", *pair, expect=1).stdout


def test_a_link_that_became_slow_is_one_finding(site):
    site.check("-b", *site.fabric("--slow leaf02:2"), expect=1)
    report = site.check("--json", *site.fabric("--slow leaf01:2"), expect=1).stdout
    assert [(finding["rule"], finding["subjects"][0]["name"])
            for finding in json.loads(report)["findings"]] == [("link-slow", "leaf01"),
                                                               ("link-rate-changed", "leaf02")]


def test_a_baseline_that_fails_leaves_the_old_one(site):
    site.check("-b", *site.fabric())
    before = {path: path.read_bytes() for path in (site.analysis / "baseline").iterdir()}

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    result = subprocess.run([BUILD / "fabwatch", "check", "-b", *site.fabric("--replace leaf01")],
                            env=site.env, preexec_fn=fill_the_disk, capture_output=True, text=True)
    assert result.returncode == 2 and "cannot write" in result.stderr
    assert "no InfiniBand adapter" in site.check("-b", "-s", expect=2, FF_CURTIME="then").stderr
    assert site.files("then") == {"snapshot.stderr"}
    assert "of a real fabric" in site.check("-b", "--demo", "-d", site.analysis, expect=2).stderr
    assert {path: path.read_bytes() for path in (site.analysis / "baseline").iterdir()} == before


def test_a_source_without_counters_is_not_healthy(site):
    assert site.rules("-e", *site.fabric("--no-stats"), expect=1) == ["counters-unreachable"]
    assert "counters were not checked" in site.check("-b", *site.fabric("--no-stats")).stdout
    assert site.rules(*site.fabric("--no-stats"), FF_FABRIC_HEALTH="-oslowlinks") == []


def test_enabled_below_supported_is_info(site):
    fabric = site.fabric("--misconfig leaf01:2 --misconfig leaf02:2")
    findings = site.report("-e", *fabric)["findings"]
    assert [(f["rule"], f["severity"], len(f["subjects"])) for f in findings] == [
        ("link-limited", "info", 4)]


def test_where_ports_come_from(site):
    fabric = site.fabric()
    assert site.ports(*fabric) == ["0:0"]
    site.write("etc/opa/ports", "\ufeff# ports\r\n1:1 # first\r\n\r\ninclude more\r\n1:1\r\n")
    site.write("etc/opa/more", "1:2\t2:0")
    assert site.ports(*fabric) == ["1:1", "1:2", "2:0"]
    site.write("etc/opa/opafastfabric.conf",
               "export PORTS_FILE=${PORTS_FILE:-$CONFIG_DIR/opa/more}")
    assert site.ports(*fabric) == ["1:2", "2:0"]
    assert site.ports(*fabric, PORTS_FILE=str(site.write("empty", ""))) == ["0:0"]
    assert site.ports(*fabric, PORTS="3:1", PORTS_FILE="more") == ["3:1"]
    assert site.ports(*fabric, "-t", "more", PORTS="3:1") == ["1:2", "2:0"]
    assert site.ports(*fabric, "-t", "more", "-p", "4:1 4:2") == ["4:1", "4:2"]


def test_omni_paths_defaults_leave_infiniband_alone(site):
    site.write("adapters", "mlx5_0 active")
    site.write("etc/opa/ports", "7:7\n")
    site.write("etc/opa/opamon.conf", "Nonsense 1\n")
    site.write("etc/opa/topology.0:0.xml", "<")
    assert site.ports() == ["0:0"]
    assert "no counter 'Nonsense'" in site.check("-e", *site.fabric(), expect=2).stderr


def test_several_fabrics_are_all_tried(site):
    site.write("adapters", "mlx5_10 active\nmlx5_2 down")
    result = site.check("-b", "-p", "1:1 2:1 3:1 0:2", expect=2)
    assert "port 1:1: no usable InfiniBand port on mlx5_2" in result.stderr
    assert "port 3:1: there is no such port: this host has 2 adapters" in result.stderr
    assert {path.name for path in site.analysis.glob("baseline/*.links")} == {
        "fabric.2:1.links", "fabric.0:2.links"}
    assert site.report("-C", "mlx5_10", "-P", 1, PORTS="1:1")["fabrics"][0]["port"] == "2:1"


@pytest.mark.parametrize("text", [
    "FF_ANALYSIS_DIR=a/b",
    "\ufeffexport FF_ANALYSIS_DIR='a/b' # here\r\n",
    'TOP=a\nexport FF_ANALYSIS_DIR="${FF_ANALYSIS_DIR:-${TOP}/b}"',
    "X=`touch ran`\nif true\nthen\nY=$(touch ran)\nfi\ntouch ran\nFF_ANALYSIS_DIR=a/b; export X",
])
def test_the_settings_file_is_parsed_and_never_run(site, text):
    site.write("etc/opa/opafastfabric.conf", text)
    site.check("-e", *site.fabric())
    site.check("-e", *site.fabric(), FF_ANALYSIS_DIR="c")
    assert (site.folder / "a/b/latest").is_dir() and (site.folder / "c/latest").is_dir()
    assert not (site.folder / "ran").exists()


@pytest.mark.parametrize("text", [
    "\nFF_ANALYSIS_DIR=$(touch ran)",
    "X=`touch ran`\nFF_ANALYSIS_DIR=/$X",
    "if [ -d /a ]; then\nFF_ANALYSIS_DIR=/a\nfi",
    "\n[ -d /a ] && FF_ANALYSIS_DIR=/a",
])
def test_a_setting_that_needs_a_shell_is_refused(site, text):
    site.write("etc/opa/opafastfabric.conf", text)
    assert "opafastfabric.conf:2: FF_ANALYSIS_DIR is not set by a plain assignment" in site.check(
        "-e", *site.fabric(), expect=2).stderr
    site.check("-e", "-d", "elsewhere", *site.fabric())


@pytest.mark.parametrize("text", [
    "RcvErrors 5",
    "\ufeff# limits\r\n\r\nrcverrors\t5 # five\r\n",
    "Our limits\nCounter,Limit,\n,,\n\"RcvErrors\",\"5\",comment\n",
    "sep=;\nThreshold;Equal\nRcvErrors;6;\n",
    "RcvErrors 5 " + "x" * 200,
    "RcvErrors,5.0",
    "PortRcvErrors=5",
    "PortRcvErrors = 5\r\nSymbolErrorCounter=0",
])
def test_thresholds_however_they_were_saved(site, text):
    limits = site.write("limits", text)
    site.check("-e", "-c", limits, *site.fabric("--counter leaf01:1:RcvErrors=5"))
    assert "receive_errors rose by 6" in site.check(
        "-e", "-c", limits, *site.fabric("--counter leaf01:1:RcvErrors=6"), expect=1).stdout


def test_zero_is_off_for_opamon_and_strict_for_ibqueryerrors(site):
    fabric = site.fabric("--counter leaf01:1:LocalLinkIntegrityErrors=1")
    site.check("-e", "-c", site.write("a", "LocalLinkIntegrityErrors 0\nRcvErrors 1"), *fabric)
    site.check("-e", "-c", site.write("b", "LocalLinkIntegrityErrors=0"), *fabric, expect=1)


@pytest.mark.parametrize("text, cause", [
    ("", "limits: the file is empty"),
    ("#SymbolErrorCounter=10\n", "sets no limit"),
    ("RcvErrors 0\n", "every limit is 0"),
    ("RcvErrors 1\nRcvErors 1\n", "limits:2: there is no counter 'RcvErors'"),
    ("SymbolErrors=many\n", "limits:1: there is no counter 'SymbolErrors'"),
    ("Rcv Errors 1\nLinkDowned 1\n", "limits:1: there is no counter 'Rcv'"),
    ("RcvErrors 1.000\n", "not '1.000'"),
    ("RcvErrors 0x10\n", "not '0x10'"),
    ("RcvErrors 1,000\n", "not '1,000'"),
    ("RcvErrors -1\n", "not '-1'"),
    ("RcvErrors\n", "whole number"),
    ("LinkQualityIndicator 6\n", "from 0 to 5"),
    ("Threshold Less\n", "Greater or Equal"),
    ("RcvErrors 1\nRcvErrors 2\n", "already set on line 1"),
    ("RcvErrors 1\nPortXmitWait 2\n", "mixes"),
])
def test_bad_thresholds(site, text, cause):
    limits = site.write("limits", text)
    assert cause in site.check("-e", "-c", limits, *site.fabric(), expect=2).stderr


def test_thresholds_that_miss_this_kind_of_fabric(site):
    assert "this kind of fabric" in site.check(
        "-e", "--demo", "-c", site.write("limits", "FMConfigErrors 1"), expect=2).stderr


def test_the_configurations_thresholds(site):
    site.write("limits", "RcvErrors 5\nLinkDowned 5\n")
    config = site.write("fabwatch.conf", 'thresholds {\n link_downed = 9\n file = "limits"\n}')
    faults = "--counter leaf01:1:RcvErrors=6 --counter leaf01:2:LinkDowned=6"
    assert site.rules("-e", "--config", config, *site.fabric(faults), expect=1) == [
        "counter-threshold"]


@pytest.mark.parametrize("arguments, settings, cause", [
    (["-b", "-e"], {}, "cannot go together"),
    (["-e", "extra"], {}, "unexpected argument"),
    (["-e", "--baseline=no"], {}, "--baseline takes no value"),
    (["-e", "-c", "absent"], {}, "absent: No such file"),
    (["-e", "-T", "absent.%P"], {}, "absent.0:0: No such file"),
    (["-e"], {"FF_TOPOLOGY_FILE": "absent"}, "absent: No such file"),
    (["-e", "-T", "NONE", "-T", "loop"], {}, "cannot go with another"),
    (["-e", "--csv"], {}, "need a cabling plan"),
    (["-e"], {"FF_FABRIC_HEALTH": "-o errors -o verifylinks"}, "need a cabling plan"),
    (["-e", "-t", "absent"], {}, "absent: No such file"),
    (["-e", "-t", "loop"], {}, "include itself"),
    (["-e", "-p", "1:1x"], {}, "'1:1x' is not a port"),
    (["-e", "-d", "loop/below"], {}, "cannot create"),
    (["-e"], {"FF_FABRIC_HEALTH": "-o erors"}, "FF_FABRIC_HEALTH: there is no report 'erors'"),
    (["-e"], {"FF_FABRIC_HEALTH": "-s -C"}, "selects no report"),
    (["-e"], {"FF_FABRIC_HEALTH": "-o errors -F node:a"}, "-F"),
])
def test_bad_usage(site, arguments, settings, cause):
    site.write("loop", "include loop\n")
    assert cause in site.check(*arguments, *site.fabric(), expect=2, **settings).stderr


def test_where_plans_come_from(site):
    for port, faults in (("1:1", []), ("1:2", ["--swap", "leaf01:1=leaf01:2"])):
        opa_snapshot.write(site.etc / f"topology.{port}.xml", *faults)
    arguments = ["-e", "-p", "1:1 1:2 1:3", *site.fabric()]
    report = site.report(*arguments, expect=1)
    assert [fabric.get("plan", {}).get("matched") for fabric in report["fabrics"]] == [10, 8, None]
    assert report["plan"] == {"matched": 18}
    assert "plan" not in site.report(*arguments, "-T", "NONE")
    assert "plan" not in site.report(*arguments, FF_TOPOLOGY_FILE="NONE")
    assert site.report(*arguments, FF_TOPOLOGY_FILE="topology.1:1.xml")["plan"] == {"matched": 30}
    rows = site.check(*arguments, "-T", "topology.1:2.xml", "--csv", expect=1).stdout.splitlines()
    assert [row.split(",")[0].strip('"') for row in rows] == ["action"] + ["move"] * 6


def test_a_plan_needs_neither_counters_nor_a_baseline(site):
    plan = opa_snapshot.write(site.folder / "plan.xml")
    report = site.report("-T", plan, *site.fabric("--no-stats"))
    assert report["plan"]["matched"] == 10
    assert [(finding["rule"], finding["severity"]) for finding in report["findings"]] == [
        ("counters-unreachable", "info"), ("baseline-missing", "info")]


@pytest.mark.parametrize("fault, rule", [
    ("--missing leaf01:4", "cable-missing"),
    ("--missing leaf01:2", "node-missing"),
    ("--move leaf01:2=leaf02:9", "cable-moved"),
    ("--swap leaf01:2=leaf02:1", "cables-swapped"),
])
def test_what_both_plan_and_baseline_see_is_one_finding(site, fault, rule):
    plan = opa_snapshot.write(site.folder / "plan.xml")
    site.check("-b", *site.fabric())
    assert site.rules("-T", plan, *site.fabric(fault), expect=1) == [rule]
    assert "leaf01" in (site.analysis / "latest/fabric.0:0.plan.csv").read_text()


def test_sat11_against_its_real_plans(site, shared):
    plans = [word for name in ("host", "switch")
             for word in ("-T", shared / f"fabrics/sat11-switch-to-{name}.ndt")]
    report = site.report("-e", "--from", shared / "fabrics/sat11-cs8500.txt", *plans, expect=1)
    counts = {"planned": 5418, "matched": 5414, "mismatched": 4, "unplanned": 109,
              "uncovered": 3200}
    assert counts.items() <= report["plan"].items()


def test_diff_between_formats_compares_what_both_know(site):
    nodes = dumps.random_fabric(3)
    files = [site.write(write.__name__, dumps.text_of(write, nodes))
             for write in (dumps.ibnetdiscover, dumps.subnet_lst, dumps.port_report)]
    files.append(site.write("json", fabwatch("sweep", "--from", files[0]).stdout))
    for old in files:
        for new in files:
            assert fabwatch_json("diff", old, new)["findings"] == []
    assert "No such file" in fabwatch("diff", files[0], "absent", expect=2).stderr
