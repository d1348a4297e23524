"""Live Omni-Path fabrics: the real libopamgt, against the mock Fabric Executive."""
import json
import random
import ssl
import subprocess

import pytest

import opa_mock_fe as mock
import opa_snapshot
import opa_tools
from certificates import write_certificate
from fabwatchd import Daemon
from harness import above_info, fabwatch, fabwatch_json, run
from opa_mock_fe import MockFe
from places import fake_host, wait_for

pytestmark = pytest.mark.skipif(not opa_tools.can_read_live(), reason="built without libopamgt")

HOST_1 = "0x0011750101000001"
# Each port has its own count, so that one's reply cannot pass for another's.
DISTINCT = [f"--counter={name}:{number}:XmitPkts={1000 + 7 * count}"
            for count, (name, number) in enumerate(
                opa_snapshot.Fabric(opa_snapshot.parse_options([])).peers)]


@pytest.fixture
def fe():
    with MockFe(*DISTINCT) as server:
        yield server


def configured(folder, **settings):
    path = folder / "fabwatch.conf"
    path.write_text("".join(f'{name} = "{value}"\n' for name, value in settings.items()))
    return "--config", path


def plain(fe):
    return "--opa-fe", fe.address, "--opa-no-tls"


@pytest.fixture
def impatient(fe, tmp_path):
    return configured(tmp_path, opa_fe=fe.address, opa_tls="off", opa_timeout=0.5)


def watching(folder, *arguments, **options):
    daemon = Daemon(folder, "--interval", 0.1, *arguments, **options)
    daemon.wait_until_seeing()
    return daemon


def fabric_in(sweep):
    """Without I/O units, which a manager does not know of."""
    nodes = [{name: value for name, value in node.items() if name != "io_unit"}
             for node in sweep["nodes"]]
    return nodes, sweep["links"], sweep["ports"], sweep["managers"]


def from_file(folder, *arguments):
    return fabric_in(fabwatch_json("sweep", "--from", opa_snapshot.write(folder / "fabric.xml",
                                                                         *arguments)))


def alerts(daemon, rule):
    return daemon.items(f"alerts?rule={rule}")


def wait_for_blindness(daemon, cause):
    def is_blind():
        return any(cause in alert["message"] for alert in alerts(daemon, "monitor-blind"))

    wait_for(is_blind, cause)


def counter(daemon, guid, port, name):
    return daemon.get(f"ports/{guid}/{port}")["counters"][name]


# ---- What is read ----

def random_fabric(seed):
    rng = random.Random(seed)
    shape = [f"--leaves={rng.randint(2, 4)}", f"--hosts={rng.randint(3, 6)}", "--uplinks=2"]
    hosts = [f"node{number:04}:1" for number in rng.sample(range(2, 7), 5)]
    kinds = ["slow", "halfspeed", "downgrade", "misconn", "missing"]
    faults = [f"--{fault}={port}" for fault, port in zip(kinds, hosts)]
    limits = dict(LinkErrorRecovery=2**32, LinkDowned=2**32, UncorrectableErrors=256,
                  LinkQualityIndicator=6)
    counts = [f"--counter={port}:{name}={rng.randrange(limits.get(name, 2**60))}"
              for port in ("leaf01:0", "spine02:1", hosts[0]) for name in opa_snapshot.COUNTERS]
    settings = dict(LMC=rng.randrange(8), PortErrorAction=rng.getrandbits(32),
                    CapabilityMask=rng.getrandbits(32), CapabilityMask3=rng.getrandbits(16),
                    MTUSupported=rng.choice([4096, 8192]), VLsActive_Int=rng.randint(1, 7),
                    P_KeyEnforcementInbound_Int=seed % 2, P_KeyEnforcementOutbound_Int=1 - seed % 2)
    unknown_speed = [f"--setting={port}:LinkSpeedActive_Int={rng.choice([0x40, 0x80])}"
                     for port in ("node0001:1", "leaf01:1")]
    return (shape + faults + counts + unknown_speed + ["--rename=leaf02=" + "é<" * 21 + "x"]
            + [f"--setting={hosts[1]}:{name}={value}" for name, value in settings.items()])


@pytest.mark.parametrize("seed", range(4))
def test_a_sweep_equals_the_snapshot_file(tmp_path, seed):
    arguments = random_fabric(seed)
    with MockFe(*arguments) as fe:
        output = fabwatch("sweep", "--json", *plain(fe)).stdout
    assert fabric_in(json.loads(output)) == from_file(tmp_path, *arguments)
    assert f"{mock.SECRET_KEY:x}" not in output and str(mock.SECRET_KEY) not in output


@pytest.mark.skipif(not opa_tools.SA_QUERY.exists(), reason="Omni-Path's tools are not unpacked")
def test_the_vendors_tools_decode_the_mock():
    with MockFe("--downgrade=node0002:1", "--counter=node0002:1:RcvErrors=77") as fe:
        def query(tool, *arguments):
            text = subprocess.run(
                [tool, "-b", "127.0.0.1", "-p", str(fe.port), "-T", opa_tools.NO_TLS, *arguments],
                env=fake_host(), text=True, capture_output=True, check=True).stdout
            return " ".join(text.split())

        assert "node0002 hfi1_0" in query(opa_tools.SA_QUERY, "-o", "node")
        assert "ActTx: 4 Rx: 3" in query(opa_tools.SA_QUERY, "-o", "portinfo")
        assert query(opa_tools.SA_QUERY, "-o", "link").count("->") == 2 * 20
        assert "Master" in query(opa_tools.SA_QUERY, "-o", "sminfo")
        assert "Capability: 0x08: E0" in query(opa_tools.SA_QUERY, "-o", "swinfo")
        assert "Rcv Errors 77" in query(opa_tools.PA_QUERY, "-o", "portCounters", "-l2", "-P1")
        assert "Interval: 10" in query(opa_tools.PA_QUERY, "-o", "imageInfo")


@pytest.mark.parametrize("refusals, image", [
    ({}, 1 | mock.FROZEN),
    ({mock.FREEZE: mock.BUSY}, 1),
])
def test_counters_are_of_one_image_and_never_cleared(fe, tmp_path, refusals, image):
    fe.refusals = refusals
    fe.plan(mock.COUNTERS, 2, lambda connection, reply: (fe.show(), connection.sendall(reply)))
    assert fabric_in(fabwatch_json("sweep", *plain(fe))) == from_file(tmp_path, *DISTINCT)
    assert fe.counter_queries == {(0, image)} and fe.frozen == 0
    assert set(fe.asked) <= {*fe.tables, mock.CLASS_PORT_INFO, mock.COUNTERS, mock.FREEZE,
                             mock.RELEASE, mock.IMAGE_INFO}


def test_a_manager_without_images_is_still_read(fe, tmp_path):
    fe.refusals = dict.fromkeys([mock.FREEZE, mock.IMAGE_INFO, mock.SWITCHES], mock.UNSUPPORTED)
    assert fabwatch_json("sweep", *plain(fe))["ports"] == from_file(tmp_path, *DISTINCT)[2]


def test_a_change_between_tables_is_read_again(fe, tmp_path):
    fe.show("--missing=node0002:1")
    fe.plan(mock.NODES, 1, lambda connection, reply: (fe.show(), connection.sendall(reply)))
    assert fabric_in(fabwatch_json("sweep", *plain(fe))) == from_file(tmp_path)


def test_a_port_that_the_manager_could_not_read_is_unknown(fe):
    del fe.images[1].counters[2, 1]
    finding, = above_info(fabwatch_json("doctor", *plain(fe), expect=1)["findings"])
    assert finding["rule"] == "counters-unreachable" and "node0002" in finding["message"]


def test_commands_say_what_does_not_apply(fe):
    assert "not checked on Omni-Path" in fabwatch("sm", *plain(fe)).stdout
    assert "routes and P_Keys are not read" in fabwatch("doctor", *plain(fe)).stdout
    for command in ["routes"], ["trace", "node0001", "node0004"]:
        assert "only be followed on InfiniBand" in fabwatch(*command, *plain(fe), expect=2).stderr


# ---- A manager that misbehaves ----

@pytest.mark.parametrize("attribute, nth, mishap", [
    (mock.COUNTERS, 3, mock.late), (mock.COUNTERS, 3, mock.doubled), (mock.PORTS, 1, mock.late),
    (mock.COUNTERS, 3, mock.hang_up), (mock.PORTS, 1, mock.doubled),
])
def test_one_bad_reply_costs_a_connection_and_no_number(fe, impatient, tmp_path, attribute, nth,
                                                        mishap):
    fe.plan(attribute, nth, mishap)
    assert fabric_in(fabwatch_json("sweep", *impatient)) == from_file(tmp_path, *DISTINCT)
    assert fe.connections > 1 and fe.frozen == 0


@pytest.mark.parametrize("trouble, cause", [
    (lambda fe: fe.stop(), "cannot connect: Connection refused"),
    (lambda fe: setattr(fe, "mishap_for_all", mock.late), "did not answer within 0.5 s"),
    (lambda fe: setattr(fe, "mishap_for_all", mock.hang_up), "closed the connection"),
    (lambda fe: fe.plan(mock.COUNTERS, 3, mock.cut_short), "hung"),
    (lambda fe: [fe.plan(mock.COUNTERS, nth, mock.doubled) for nth in range(1, 30)],
     "do not match"),
    (lambda fe: fe.refusals.update({mock.NODES: mock.BUSY}), "refuses queries"),
    (lambda fe: fe.tables.update({mock.NODES: []}), "lists no fabric"),
    (lambda fe: fe.tables[mock.NODES].append(bytes(116)), "impossible"),
    (lambda fe: fe.images.clear(), "has no counters"),
    (lambda fe: fe.images[1].counters.clear(), "counters of no port"),
    (lambda fe: fe.plan(mock.COUNTERS, 3, lambda connection, reply: (
        fe.images.clear(), connection.sendall(reply))), "may be restarting"),
])
def test_failures_name_their_cause(fe, impatient, trouble, cause):
    trouble(fe)
    result = fabwatch("sweep", *impatient, expect=2)
    assert cause in result.stderr and f"127.0.0.1 port {fe.port}" in result.stderr
    assert not result.stdout


# ---- TLS ----

@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_tls_is_verified_both_ways(fe, tmp_path, version):
    server, server_key = write_certificate(tmp_path, "fm.example.org")
    client, client_key = write_certificate(tmp_path, "monitor.example.org")
    fe.tls = mock.server_tls(server, server_key, client, version)
    right = dict(opa_fe=fe.address, opa_ca_file=server, opa_server_name="fm.example.org",
                 opa_certificate=client, opa_key=client_key)
    for change, cause in [(dict(opa_ca_file=client), "fails against opa_ca_file"),
                          (dict(opa_server_name=""), "is not for '127.0.0.1'"),
                          (dict(opa_certificate="", opa_key=""), "opa_certificate"),
                          (dict(opa_key=server_key), "cannot use opa_certificate"),
                          (dict(opa_ca_file="absent"), "absent: No such file"),
                          (dict(opa_tls="off"), "want TLS")]:
        assert cause in fabwatch("sweep", *configured(tmp_path, **right | change), expect=2).stderr
    assert not fe.asked
    assert fabric_in(fabwatch_json("sweep", *configured(tmp_path, **right))) == \
        from_file(tmp_path, *DISTINCT)


def test_tls_never_falls_back(fe, tmp_path):
    settings = configured(tmp_path, opa_ca_file=write_certificate(tmp_path, "127.0.0.1")[0])
    assert "--opa-no-tls" in fabwatch("sweep", "--opa-fe", fe.address, *settings, expect=2).stderr
    assert fe.connections and not fe.asked


# ---- The choice of source ----

def host_with(folder, fe, adapters):
    (folder / "adapters").write_text(adapters)
    return fake_host(folder / "adapters") | dict(FAKE_OPA_PORT=str(fe.port), CONFIG_DIR=str(folder))


@pytest.mark.parametrize("adapters, arguments, code, said", [
    ("hfi1_0 active\nmlx5_0 ethernet", [], 0, "hfi1_0 port 1 shows 4 switches"),
    ("hfi1_0 active\nmlx5_0 active", ["-C", "hfi1_0", "-P", 1], 0, "hfi1_0 port 1 shows 4"),
    ("hfi1_0 active\nmlx5_0 down", [], 1, "hfi1_0 port 1 is Omni-Path; choose it with -C"),
    ("hfi1_0 down", [], 1, "no usable Omni-Path port"),
    ("hfi1_0 init", [], 1, "is not active"),
    ("hfi1_0 limited", [], 1, "not a full member"),
    ("hfi1_1 active", [], 1, "hfi1_1 port 1: cannot open it"),
])
def test_in_band(fe, tmp_path, adapters, arguments, code, said):
    assert said in fabwatch("doctor", *arguments, env=host_with(tmp_path, fe, adapters),
                            expect=code).stdout


def test_check_gives_each_port_its_source_and_limits(fe, tmp_path):
    fe.show("--counter=node0002:1:RcvErrors=2", "--counter=node0003:1:LocalLinkIntegrityErrors=99")
    report = fabwatch_json("check", "-b", "-d", tmp_path / "analysis", "-p", "1:1 2:1", expect=1,
                           env=host_with(tmp_path, fe, "hfi1_0 active\nmlx5_0 active"))
    omni_path, infiniband = ([finding["message"] for finding in above_info(fabric["findings"])]
                             for fabric in report["fabrics"])
    assert len(omni_path) == 1 and "node0002" in omni_path[0] and not infiniband
    assert "hfi1_0" not in (tmp_path / "analysis/baseline/fabric.2:1.links").read_text()


def test_the_command_line_overrides_the_files_source(fe, tmp_path):
    env = host_with(tmp_path, fe, "mlx5_0 active")
    assert "mlx5_0 port 1 shows" in fabwatch(
        "doctor", "-C", "mlx5_0", *configured(tmp_path, opa_fe=fe.address), env=env).stdout
    assert "Fabric Executive" in fabwatch(
        "doctor", *plain(fe), *configured(tmp_path, adapter="mlx5_0"), env=env).stdout


def test_contradictions_are_refused(fe, tmp_path):
    for arguments, cause in [
        (("--opa-fe", fe.address, "-C", "hfi1_0"), "cannot go with --opa-fe"),
        (("--opa-fe", fe.address, "--demo"), "cannot go with --demo"),
        (("--opa-no-tls",), "needs --opa-fe"),
        (("--opa-fe", fe.address, "--opa-no-tls=false"), "--opa-no-tls takes no value"),
        (("--opa-fe", "127.0.0.1:99999"), "must be a host and a port"),
        (("--opa-fe", f"tcp://{fe.address}"), "must be a host and a port"),
        (configured(tmp_path, opa_fe=fe.address, adapter="hfi1_0"), "opa_fe cannot go with"),
    ]:
        assert cause in fabwatch("sweep", *arguments, expect=2).stderr
        assert cause in run("fabwatchd", "--check-config", *arguments, expect=2).stderr


# ---- The daemon ----

def test_faults_become_alerts(fe, tmp_path):
    fe.show()
    with watching(tmp_path, *plain(fe), *configured(tmp_path, reboot_grace=0)) as daemon:
        assert not daemon.items("alerts")
        fe.show("--missing=leaf02:4", "--downgrade=node0002:1", "--counter=node0003:1:RcvErrors=2",
                "--counter=node0004:1:LinkQualityIndicator=2",
                "--counter=node0005:1:LocalLinkIntegrityErrors=5000")
        wait_for(lambda: len(alerts(daemon, "counter-threshold")) >= 2
                 and alerts(daemon, "link-down") and alerts(daemon, "link-slow"), "the alerts")
        text = " ".join(alert["message"] for alert in daemon.items("alerts"))
        for fault in "receive_errors rose by 2", "link_quality is 2", "node0002", "spine01":
            assert fault in text
        assert "node0005" not in text
        families = {series.split("_")[0] for series in daemon.metrics()}
        assert "omnipath" in families and "infiniband" not in families


def test_rates_follow_the_managers_clock(fe, tmp_path):
    def advance_then_hang(connection, reply):
        fe.show(f"--counter=node0001:1:XmitData={125_000_000 + 10**10}", with_image=False)
        fe.make_image(seconds_later=11)
        fe.plan(mock.FREEZE, 2, mock.silent)
        connection.sendall(reply)

    fe.show()
    fe.plan(mock.RELEASE, 3, advance_then_hang)
    with watching(tmp_path, *plain(fe), *configured(tmp_path, opa_timeout="10m")) as daemon:
        wait_for(lambda: daemon.get("summary")["sweeps"] == 4, "the new image")
        port = daemon.get(f"ports/{HOST_1}/1")
    assert port["counters"]["transmit_data_bytes"]["total"] == str(10**9 + 8 * 10**10)
    assert port["transmit"]["bytes_per_second"] == 8 * 10**9


def test_a_restart_is_blindness_and_then_recovery(fe, impatient, tmp_path):
    fe.show("--counter=node0001:1:RcvErrors=50")
    fe.stop()
    with Daemon(tmp_path, "--interval", 0.1, *impatient) as daemon:
        wait_for_blindness(daemon, "Connection refused")
        fe.start()
        daemon.wait_until_ready()
        fe.stop()
        wait_for_blindness(daemon, "Connection refused")
        assert counter(daemon, HOST_1, 1, "receive_errors")["state"] == "unreachable"
        fe.images.clear()
        fe.start()
        wait_for_blindness(daemon, "has no counters")
        fe.make_image()
        daemon.wait_until_ready()
        wait_for(lambda: not alerts(daemon, "monitor-blind"), "recovery")
        assert counter(daemon, HOST_1, 1, "receive_errors")["total"] == "50"
        assert not daemon.items("alerts")
    refusal = run("fabwatchd", "--listen", "127.0.0.1:0", "--db", daemon.database, "-C", "mlx5_0",
                  expect=2)
    assert "holds an Omni-Path fabric" in refusal.stderr


def test_an_old_image_does_not_speak_for_a_new_port(fe, tmp_path):
    fe.show("--missing=node0002:1", "--counter=node0003:1:RcvErrors=900")
    with watching(tmp_path, *plain(fe)) as daemon:
        fe.show("--replace=node0003", with_image=False)
        daemon.wait_for_sweeps(3)
        assert not alerts(daemon, "counters-unreachable")
        replacement = "0x0011750101800003"
        assert not daemon.get(f"ports/{replacement}/1")["counters"]
        for _ in range(2):
            fe.make_image()
            daemon.wait_for_sweeps(2)
        assert counter(daemon, replacement, 1, "receive_errors")["total"] == "0"


def test_a_stalled_performance_manager_is_blindness(fe, tmp_path):
    fe.interval = 1
    with watching(tmp_path, "--interval", 0.5, *plain(fe)) as daemon:
        wait_for_blindness(daemon, "has stalled")
        fe.make_image()
        daemon.wait_until_ready()


def test_a_hung_manager_holds_up_neither_another_fabric_nor_a_stop(fe, tmp_path):
    (tmp_path / "opa.conf").write_text(
        f'name = "opa"\nopa_fe = "{fe.address}"\nopa_tls = off\nopa_timeout = 10m\n')
    (tmp_path / "main.conf").write_text('name = "ib"\nadapter = "mlx5_0"\nfabrics = {"opa.conf"}\n')
    with watching(tmp_path, "--config", tmp_path / "main.conf",
                  env=host_with(tmp_path, fe, "mlx5_0 active")) as daemon:
        wait_for(lambda: daemon.get("summary?fabric=opa")["sweeps"], "a sweep")
        assert {"omnipath", "infiniband"} <= {series.split("_")[0] for series in daemon.metrics()}
        fe.plan(mock.COUNTERS, 5, mock.cut_short)
        wait_for(lambda: not fe.mishaps, "the manager to hang")
        stuck_at = daemon.get("summary?fabric=opa")["sweeps"]
        target = daemon.get("summary?fabric=ib")["sweeps"] + 3
        wait_for(lambda: daemon.get("summary?fabric=ib")["sweeps"] >= target, "the other fabric")
        assert daemon.get("summary?fabric=opa")["sweeps"] == stuck_at
    wait_for(lambda: not fe.sockets, "the reader to end")
