"""Our verdicts beside those of the real opafabricanalysis, on the same snapshots."""
import subprocess

import pytest

import opa_snapshot
import opa_tools
from harness import above_info, fabwatch, fabwatch_json
from places import fake_host

pytestmark = pytest.mark.skipif(not opa_tools.are_unpacked(),
                                reason="opa-fastfabric is not unpacked; ./run test does that")


def theirs(fabric, *arguments, **settings):
    result = subprocess.run([opa_tools.ANALYSIS, *map(str, arguments)], capture_output=True,
                            text=True, env=opa_tools.environment(fabric) | settings)
    assert "Error:" not in result.stderr
    return result.returncode


def ours(fabric, *arguments, expect, **settings):
    env = fake_host() | {"CONFIG_DIR": str(opa_tools.CONFIG_DIR)} | settings
    report = fabwatch_json("check", "--from", fabric, *arguments, expect=expect, env=env)
    return above_info(report["findings"])


@pytest.fixture(scope="module")
def baselined(tmp_path_factory):
    """The real tool's directory, which both then use, and the fabric that it recorded."""
    folder = tmp_path_factory.mktemp("opa")
    healthy = opa_snapshot.write(folder / "healthy.xml", "--service", "node0003=SRP.T10:a")
    assert theirs(healthy, "-b", "-d", folder) == 0
    return folder, healthy


# The fault; the rules of the whole check; whether it is a fault of health; who is named first.
FAULTS = [
    ("--missing leaf01:4", ["cable-missing"], False, "leaf01"),
    ("--missing leaf01:2", ["node-missing"], False, "node0002 hfi1_0"),
    ("--move leaf01:2=leaf01:9", ["cable-moved"], False, "node0002 hfi1_0"),
    ("--move leaf01:2=leaf02:9", ["cable-moved"], False, "node0002 hfi1_0"),
    ("--move leaf01:4=leaf01:9", ["cable-moved"], False, "spine01"),
    ("--swap leaf01:2=leaf02:1", ["cables-swapped"], False, "node0002 hfi1_0"),
    ("--swap leaf01:4=leaf01:5", ["cables-swapped"], False, "spine01"),
    ("--slow leaf01:2", ["link-slow"], True, "leaf01"),
    ("--halfspeed leaf02:4", ["link-slow"], True, "leaf02"),
    ("--downgrade leaf02:2", ["link-slow"], True, "leaf02"),
    ("--misconfig leaf01:2", ["link-rate-changed", "setting-changed"], False, "leaf01"),
    ("--misconn leaf01:2", ["link-rate-changed", "setting-changed", "setting-changed"], False,
     "leaf01"),
    ("--counter node0005:1:RcvErrors=2", ["counter-threshold"], True, "node0005 hfi1_0"),
    ("--counter node0005:1:RcvErrors=1", [], False, None),
    ("--counter spine01:1:LinkDowned=4", ["counter-threshold"], True, "spine01"),
    ("--counter spine01:1:LinkQualityIndicator=3", ["counter-threshold"], True, "spine01"),
    ("--counter spine01:1:LinkQualityIndicator=4", [], False, None),
    ("--counter leaf01:1:LocalLinkIntegrityErrors=9999", [], False, None),
    ("--rename node0002=login", ["node-renamed"], False, "login"),
    ("--replace node0002", ["node-replaced"], False, "node0002 hfi1_0"),
    ("--replace leaf02", ["node-replaced"], False, "leaf02"),
    ("--setting node0002:1:LMC=1", ["setting-changed"], False, "node0002 hfi1_0"),
    ("--setting leaf01:2:MTUSupported=8192", ["setting-changed"], False, "leaf01"),
    ("--setting leaf01:2:VLsActive_Int=4", ["setting-changed"], False, "leaf01"),
    ("--setting leaf01:2:P_KeyEnforcementInbound_Int=1", ["setting-changed"], False, "leaf01"),
    ("--setting node0002:1:CapabilityMask=0x400000", ["setting-changed"], False, "node0002 hfi1_0"),
    ("--service node0003=SRP.T10:b", ["setting-changed"], False, "node0003 hfi1_0"),
    ("--time 1800000000", [], False, None),
]


def test_every_kind_of_fault_is_planted():
    assert {f"--{kind}" for kind in opa_snapshot.FAULTS} <= {row[0].split()[0] for row in FAULTS}


@pytest.mark.parametrize("fault, rules, is_unhealthy, name", FAULTS, ids=[row[0] for row in FAULTS])
def test_verdicts_agree(baselined, tmp_path, fault, rules, is_unhealthy, name):
    folder, _ = baselined
    fabric = opa_snapshot.write(tmp_path / "now.xml", "--service", "node0003=SRP.T10:a",
                                *fault.split())
    verdict = theirs(fabric, "-d", folder)
    assert verdict == bool(rules)
    findings = ours(fabric, "-d", folder, expect=verdict)
    assert [finding["rule"] for finding in findings] == rules
    assert not rules or findings[0]["subjects"][0]["name"] == name

    assert theirs(fabric, "-e", "-d", tmp_path) == is_unhealthy
    ours(fabric, "-e", "-d", tmp_path, expect=int(is_unhealthy))


@pytest.mark.parametrize("fault, report, rule", [
    ("--misconfig", "misconfiglinks", "link-limited"),
    ("--misconfig", "slowconfiglinks", "link-limited"),
    ("--misconfig", "misconnlinks", None),
    ("--misconn", "misconnlinks", "link-mismatched"),
    ("--misconn", "slowconnlinks", "link-mismatched"),
    ("--misconn", "slowconfiglinks", None),
    ("--slow", "errors", None),
])
def test_selected_reports_agree(tmp_path, fault, report, rule):
    fabric = opa_snapshot.write(tmp_path / "now.xml", fault, "leaf01:2")
    verdict = theirs(fabric, "-e", "-d", tmp_path, FF_FABRIC_HEALTH=f"-o {report}")
    findings = ours(fabric, "-e", "-d", tmp_path, expect=verdict, FF_FABRIC_HEALTH=f"-o {report}")
    assert [finding["rule"] for finding in findings] == ([rule] if rule else [])


@pytest.mark.parametrize("comparison", ["Greater", "Equal"])
@pytest.mark.parametrize("limit, faults", [
    ("XmitDiscards 5", [f"--counter leaf01:1:XmitDiscards={n}" for n in (4, 5, 6)]),
    ("XmitWait 5", [f"--counter leaf01:1:XmitWait={n}" for n in (4, 5, 6)]),
    ("XmitData 2000", [f"--counter leaf01:1:XmitData={flits}"
                       for flits in (249999999, 250000000, 250000001, 250125000)]),
    ("LinkQualityIndicator 3", [f"--counter leaf01:1:LinkQualityIndicator={n}" for n in (2, 3)]),
    ("NumLanesDown 1", ["--downgrade leaf01:1"]),
])
def test_thresholds_agree_at_their_edges(tmp_path, comparison, limit, faults):
    (tmp_path / "limits").write_text(f"Threshold {comparison}\n{limit}\n")
    arguments = ["-e", "-d", tmp_path, "-c", tmp_path / "limits"]
    for fault in faults:
        fabric = opa_snapshot.write(tmp_path / "now.xml", *fault.split())
        verdict = theirs(fabric, *arguments, FF_FABRIC_HEALTH="-o errors")
        ours(fabric, *arguments, expect=verdict, FF_FABRIC_HEALTH="-o errors")


def test_built_in_limits_are_the_shipped_ones(tmp_path):
    faults = [word for name in opa_snapshot.COUNTERS[:-1]
              for port, value in enumerate((1, 2, 4, 11))
              for word in ("--counter", f"leaf01:{port + 1}:{name}={value}")]
    fabric = opa_snapshot.write(tmp_path / "now.xml", *faults)
    assert (ours(fabric, "-e", "-d", tmp_path, expect=1) ==
            ours(fabric, "-e", "-d", tmp_path, expect=1, CONFIG_DIR=str(tmp_path)))


def test_the_same_files_are_written(tmp_path):
    healthy = opa_snapshot.write(tmp_path / "healthy.xml")
    faulty = opa_snapshot.write(tmp_path / "faulty.xml", "--missing", "leaf01:2",
                                "--slow", "leaf02:1")
    theirs(healthy, "-b", "-d", tmp_path / "theirs")
    theirs(faulty, "-s", "-d", tmp_path / "theirs", FF_CURTIME="then")
    ours(healthy, "-b", "-d", tmp_path / "ours", expect=0)
    ours(faulty, "-s", "-d", tmp_path / "ours", expect=1, FF_CURTIME="then")

    def files(name):
        return {str(path.relative_to(tmp_path / name)).replace(".xml", ".json")
                for path in (tmp_path / name).glob("*/*") if ".rebase" not in path.name}

    assert files("ours") == files("theirs")


def test_our_baseline_takes_the_place_of_theirs(tmp_path):
    old = opa_snapshot.write(tmp_path / "old.xml")
    new = opa_snapshot.write(tmp_path / "new.xml", "--replace", "node0002")
    theirs(old, "-b", "-d", tmp_path)
    ours(new, "-b", "-d", tmp_path, expect=0)
    ours(new, "-d", tmp_path, expect=0)
    fabwatch("diff", tmp_path / "baseline.previous/fabric.0:0.snapshot.xml", old)


@pytest.mark.parametrize("fault, arguments, expect", [
    ("--missing leaf01:4", "-e -T {healthy}.plan", 1),
    ("", "-e -T {healthy}.absent", 2),
    ("", "-e -c {healthy}.off", 2),
    ("--no-stats", "-e", 1),
    ("--slow leaf01:2", "-b", 1),
    ("--counter leaf01:0:RcvErrors=50", "-e", 1),
])
def test_where_the_real_tool_wrongly_says_ok(baselined, tmp_path, fault, arguments, expect):
    _, healthy = baselined
    with open(f"{healthy}.plan", "w") as plan:
        subprocess.run([opa_tools.REPORT, "-X", healthy, "-o", "topology"], stdout=plan, check=True,
                       env=opa_tools.environment(healthy), stderr=subprocess.DEVNULL)
    healthy.with_name(f"{healthy.name}.off").write_text("RcvErrors 0\n")
    fabric = opa_snapshot.write(tmp_path / "now.xml", *fault.split())
    words = [word.format(healthy=healthy) for word in arguments.split()] + ["-d", tmp_path]
    health = {"FF_FABRIC_HEALTH": "-o errors -o slowlinks" + " -o verifylinks" * ("-T" in words)}
    assert theirs(fabric, *words, **health) == 0
    fabwatch("check", "--from", fabric, *words, expect=expect, env=fake_host() | health)
