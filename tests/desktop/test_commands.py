import configparser
import shlex
import subprocess
import sys

import pytest

from tests.support.app import COMMAND, WAIT_S, cli, eventually
from tray_monitor.desktop.links import key_in
from tray_monitor.desktop.problems import report_crash


@pytest.mark.parametrize(
    "link",
    [
        "",
        "tray-monitor:",
        "tray-monitor:quit",
        "https://example.com/tray-monitor:reveal/abc",
        "tray-monitor:reveal/../quit",
        'tray-monitor:reveal/abc" --help',
        "tray-monitor:reveal/abc\n",
        "tray-monitor:reveal/" + "a" * 65,
    ],
)
def test_only_our_own_form_of_link_has_a_key(link):
    assert key_in(link) is None


def test_activate_refuses_a_foreign_link_and_says_when_nothing_runs():
    assert cli("activate", "tray-monitor:quit", check=False).returncode == 2
    result = cli("activate", "tray-monitor:reveal/abc/", check=False)
    assert result.returncode == 1
    assert "not running" in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="it would change the real Run key")
def test_autostart_writes_a_command_that_runs(user_home):
    assert [cli("autostart", choice).stdout.strip() for choice in ("status", "on")] == ["off", "on"]
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(user_home / ".config/autostart/tray-monitor.desktop")
    assert b"Tray Monitor" in subprocess.check_output([*shlex.split(entry["Desktop Entry"]["Exec"]), "--version"])
    assert cli("autostart", "off").stdout.strip() == "off"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows always has a tray")
def test_with_no_display_it_says_so_and_runs_headless(home, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    with subprocess.Popen(COMMAND, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as app:
        try:
            eventually(home.control.exists)
            cli("quit")
            assert "Running headless" in app.communicate(timeout=WAIT_S)[1]
        finally:
            app.kill()


def test_a_crash_names_the_log_folder(home, capsys):
    report_crash(home, "The disk is full.")
    message = capsys.readouterr().err
    assert "The disk is full." in message
    assert str(home.logs) in message
