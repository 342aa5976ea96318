"""A command in a terminal reaches the tray that is running."""

import pytest

from tests.support.app import cli
from tests.support.simulation import Screen
from tray_monitor.app.supervisor import Supervisor
from tray_monitor.connect.registration.connections import inspect


class Tray(Screen):
    """Like the real one, it reads the agents' files when it is told of a change."""

    def __init__(self, home):
        super().__init__()
        self.home = home
        self.connected = None

    def changed(self):
        self.connected = inspect(self.home, ["claude"])[0].connected

    def close(self):
        pass


@pytest.mark.slow
@pytest.mark.parametrize("settings", ["sound = false", "sound = of"])
def test_the_tray_is_told_of_install_and_uninstall(home, settings):
    home.settings.write_text(settings)
    tray, collector = Tray(home), Supervisor(home)
    collector.start(tray)
    try:
        cli("hooks", "install", "--agent", "claude")
        assert tray.connected is True
        cli("hooks", "uninstall")
        assert tray.connected is False
    finally:
        collector.quit()
        collector.wait()
    assert home.settings.read_text() == settings
