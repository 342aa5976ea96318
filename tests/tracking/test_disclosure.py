"""What leaves the PC at each level of privacy, and after a change of level."""

import msgspec
import pytest

from tests.support.app import eventually, run_hook
from tests.support.payloads import claude, claude_says, claude_transcript
from tests.support.relay import Relay
from tray_monitor.core.records import Conversation
from tray_monitor.core.sharing import Sharing, shared
from tray_monitor.store import outbox


def sent(simulation):
    """All that a server would get from the start."""
    parts = simulation.parts
    records = (record for _, record in outbox.records_after(parts.database, 0, 1000))
    return msgspec.json.encode(list(map(parts.disclosure.for_server, records))).decode()


def turn(simulation, id, word, turn="p-1"):
    place = {"cwd": f"/code/{word}-folder/shop"}
    simulation.send(*claude("UserPromptSubmit", id, turn, prompt=f"{word} prompt", **place))
    simulation.send(*claude("Stop", id, turn, last_assistant_message=f"{word} reply", **place))


def test_a_field_that_nobody_listed_stays_on_the_pc():
    class Later(Conversation, frozen=True, kw_only=True):
        diary: str = ""

    times = dict.fromkeys(("since_us", "started_us", "updated_us"), 1)
    later = Later(key="k", machine_id="m", machine="m", agent="a", id="i", state="done", diary="private", **times)
    assert [level for level in Sharing if b"private" in msgspec.json.encode(shared(later, level))] == []


def test_text_recorded_under_status_only_is_never_sent_but_earlier_and_later_text_is(simulation):
    turn(simulation, "s-1", "earlier")
    simulation.configure(status_only=True)
    turn(simulation, "s-2", "private")
    turn(simulation, "s-3", "private")
    assert "prompt" not in sent(simulation)
    simulation.configure(status_only=False)
    simulation.restart()
    turn(simulation, "s-3", "later", "p-2")
    text = sent(simulation)
    assert [word in text for word in ("earlier prompt", "later reply", "private")] == [True, True, False]


def test_text_from_that_time_is_withheld_even_if_it_is_read_afterwards(simulation, home):
    simulation.configure(status_only=True)
    simulation.append(claude_transcript("resumed"), claude_says("private prompt"))
    simulation.stop()
    turn(simulation, "s-1", "private")
    simulation.write(home.settings, b"status_only = false")
    simulation.sleep(60)
    simulation.start()
    simulation.send(*claude("SessionStart", "resumed", source="resume"))
    simulation.wait(1)
    assert [each["title"] for each in simulation.conversations()] == ["private prompt"] * 2
    assert (simulation.parts.disclosure.sharing, "private" in sent(simulation)) == (Sharing.EXCERPTS, False)


def test_a_mistyped_tightening_already_keeps_text_on_the_pc(simulation):
    simulation.edit_settings("status_only = True")
    turn(simulation, "s-1", "private")
    assert "private" not in sent(simulation)


@pytest.mark.parametrize("status_only", [False, True])
def test_the_nameless_level_sends_no_name(simulation, status_only):
    simulation.configure(machine_name="secret-desk", send_names=False, status_only=status_only)
    turn(simulation, "s-1", "secret")
    simulation.send(*claude("PostToolUse", turn="p-2", tool_name="mcp__secret-client__search"))
    assert [word in sent(simulation) for word in ("secret", "shop", "working")] == [False, False, True]


@pytest.mark.slow
def test_saving_in_place_while_an_agent_works_sends_no_prompt(server, app, home):
    app.request("PATCH", "/api/v1/settings", {"status_only": True})
    saved = home.settings.read_bytes()
    with Relay(server.port) as relay:
        server.connect(app, relay.url)
        for number, length in enumerate([len(saved), 0, 100, len(saved)], 1):
            home.settings.write_bytes(saved[:length])
            run_hook(*claude("UserPromptSubmit", f"s-{number}", prompt="private prompt"))
            eventually(lambda: len(server.conversations()), number)
        assert [body for _, body in relay.batches if b"private" in body] == []
