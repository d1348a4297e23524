"""The real ibsim loads what we write, and we read what the real ibnetdiscover prints of it."""
import os
import subprocess
import time
import uuid
from pathlib import Path

import pytest

import dumps
from harness import ROOT, fabwatch, fabwatch_json

PEERS = Path(os.environ.get("FABWATCH_PEERS", ROOT / "build/peers")) / "usr"
NODES = dumps.random_fabric(5)


@pytest.fixture(scope="module")
def client_environment(tmp_path_factory):
    preload = next(PEERS.glob("lib/*/umad2sim/libumad2sim.so"), None)
    if not preload:
        pytest.skip(f"ibsim is not unpacked at {PEERS}")
    folder = tmp_path_factory.mktemp("ibsim")
    source, written = folder / "subnet.lst", folder / "topology"
    source.write_text(dumps.text_of(dumps.subnet_lst, NODES))
    written.write_text(fabwatch("sweep", "--from", source, "--format", "ibnetdiscover").stdout)
    socket_name = uuid.uuid4().hex
    environment = {"IBSIM_SOCKNAME": socket_name, "LD_LIBRARY_PATH": str(preload.parents[1])}
    with subprocess.Popen([PEERS / "bin/ibsim", "-s", written], env=environment,
                          stdin=subprocess.PIPE) as ibsim:
        try:
            deadline = time.monotonic() + 30
            while socket_name not in Path("/proc/net/unix").read_text():
                assert ibsim.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            yield {**environment, "LD_PRELOAD": str(preload)}
        finally:
            ibsim.kill()


@pytest.mark.parametrize("options", [[], ["-g"], ["-f"], ["--show", "--max_hops"]])
def test_links_survive_ibsim(client_environment, tmp_path, options):
    with open(tmp_path / "dump", "w") as out:
        subprocess.run([PEERS / "sbin/ibnetdiscover", *options], env=client_environment, stdout=out,
                       stderr=out, cwd=tmp_path, check=True, timeout=30)
    found = dumps.linked_ends(fabwatch_json("sweep", "--from", tmp_path / "dump"))
    assert {end: link[2:4] for end, link in found.items()} == {
        end: link[2:4] for end, link in dumps.expected_ends(NODES).items()}
