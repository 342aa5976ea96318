"""This conversation and these settings in, this much of it out."""

import msgspec
import pytest

from tests.core.story import conversation
from tray_monitor.core.records import Process, State, Usage
from tray_monitor.core.settings import Settings
from tray_monitor.core.sharing import Sharing, shared, shared_project

TEXTS = ("title", "folder", "branch", "worktree", "account", "last_reply", "request", "error")
WHOLE = conversation(
    state=State.NEEDS_YOU,
    usage=Usage(output=10),
    project="shop",
    wsl="Ubuntu",
    last_tool="Bash",
    project_paths=("/local-only/shop",),
    ancestors=(Process(7, 100, "local-only"),),
    **{name: f"private {name}" for name in TEXTS},
)


@pytest.mark.parametrize(
    ("settings", "sharing"),
    [
        (Settings(), Sharing.EXCERPTS),
        (Settings(status_only=True), Sharing.STATUS),
        (Settings(send_names=False), Sharing.NAMELESS),
        (Settings(send_names=False, status_only=True), Sharing.NAMELESS),
    ],
)
def test_the_stricter_setting_decides(settings, sharing):
    assert settings.sharing is sharing


@pytest.mark.parametrize(
    ("sharing", "words"),
    [
        (Sharing.EXCERPTS, ["private", "shop", "desk", "Ubuntu", "Bash"]),
        (Sharing.STATUS, ["shop", "desk", "Ubuntu", "Bash"]),
        (Sharing.NAMELESS, []),
    ],
)
def test_each_level_sends_its_own_words_and_none_sends_what_stays_on_the_pc(sharing, words):
    sent = msgspec.json.encode(shared(WHOLE, sharing)).decode()
    assert [word for word in ("local-only", "private", "shop", "desk", "Ubuntu", "Bash") if word in sent] == words


@pytest.mark.parametrize("sharing", Sharing)
def test_every_level_sends_the_state_and_the_usage(sharing):
    sent = shared(WHOLE, sharing)
    assert (sent.key, sent.state, sent.since_us, sent.usage) == ("a", "needs_you", WHOLE.since_us, Usage(output=10))


def test_a_nameless_machine_can_still_be_told_from_another():
    assert shared(WHOLE, Sharing.NAMELESS).machine == "PC 1234"


def test_status_only_keeps_namesakes_apart_without_their_folders():
    first, second = (shared_project(f"{client}/frontend", Sharing.STATUS) for client in ("client-a", "client-b"))
    assert first != second
    assert [(name.endswith("/frontend"), "client" in name) for name in (first, second)] == [(True, False)] * 2
    assert shared_project(first, Sharing.STATUS) == first
