import pytest

from tests.server.in_process import Pair, Running
from tray_monitor.system.home import Home


@pytest.fixture
def running(tmp_path):
    """The real server in this process, on a clock that the test moves."""
    (home := Home(tmp_path / "server")).root.mkdir()
    with Running(home) as running:
        yield running


@pytest.fixture
def pair(simulation, running):
    return Pair(simulation, running)
