import pytest

from tests.rigs.cursor.rig import path_with_powershell
from tray_monitor.system.home import Home


@pytest.fixture
def awkward_home(tmp_path, monkeypatch):
    """A data folder whose path needs quoting in every shell. Ask for it before `home` or `app`."""
    monkeypatch.setenv("TRAY_MONITOR_HOME", str(tmp_path / "O'Brien’s 한글 $HOME `x` (1)" / "data"))
    home = Home.locate()
    home.create()
    return home


@pytest.fixture
def powershell(monkeypatch):
    monkeypatch.setenv("PATH", path_with_powershell())
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
