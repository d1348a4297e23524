import pytest

from harness import Host
from ibsim import Ibsim
from places import SHARED, write_fat_tree


@pytest.fixture
def shared():
    """Real clusters' dumps. They are other people's data, so they live beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip(f"the real fabrics are not at {SHARED}")
    return SHARED


@pytest.fixture
def topology(tmp_path):
    """What `fabric` loads: 64 hosts under 40 switches, unless a test file overrides this."""
    return write_fat_tree(tmp_path / "topology", 8, 4)


@pytest.fixture
def fabric(topology, tmp_path):
    """ibsim, with OpenSM running."""
    with Ibsim(topology, tmp_path) as simulator:
        simulator.start_manager()
        yield simulator


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)
