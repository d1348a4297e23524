"""What 'meson install' leaves outside the checkout: programs, units, manuals and completion."""
import functools
import json
import os
import re
import shutil
import signal
import subprocess

import pytest

import opa_tools
from certificates import write_certificate
from fabwatchd import Daemon
from harness import fabwatch
from ibsim import handle
from opa_mock_fe import MockFe, server_tls
from places import BUILD, ROOT, fake_host, wait_for, write_fat_tree
from receivers import Receiver

SERVICES = ["fabwatchd.service", "fabwatch-check.service"]
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


def output(*command, **options):
    result = subprocess.run(command, text=True, capture_output=True, **options)
    assert result.returncode == 0, result.stderr + result.stdout
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)
    prefix = next(root.glob("**/bin/fabwatchd")).parents[1]
    for unit in prefix.glob("lib/systemd/system/*.service"):
        unit.write_text(re.sub(r"=\S*/bin/fabwatch", f"={prefix}/bin/fabwatch", unit.read_text()))
    return prefix


@pytest.fixture
def topology(tmp_path):
    return write_fat_tree(tmp_path / "topology", 4, 2)


@needs_systemd
def test_the_units_verify(prefix):
    units = sorted(prefix.glob("lib/systemd/system/*"))
    assert len(units) == 3
    assert "fabwatch" not in output("systemd-analyze", "verify", "--man=no", *units)


@needs_systemd
@pytest.mark.parametrize("name", SERVICES)
def test_the_exposure_is_at_most_two(prefix, name):
    output("systemd-analyze", "security", "--offline=true", "--threshold=20",
           prefix / "lib/systemd/system" / name)


@functools.cache
def calls_in(name):
    if not name.startswith("@"):
        return {name}
    members = re.findall(r"^ +([@\w-]+)$", output("systemd-analyze", "syscall-filter", name), re.M)
    return set().union(*map(calls_in, members))


def allowed_calls(unit):
    allowed = set()
    for denies, names in re.findall(r"^SystemCallFilter=(~?)(.*)", unit, re.M):
        calls = set().union(*map(calls_in, names.split()))
        allowed = allowed - calls if denies else allowed | calls
    return allowed


def traced(trace, environment):
    """The command's start and its environment. The program stays our own child, for signals."""
    preload = environment.pop("LD_PRELOAD")
    return (["strace", "-D", "-f", "-o", trace, "-E", f"LD_PRELOAD={preload}"],
            environment | {"ASAN_OPTIONS": environment["ASAN_OPTIONS"] + ":detect_leaks=0"})


def assert_within_sandbox(trace, unit_path, expected_calls):
    first = trace.read_text().split(maxsplit=1)[0]
    wait_for(lambda: re.search(rf"^{first} +\+\+\+ exited", trace.read_text(), re.M), "strace")
    unit, text = unit_path.read_text(), trace.read_text()
    calls = set(re.findall(r"^\d+ +(\w+)\(", text, re.M))
    assert expected_calls <= calls
    # SQLite hands its journal to the database's owner only when it runs as root.
    assert calls - allowed_calls(unit) <= ({"fchown"} if os.geteuid() == 0 else set())
    assert set(re.findall(r"socket(?:pair)?\((AF_\w+)", text)) <= set(
        re.search("^RestrictAddressFamilies=(.*)", unit, re.M)[1].split())
    assert "PROT_WRITE|PROT_EXEC" not in text


def cut_a_link(fabric, daemon):
    link = next(link for link in daemon.items("links")
                if daemon.get(f"nodes/{link['a']['guid']}")["type"] == "switch"
                and daemon.get(f"nodes/{link['b']['guid']}")["type"] == "switch")
    fabric.console(f"Unlink {handle(link['a'])}")
    wait_for(lambda: "link-down" in [alert["rule"] for alert in daemon.items("alerts")], "an alert")


def test_it_monitors_ibsim(prefix, fabric, tmp_path):
    with Daemon(tmp_path, "--config", prefix / "share/fabwatch/fabwatch.conf", "--interval", 0.3,
                "--link-interval", 0.3, env=fabric.environment(),
                command=[prefix / "bin/fabwatchd"]) as daemon:
        summary = daemon.wait_until_ready()
        assert summary["switches"] == fabric.run("ibnetdiscover").count("\nSwitch")
        assert not summary["simulated"]
        cut_a_link(fabric, daemon)
        assert "link-down" in fabric.run(prefix / "bin/fabwatch", "alerts", "--url", daemon.url,
                                         exit_codes=(1,))


@needs_systemd
def test_a_full_run_of_the_daemon_stays_within_its_sandbox(prefix, fabric, tmp_path):
    certificate, key = write_certificate(tmp_path, "127.0.0.1")
    start, environment = traced(tmp_path / "trace", fabric.environment())
    with Receiver(tls=(certificate, key)) as receiver:
        # The second is looked up by name, and then refused for its certificate.
        (tmp_path / "fabwatch.conf").write_text(f"""
            interval = 0.3 link_interval = 0.3
            fattree {{ rail_pattern = "mlx5_([0-7])" }}
            receiver {{ type = webhook url = "{receiver.url}" ca_file = "{certificate}" }}
            receiver {{ type = heartbeat url = "{receiver.url.replace('127.0.0.1', 'localhost')}" }}
        """)
        with Daemon(tmp_path, "--config", tmp_path / "fabwatch.conf", env=environment,
                    command=[*start, prefix / "bin/fabwatchd"]) as daemon:
            daemon.wait_until_ready()
            daemon.wait_for_routes()
            assert daemon.change("POST", "baseline")[0] < 300
            cut_a_link(fabric, daemon)
            receiver.wait_for_bodies(1)
            daemon.wait_for_log("cannot deliver to receiver heartbeat")
            for path in ["/", "/metrics", "/api/v1/events", "/api/v1/top", "/api/v1/traffic"]:
                daemon.text(path)
            daemon.process.send_signal(signal.SIGHUP)
            daemon.wait_for_log("reloaded")
    assert_within_sandbox(tmp_path / "trace", prefix / "lib/systemd/system/fabwatchd.service",
                          {"listen", "connect", "pwrite64", "exit_group"})


@needs_systemd
@pytest.mark.skipif(not opa_tools.can_read_live(), reason="built without libopamgt")
def test_reading_omni_path_stays_within_the_sandbox(prefix, tmp_path):
    certificate, key = write_certificate(tmp_path, "127.0.0.1")
    tls = server_tls(certificate, key)
    (tmp_path / "fabwatch.conf").write_text(f'opa_ca_file = "{certificate}"')
    start, environment = traced(tmp_path / "trace", fake_host())
    with MockFe(tls=tls) as fe, Daemon(tmp_path, "--config", "fabwatch.conf", "--opa-fe",
                                       fe.address, env=environment,
                                       command=[*start, prefix / "bin/fabwatchd"]) as daemon:
        assert daemon.wait_until_ready()["switches"]
    assert_within_sandbox(tmp_path / "trace", prefix / "lib/systemd/system/fabwatchd.service",
                          {"execve", "connect", "wait4"})


@needs_systemd
def test_the_timer_s_check_stays_within_its_sandbox(prefix, fabric, tmp_path):
    unit = prefix / "lib/systemd/system/fabwatch-check.service"
    command = re.search("^ExecStart=(.*)", unit.read_text(), re.M)[1].replace("%S", str(tmp_path))
    program, *arguments = command.split()
    fabric.run(prefix / "bin/fabwatch", *arguments, "-b", exit_codes=(0, 1))
    start, environment = traced(tmp_path / "trace", fabric.environment())
    result = subprocess.run([*start, program, *arguments], env=environment, cwd=tmp_path)
    assert result.returncode in (0, 1)
    assert_within_sandbox(tmp_path / "trace", unit, {"write", "exit_group"})


def complete(prefix, *words):
    script = """source "$0"; compopt() { echo files; }
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _fabwatch "$1" "${@: -1}" "${@: -2:1}"
        echo "${COMPREPLY[@]}" """
    return output("bash", "-c", script, prefix / "share/bash-completion/completions" / words[0],
                  *words).split()


def test_the_manual_and_the_completion_have_every_option(prefix):
    commands = re.findall(r"^  (\S+)  ", fabwatch("--help").stdout, re.M)
    assert "check" in commands and set(commands) < set(complete(prefix, "fabwatch", ""))
    manual = (prefix / "share/man/man1/fabwatch.1").read_text().replace("\\-", "-")
    sections = {section.split()[1]: section for section in manual.split(".SS ")[1:]}
    for command in commands:
        options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", fabwatch(command, "--help").stdout, re.M)
        assert sorted(complete(prefix, "fabwatch", command, "--")) == sorted(options)
        assert [option for option in options if option not in sections[command]] == []
    assert r"\-\-check\-config" in (prefix / "share/man/man8/fabwatchd.8").read_text()


@pytest.mark.parametrize("words, offered", [
    (["fabwatch", "fat"], ["fattree"]),
    (["fabwatchd", "--check"], ["--check-config"]),
    (["fabwatch", "check", "-T", ""], ["files"]),
    (["fabwatch", "sweep", "--from", "=", ""], ["files"]),
    (["fabwatch", "diff", ""], ["files"]),
    (["fabwatch", "silence", "--reason", ""], []),
    (["fabwatch", "nonsense", "--"], []),
])
def test_completion(prefix, words, offered):
    assert complete(prefix, *words) == offered


def test_every_link_in_the_installed_manual_leads_somewhere(prefix):
    def leads_somewhere(page, name, anchor):
        target = page.parent / name if name else page
        if not anchor or not target.exists():
            return target.exists()
        return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                          for heading in re.findall(r"^#+ (.*)", target.read_text(), re.M)]

    links = [(page, *link) for page in prefix.glob("share/doc/fabwatch/**/*.md")
             for link in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())]
    assert len(links) > 100
    assert [link for link in links if not leads_somewhere(*link)] == []


def test_the_packages_have_the_project_s_version():
    version = json.loads(output("meson", "introspect", "--projectinfo", BUILD))["version"]
    assert (ROOT / "debian/changelog").read_text().startswith(f"fabwatch ({version})")
    spec = (ROOT / "packaging/fabwatch.spec").read_text()
    assert re.search(r"^Version: +(.*)", spec, re.M)[1] == version
