"""Subnet managers, LIDs and routes on ibsim, with real OpenSM instances and the tools we replace."""
import json

import pytest

from harness import BUILD, write_fat_tree
from ibsim import Ibsim


def ask(ibsim, *arguments, **options):
    return json.loads(ibsim.run(BUILD / "fabwatch", *arguments, "--json", exit_codes=(0, 1), **options))


@pytest.fixture
def ibsim(tmp_path):
    with Ibsim(write_fat_tree(tmp_path / "topology", 4, 2), tmp_path) as simulator:
        yield simulator


def test_sweep_reads_managers_and_the_sa(ibsim):
    assert ask(ibsim, "sweep")["managers"] == []
    ibsim.start_manager("-p", "7", host="H-0c42a10300000030")
    snapshot = ask(ibsim, "sweep")
    assert [(sm["state"], sm["priority"]) for sm in snapshot["managers"]] == [("master", 7)]
    assert snapshot["sa_state"] == "answering"
