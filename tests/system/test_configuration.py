"""The configuration file, its reloading, and the daemon's start and stop."""
import re
import signal
import socket
import subprocess

import pytest

from fabwatchd import Daemon
from harness import fabwatch, run
from places import BUILD, ROOT, fake_host, wait_for


def check(tmp_path, text, expect=0):
    (tmp_path / "conf").write_bytes(text.encode())
    return run("fabwatchd", "--check-config", "--config", tmp_path / "conf", expect=expect).stderr


def test_shipped_file_is_valid_as_it_is_and_uncommented(tmp_path):
    text = (ROOT / "config/fabwatch.conf").read_text()
    check(tmp_path, text)
    names_a_file = r'(?!.*(_file|_map|smdb|file|plans|tls_certificate|tls_key) = )'
    check(tmp_path, re.sub(rf"(?m)^(\s*)#{names_a_file}(?=\w+ = )", r"\1", text))


@pytest.mark.parametrize("text, line, cause", [
    ("# one\n# two\n\nintervl = 5\n", 4, "no such option 'intervl'"),
    ("// one\n/* two\nthree */ mad {\n  smp_window = 0\n}\n", 4, "from 1 to 64, not '0'"),
    ('rule {\n name = "co?nter-threshol\\xfd" }', 2, "name is not valid UTF-8"),
    ('\nexclude = {"a", "*caf\\xe9*", "b"}', 2, "exclude is not valid UTF-8"),
    ("interval = soon", 1, "number of seconds"),
    ("interval = nan", 1, "number of seconds"),
    ("interval = 5\nport = 1.5\n", 2, "whole number"),
    ("interval = 5 # a \" quote\ninterval = 6\n", 2, "already set on line 1"),
    ('listen = "8315"', 1, "an address and a port"),
    ("thresholds {\n transmit_wait = 5\n}", 2, "no such option"),
    ("thresholds { symbol_error = -1 }", 1, "or off"),
    ('\nadapter = "mlx5_0\n', 2, "ends too soon"),
    ("mad {\n retries = 1\n", 2, "ends too soon"),
])
def test_errors_name_file_line_and_cause(tmp_path, text, line, cause):
    message = check(tmp_path, text, expect=2)
    assert f"{tmp_path / 'conf'}:{line}: " in message and cause in message


def test_as_windows_saves_it(tmp_path):
    (tmp_path / "names").write_bytes(b'\xef\xbb\xbf0x0200FAB000000010 "Rack #1"\r\n')
    (tmp_path / "conf").write_bytes(b'\xef\xbb\xbf# mine\r\n\r\nNode_Name_Map = "names"\r\n')
    listing = fabwatch("ports", "--demo", "--config", tmp_path / "conf", "rack #1").stdout
    assert listing.startswith("Rack #1: switch 0x0200fab000000010")


def test_key_is_never_quoted(tmp_path):
    (tmp_path / "key").write_text("0xsecret\n")
    message = check(tmp_path, 'mad { m_key_file = "key" }', expect=2)
    assert "key:1: expected an M_Key" in message and "secret" not in message


def test_reload_is_a_transaction(tmp_path):
    conf, names = tmp_path / "conf", tmp_path / "names"
    conf.write_text("interval = 0.1\n")
    names.write_text('0x0200fab000000010 "renamed"\n')
    with Daemon(tmp_path, "--demo", "--config", conf) as daemon:
        def reload(text, logged):
            conf.write_text(text)
            daemon.process.send_signal(signal.SIGHUP)
            daemon.wait_for_log(logged)
            daemon.wait_for_sweeps(2)
            return (daemon.get("nodes/0x0200fab000000010")["name"],
                    daemon.metrics("summary")["fabwatch_config_reload_failed"])

        good = 'interval = 0.1\nnode_name_map = "names"\n'
        assert reload(good + "oops = 1\n", r"conf:3: no such option") == ("core0-0", 1)
        assert reload(good + "port = 2\n", "port needs a restart") == ("core0-0", 1)
        assert reload(good, "reloaded") == ("renamed", 0)


def test_several_fabrics_are_kept_apart(tmp_path):
    (tmp_path / "conf").write_text('name = compute\nadapter = mlx5_0\nfabrics = {"storage.conf"}')
    (tmp_path / "storage.conf").write_text(
        'name = storage\nadapter = mlx5_1\nrule { name = link-slow severity = off }')
    with Daemon(tmp_path, "--demo", "--config", tmp_path / "conf") as daemon:
        def counts(query):
            return [len(daemon.items(f"{query}fabric={name}")) for name in ("compute", "storage")]

        daemon.wait_until_seeing()
        assert counts("alerts?rule=link-slow&") == [1, 0]
        fabwatch("mark", "mine", "--set", "--fabric", "storage", "--url", daemon.url)
        assert counts("marks?") == [0, 1]
        assert "compute" in fabwatch("status", "--url", daemon.url, expect=2).stderr
        assert (tmp_path / "fabwatch-storage.db").exists()


def test_taken_address(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        message = run("fabwatchd", "--demo", "--listen", address, expect=2).stderr
    assert f"cannot listen on {address}" in message and "--listen" in message


def test_simulated_and_real_data_are_never_mixed(tmp_path):
    with Daemon(tmp_path, "--demo") as daemon:
        daemon.wait_until_ready()
    assert "holds simulated data" in run("fabwatchd", "--db", daemon.database, "--listen",
                                         "127.0.0.1:0", expect=2).stderr


def test_demo_ignores_the_system_and_leaves_nothing(tmp_path):
    env = fake_host() | {"TMPDIR": str(tmp_path), "FABWATCH_CONFIG": "/nonexistent"}
    with subprocess.Popen([BUILD / "fabwatchd", "--demo", "--listen", "127.0.0.1:0"], env=env,
                          stderr=subprocess.PIPE, text=True) as demo:
        assert any("listening" in line for line in demo.stderr)
        wait_for(lambda: list(tmp_path.glob("*/fabwatch.db")), "the temporary database")
        demo.terminate()
        demo.stderr.read()
    assert demo.returncode == 0 and not list(tmp_path.iterdir())
