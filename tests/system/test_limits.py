"""Each stated limit, just past its edge, with memory and time capped."""
import json
import resource
import select
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing

import pytest

from fabwatchd import Daemon
from places import BUILD, fake_host, wait_for, write_fat_tree

MIB = 1 << 20
CPU_SECONDS = 30
SANITIZED = b"san_init" in (BUILD / "fabwatch").read_bytes()
slow = pytest.mark.skipif(SANITIZED, reason="too slow under the sanitizers; see ./run soak")

DUMP = "fabwatch sweep --from"
PLAN = "fabwatch check --demo -e -d . -T"
CONFIG = "fabwatchd --check-config --config"
JSON = '{"format":"fabwatch-snapshot","version":1,"managers":[],'


def blank(size):
    return "\n" * size


def numbered(template, count):
    return "".join(template.format(number) for number in range(1, count + 1))


def with_managers(count):
    guids = [hex(number + 1) for number in range(count)]
    return json.dumps({
        "format": "fabwatch-snapshot", "version": 1,
        "managers": [{"guid": guid, "port": 1} for guid in guids],
        "nodes": [{"guid": guid, "type": "adapter", "description": "a", "port_count": 1}
                  for guid in guids],
        "absent_nodes": [], "ports": [], "links": [], "lost_links": []})


def refusal(command, folder, memory_mib=512, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        # The sanitizers reserve terabytes.
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_mib * MIB, memory_mib * MIB))

    program, *arguments = command.split()
    result = subprocess.run([BUILD / program, *arguments], cwd=folder, env=fake_host(), text=True,
                            capture_output=True, preexec_fn=cap, **options)
    assert result.returncode in (1, 2), result.stderr
    return result.stderr


FILES = {
    "nodes": (DUMP, lambda: numbered('Ca 1 "H-{:016x}"\n', 2**17 + 1), "131072 nodes"),
    "ports": (DUMP, lambda: numbered('Switch 254 "S-{:016x}"\n', 2**20 // 255 + 1),
              "1048576 ports"),
    "ports-of-a-node": (DUMP, lambda: 'Switch 255 "S-0000000000000001"\n', "254 ports"),
    "columns": (DUMP, lambda: "START_NODES\n" + "a," * 4096 + "a\nEND_NODES\n"
                + "START_PORTS\na\nEND_PORTS\nSTART_LINKS\na\nEND_LINKS\n", "4096 columns"),
    "json-value": (DUMP, lambda: JSON + f'"nodes":[{{"name":"{"x" * MIB}"}}]}}', "1048576 bytes"),
    "json-depth": (DUMP, lambda: JSON + '"nodes":[' + "[" * 2049 + "]" * 2050 + "}", "depth"),
    "json-members": (DUMP, lambda: JSON + numbered('"m{}":0,', 253) + '"nodes":[]}', "256 members"),
    "managers": (DUMP, lambda: with_managers(4097), "4096"),
    "xml-depth": (DUMP, lambda: "<Snapshot>" + "<a>" * 32, "limit of 32"),
    "xml-text": (DUMP, lambda: "<Snapshot><Nodes><Node><NodeDesc>" + "x" * 4097 + "</NodeDesc>",
                 "4096 bytes"),
    "xml-comment": (DUMP, lambda: "<Snapshot><!--" + "x" * (MIB + MIB // 4) + "-->", "1 MiB"),
    "plan-row": (PLAN, lambda: "StartDevice,StartPort,EndDevice,EndPort\na,1,b," + "1" * 65531,
                 "65536 bytes"),
    "name-map": ("fabwatch sweep --demo --node-name-map", lambda: blank(64 * MIB + 1), "64 MiB"),
    "root-list": ("fabwatch fattree --demo --roots-file", lambda: blank(64 * MIB + 1), "64 MiB"),
    "thresholds": ("fabwatch check --demo -e -d . -c", lambda: blank(MIB + 1), "1 MiB"),
    "ports-file": ("fabwatch check -e -d . -t", lambda: numbered("{}:1\n", 255) + "1:2\n2:2\n",
                   "256 ports"),
    "ports-file-includes": ("fabwatch check -e -d . -t", lambda: "include ./input\n", "64"),
    "configuration": (CONFIG, lambda: blank(MIB + 1), "1 MiB"),
    "receivers": (CONFIG, lambda: numbered(
        'receiver {{ name = r{} type = webhook url = "http://127.0.0.1:1/" }}\n', 33),
        "32 receivers"),
    "window": (CONFIG, lambda: "mad { pma_window = 257 }", "256"),
    "connections": (CONFIG, lambda: "http { max_connections = 769 }", "768"),
    "rule-window": (CONFIG, lambda: "rule { name = link-down window = 86401 }", "window"),
    "name": (CONFIG, lambda: "name = " + "x" * 64, "63"),
}


@pytest.mark.parametrize("command, make_text, cause", FILES.values(), ids=FILES)
def test_files(tmp_path, command, make_text, cause):
    (tmp_path / "input").write_text(make_text())
    assert cause in refusal(f"{command} input", tmp_path)
    (tmp_path / "input").unlink()


@slow
def test_plan_entries(tmp_path):
    (tmp_path / "input").write_text(
        "StartDevice,StartPort,EndDevice,EndPort\n" + numbered("a{0},1,b{0},1\n", 2**20 + 1))
    assert "1048576" in refusal(f"{PLAN} input", tmp_path)


@slow
def test_a_dump_without_end(tmp_path):
    with subprocess.Popen(["yes", ""], stdout=subprocess.PIPE) as endless:
        assert "1024 MiB" in refusal(f"{DUMP} /dev/stdin", tmp_path, 2200, stdin=endless.stdout)


def test_fabrics(tmp_path):
    for number in range(1, 17):
        (tmp_path / f"f{number}").write_text(f"name = f{number} adapter = a{number}")
    (tmp_path / "input").write_text("adapter = a fabrics = {" + numbered("f{},", 16)[:-1] + "}")
    assert "16 fabrics" in refusal(f"{CONFIG} input", tmp_path)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("limits"), "--demo") as daemon:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_CPU, (4 * CPU_SECONDS,) * 2)
        if not SANITIZED:
            resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (512 * MIB,) * 2)
        daemon.wait_until_ready()
        yield daemon


SILENCE = {"hosts": "gpu001", "owner": "a", "reason": "b", "duration_seconds": 600}


@pytest.mark.parametrize("field, edge, past, cause", [
    ("hosts", "gpu[001-100000]", "gpu[001-100001]", "100000 names"),
    ("hosts", "gpu001," + "x" * 255, "gpu001," + "x" * 256, "255 bytes"),
    ("hosts", "gpu001,x" + "[1]" * 254, "x" + "[1-9]" * 100000, "255 bytes"),
    ("reason", "x" * 1000, "x" * 1001, "1000 bytes"),
    ("duration_seconds", 366 * 86400, 366 * 86400 + 1, "366 days"),
], ids=["hosts", "host-name", "brackets", "text", "duration"])
def test_fields(demo, field, edge, past, cause):
    status, silence = demo.change("POST", "silences", SILENCE | {field: edge})
    assert status == 201 and demo.change("DELETE", f"silences/{silence['id']}")[0] == 200
    status, problem = demo.change("POST", "silences", SILENCE | {field: past})
    assert status == 400 and cause in problem["detail"]


@pytest.mark.parametrize("kind, most", [("marks", 100), ("silences", 1000)])
def test_counts(demo, kind, most):
    answers = [demo.change("POST", kind, SILENCE if kind == "silences" else {
        "name": f"m{number}", "hosts": "gpu001"}) for number in range(most + 1)]
    assert f"at most {most} {kind}" in answers.pop()[1]["detail"]
    assert {status for status, _ in answers} == {201}
    if kind == "marks":
        assert demo.change("POST", kind, {"name": "m0"})[0] == 201
    for _, made in answers[:5]:
        demo.change("DELETE", f"{kind}/{made['id' if kind == 'silences' else 'name']}")
    if kind == "silences":
        with closing(sqlite3.connect(demo.database)) as database:
            wait_for(lambda: database.execute("SELECT count(*) FROM silence").fetchone() == (995,),
                     "old silences that have ended to be dropped")


@pytest.mark.parametrize("query, most", [
    ("links?limit=", 1000000), ("top?limit=", 100000), ("top?last=", 3650 * 86400)])
def test_parameters(demo, query, most):
    assert demo.request(f"/api/v1/{query}{most}")[0].status != 400
    assert demo.request(f"/api/v1/{query}{most + 1}")[0].status == 400


def test_a_page_of_events(demo):
    with closing(sqlite3.connect(demo.database, timeout=60)) as database, database:
        database.executemany(
            "INSERT INTO event (at, type, severity, message, subjects) VALUES (?, ?, ?, ?, ?)",
            [(int(time.time() * 1e6), "filler", "info", "", "[]")] * 10001)
    query = "events?type=filler&limit=10001"
    assert len(demo.get(query)["items"]) == 10000 and len(demo.items(query)) == 10001


def connect(daemon, request=""):
    client = socket.create_connection(("127.0.0.1", daemon.port), 200)
    client.sendall(request.encode())
    return client


def read_all(client):
    return client.makefile("rb").read()


def let_pass(seconds):
    deadline = time.monotonic() + seconds
    wait_for(lambda: time.monotonic() > deadline, f"a limit of {seconds} s to pass", 2 * seconds)


@slow
def test_the_queue_of_queries_and_their_deadline(demo):
    request = "GET /api/v1/job?hosts=gpu[001-100000] HTTP/1.0\r\n\r\n"
    with ExitStack() as stack:
        stack.callback(demo.process.send_signal, signal.SIGCONT)
        demo.process.send_signal(signal.SIGSTOP)
        waiting = [stack.enter_context(connect(demo, request)) for _ in range(200)]
        demo.process.send_signal(signal.SIGCONT)
        answer = b""
        while b"too many queries" not in answer:
            assert waiting, "every query was taken"
            client = select.select(waiting, [], [])[0][0]
            waiting.remove(client)
            answer = read_all(client)
        demo.process.send_signal(signal.SIGSTOP)
        let_pass(16)
        demo.process.send_signal(signal.SIGCONT)
        assert any([b"stopped after 15 s" in read_all(client) for client in waiting])
    assert demo.get("job?hosts=gpu001")["hosts"] == 1


@slow
def test_an_idle_connection(demo):
    with connect(demo) as idle, connect(demo, "GET /api/v1/sum") as halfway:
        assert read_all(idle) == read_all(halfway) == b""


@slow
def test_an_answer_that_is_read_too_slowly(tmp_path):
    dump = write_fat_tree(tmp_path / "dump", 32, 16)
    with Daemon(tmp_path, "--demo", "--from", dump, "--interval", 600) as daemon:
        daemon.wait_until_ready()
        with connect(daemon, "GET /api/v1/ports?limit=1000000 HTTP/1.0\r\n\r\n") as client:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
            reader = client.makefile("rb")
            for _ in range(13):
                assert len(reader.read(2 * MIB)) == 2 * MIB
                let_pass(10)
            rest = reader.read()
        assert rest and not rest.endswith(b'"next":null}\n')
