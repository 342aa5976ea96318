"""These tests use the installer that installer/build.sh has left in dist/."""

import pytest

from tests.installer.computer import SETUP, Computer


@pytest.fixture
def computer(user_home, monkeypatch, tmp_path):
    """A Windows user who has Cursor and Claude Code, with hooks of their own, and no Tray Monitor yet."""
    assert SETUP.exists(), "run installer/build.sh first"
    # The usual data folder is under test. It is in the session's throwaway profile.
    monkeypatch.delenv("TRAY_MONITOR_HOME")
    computer = Computer(tmp_path)
    yield computer
    computer.reset()


@pytest.fixture
def running(computer):
    """The same, with the app installed and in the tray."""
    computer.install()
    computer.start_app()
    return computer
