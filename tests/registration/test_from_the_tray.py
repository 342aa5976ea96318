"""The tray's menu, for the cases in which a connection is not simply on or off."""

import pytest

from tests.desktop.test_desktop import Tray
from tests.registration.files import file_of, write
from tests.support.app import eventually
from tray_monitor.connect.connector import Connector, Target
from tray_monitor.connect.registration.connections import inspect, install
from tray_monitor.desktop.connecting import Connecting

REPAIR = "Repair the connection to Claude Code"


@pytest.fixture
def open_tray(home):
    trays = []

    def open_tray():
        trays.append(Tray(home))
        return trays[-1]

    yield open_tray
    for tray in trays:
        tray.stop()


def test_a_second_folder_that_was_overwritten_is_offered_a_repair(home, user_home, open_tray):
    install(home, ["claude"])
    install(home, ["claude"], folder=user_home / ".claude-work")
    (user_home / ".claude-work/settings.json").write_text('{"model": "haiku"}')
    tray = open_tray()
    eventually(lambda: REPAIR in tray.labels())
    tray.click(REPAIR)
    eventually(lambda: tray.has_said("Claude Code (work): connected"))
    tray.click("Claude Code")
    eventually(lambda: tray.has_said("Claude Code (work): disconnected"))
    assert not any(each.connected for each in inspect(home))


def test_a_repair_that_is_refused_says_so(home, open_tray):
    install(home, ["claude"])
    write("claude", {"model": "haiku"})
    file_of("claude").chmod(0o444)
    tray = open_tray()
    eventually(lambda: REPAIR in tray.labels())
    tray.click(REPAIR)
    eventually(lambda: tray.has_said(f"Claude Code was not repaired: {file_of('claude')} is read-only"))


def test_the_toast_does_not_call_codex_connected_before_it_is_approved(home, user_home):
    class Shell:
        def inform(self, title, text):
            dialogs.append(text)

    toasts, dialogs = [], []
    for name in (".claude", ".codex"):
        (user_home / name).mkdir()
    Connecting(Connector(home, lambda: None), Shell(), toasts.append).connect(Target())
    assert [toast.title for toast in toasts] == ["Connected: Claude Code"]
    assert "approve in /hooks" in dialogs[0]


def test_a_broken_file_is_explained_in_the_trays_language(home, open_tray):
    home.settings.write_text('language = "ja"\n')
    write("claude", '{"hooks": }')
    tray = open_tray()
    eventually(lambda: "Claude Code" in tray.labels())
    tray.click("Claude Code")
    eventually(lambda: tray.has_said("1 行目：値がありません。ファイルを修正して"))
    tray.click("通知が届かない原因を調べる")
    eventually(lambda: tray.has_said("値がありません。\n→ ファイルを修正して"))
