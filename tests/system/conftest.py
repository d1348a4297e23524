import pytest

import harness


@pytest.fixture
def shared():
    """Real clusters' dumps. They are other people's data, so they live beside the checkout."""
    if not harness.SHARED.is_dir():
        pytest.skip(f"the real fabrics are not at {harness.SHARED}")
    return harness.SHARED
