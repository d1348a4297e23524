"""What the commands show a person at a terminal."""
import os
import pty
import subprocess

from harness import fabwatch, fabwatch_json
from ibsim import Ibsim, Tap
from places import BUILD, write_fat_tree


def test_ports_command():
    listing = fabwatch("ports", "--demo", "leaf2-5", expect=1).stdout
    assert "(simulated)" in listing and "link-slow" in listing
    row = next(line.split() for line in listing.splitlines() if line.startswith("   4"))
    assert row[:6] == ["4", "active", "2x", "NDR", "200", "gpu172"]
    ports = fabwatch_json("ports", "--demo", "gpu007")["ports"]
    assert [(port["peer"]["name"], port["counters"]["symbol_error"]["total"])
            for port in ports] == [
        ("leaf0-0", "0")]
    assert "ambiguous: it fits 8 nodes" in fabwatch("ports", "--demo", "leaf2", expect=2).stderr
    assert "no node" in fabwatch("ports", "--demo", "nobody", expect=2).stderr


def test_progress_shows_on_a_terminal(tmp_path):
    with Ibsim(write_fat_tree(tmp_path / "dump", 4, 2), tmp_path) as fabric:
        screen, terminal = pty.openpty()
        subprocess.run([BUILD / "fabwatch", "sweep", "--no-counters"], cwd=tmp_path, check=True,
                       env=fabric.environment(Tap(tmp_path / "tap", 30000)),
                       stdout=subprocess.DEVNULL, stderr=terminal)
        assert b"Discovering the fabric" in os.read(screen, 65536)
        os.close(screen)
        os.close(terminal)
