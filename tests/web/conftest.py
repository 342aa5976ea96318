import pytest

from tests.web.client import Page
from tray_monitor.app.supervisor import Supervisor


@pytest.fixture
def collector(home):
    """The whole app but its tray, in this process, which starts at once."""
    collector = Supervisor(home)
    collector.start(None)
    yield collector
    collector.quit()
    assert collector.wait(30)


@pytest.fixture
def page(collector):
    return Page(collector.dashboard_link()).sign_in()
