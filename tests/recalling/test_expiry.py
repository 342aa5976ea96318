"""What has expired is not read again from the transcript, which the agent keeps for longer."""

from contextlib import closing

import pytest

from tests.recalling.talk import counts, edits, key_of, read, says
from tests.support.app import eventually
from tests.support.payloads import claude, claude_transcript, cursor
from tests.support.simulation import Simulation
from tray_monitor.app import housekeeping
from tray_monitor.store.timekeeping import Timekeeper


@pytest.fixture
def past(home, monkeypatch):
    """The app 100 days ago. Once it is closed, today's app applies `keep_days` as soon as it has started."""
    monkeypatch.setattr(housekeeping, "_SECOND_LOOK_S", 0.05)
    monkeypatch.setattr(housekeeping, "_EVERY_S", 0.05)
    monkeypatch.setattr(Timekeeper, "note", lambda self: None)  # Or it would doubt the leap to today for a day.
    return Simulation(home, ahead_s=-100 * 86_400)


def claudes_turn(past, number, path):
    past.send(*claude("UserPromptSubmit", turn=f"p-{number}", prompt="Fix it"))
    past.append(claude_transcript(), *edits(f"t-{number}", path, "+a"), says(f"Changed {path}.", id=f"m-{number}"))
    past.send(*claude("Stop", turn=f"p-{number}", last_assistant_message=f"Changed {path}."))


def test_an_expired_conversation_has_no_reply_files_or_command(past, request):
    with closing(past):
        claudes_turn(past, 1, "old.py")
        past.send(*claude("SessionEnd"))
        key = past.only()["key"]
    page = request.getfixturevalue("page")
    paths = [f"/api/v1/conversations/{key}/{part}" for part in ("reply", "files", "resume")]
    eventually(lambda: {page.send("GET", path).status for path in paths}, {404})


def test_one_that_goes_on_has_only_its_newer_turns(past, request):
    with closing(past):
        claudes_turn(past, 1, "old.py")
        past.sleep(99 * 86_400)
        claudes_turn(past, 2, "new.py")
    page = request.getfixturevalue("page")
    eventually(lambda: counts(read(page, "s-1", "files")), [{"new.py": (1, 0)}])
    assert read(page, "s-1", "reply") == {"text": "Changed new.py."}


def test_one_that_was_only_opened_again_has_no_reply_though_its_file_is_newer(past, request, user_home):
    transcript = user_home / ".cursor/projects/shop/agent-transcripts/c-1.jsonl"
    with closing(past):
        past.send(*cursor("beforeSubmitPrompt", prompt="Fix it"))
        past.send(*cursor("afterAgentResponse", text="Old words."))
        past.send(*cursor("stop", status="completed"))
        past.append(transcript, {"role": "assistant", "message": {"content": "Old words."}})
        past.sleep(99 * 86_400)
        past.send(*cursor("sessionStart"))
    page = request.getfixturevalue("page")
    eventually(lambda: page.api("GET", f"conversations/{key_of(page, 'c-1')}")["conversation"]["last_reply"], None)
    assert read(page, "c-1", "reply") == {"text": None}
