"""The real ibsim loads what we write, and we read what the real ibnetdiscover prints of it."""
import pytest

import dumps
from harness import fabwatch, fabwatch_json
from ibsim import Ibsim

NODES = dumps.random_fabric(5)


@pytest.fixture(scope="module")
def ibsim(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ibsim")
    source, written = folder / "subnet.lst", folder / "topology"
    source.write_text(dumps.text_of(dumps.subnet_lst, NODES))
    written.write_text(fabwatch("sweep", "--from", source, "--format", "ibnetdiscover").stdout)
    with Ibsim(written, folder) as simulator:
        yield simulator


@pytest.mark.parametrize("options", [[], ["-g"], ["-f"], ["--show", "--max_hops"]])
def test_links_survive_ibsim(ibsim, tmp_path, options):
    (tmp_path / "dump").write_text(ibsim.run("ibnetdiscover", *options))
    found = dumps.linked_ends(fabwatch_json("sweep", "--from", tmp_path / "dump"))
    assert {end: link[2:4] for end, link in found.items()} == {
        end: link[2:4] for end, link in dumps.expected_ends(NODES).items()}
