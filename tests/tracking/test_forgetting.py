import asyncio
import random
import shutil

import pytest

from tests.support.payloads import claude, claude_reply, claude_says, claude_transcript, cursor
from tests.support.simulation import envelope
from tray_monitor.store import forgetting, outbox
from tray_monitor.store.database import Database, StoreError


def converse(simulation, id="s-1", prompt="a private prompt"):
    simulation.send(*claude("UserPromptSubmit", id, prompt=prompt))
    simulation.append(claude_transcript(id), claude_says(prompt), claude_reply(f"{id}-m1"))
    simulation.send(*claude("Stop", id))
    simulation.wait(1)


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.root.rglob("monitor*") if path.is_file())


def test_a_deleted_conversation_leaves_no_text_and_is_not_read_in_again(simulation, home):
    converse(simulation)
    converse(simulation, "s-2", "another")
    assert b"a private prompt" in stored_bytes(home)
    simulation.delete(simulation.conversations()[0]["key"])
    assert b"a private prompt" not in stored_bytes(home)
    assert (simulation.only()["id"], len(simulation.screen.showing)) == ("s-2", 1)
    simulation.send(*claude("UserPromptSubmit", turn="p-2", prompt="New"))
    simulation.append(claude_transcript(), claude_reply("m2", output=7))
    simulation.wait(1)
    revived = simulation.conversations()[1]
    assert (revived["title"], revived["usage"]["output"]) == ("New", 7)


def test_deleting_all_empties_everything(simulation):
    converse(simulation)
    simulation.delete(None)
    simulation.restart()
    simulation.wait(1)
    assert (simulation.conversations(), simulation.states(), simulation.alerts(), simulation.usage()["rows"]) == (
        [],
    ) * 4


def test_old_detail_goes_and_the_daily_totals_stay(simulation, home):
    converse(simulation)
    simulation.send(*claude("SessionEnd"))
    totals = simulation.usage("project")["rows"]
    for days, kept in ((89, 1), (2, 0)):
        simulation.wait(days * 86_400)
        simulation.tidy()
        assert (len(simulation.conversations()), simulation.usage("project")["rows"]) == (kept, totals)
    simulation.send(*claude("SessionStart", source="resume"))
    simulation.send(*claude("SessionStart", id="fork", source="fork"))
    simulation.sleep(1)
    simulation.write(
        claude_transcript("fork"), claude_transcript().read_bytes().replace(b'"type"', b'"session_id": "s-1", "type"')
    )
    simulation.wait(1)
    assert simulation.usage("project")["rows"] == totals


def test_nothing_is_thinned_out_while_the_settings_cannot_be_read(simulation, home):
    converse(simulation)
    simulation.send(*claude("SessionEnd"))
    home.settings.write_text("keep_days = 0\nsound = maybe")
    simulation.wait(400 * 86_400)
    simulation.tidy()
    assert simulation.only()["title"] == "a private prompt"


@pytest.mark.slow
def test_an_idle_app_writes_once_a_day_while_its_past_grows_old(simulation, home):
    def writes():
        return simulation.parts.database.execute("SELECT total_changes()").fetchone()

    home.settings.write_text("keep_days = 2")
    # Begin at noon in UTC, so that two midnights fall among the looks whenever the test is run.
    simulation.wait((43_200 - simulation.now_us / 1e6) % 86_400)
    for hour in range(24):
        converse(simulation, f"s-{hour}")
        simulation.send(*claude("SessionEnd", f"s-{hour}"))
        simulation.wait(3600)
    simulation.wait(86_400)
    totals = set()
    for _ in range(48):
        simulation.wait(3600)
        simulation.tidy()
        totals.add(writes())
    assert (simulation.conversations(), len(totals)) == ([], 3)


def test_deleted_text_that_a_reader_kept_in_the_log_goes_once_it_has_finished(simulation, home):
    converse(simulation)
    with Database.reading(home) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM conversations").fetchone()
        simulation.delete(None)
        simulation.tidy()
    simulation.tidy()
    assert b"a private prompt" not in stored_bytes(home)


def test_a_garbled_record_that_only_retention_meets_is_taken_for_damage(simulation, home):
    converse(simulation)
    simulation.send(*claude("SessionEnd"))
    simulation.wait(92 * 86_400)
    database = simulation.parts.database
    database.execute("""UPDATE conversations SET record = CAST('{"cut' AS BLOB)""")
    with pytest.raises(StoreError), database.watched():
        simulation.tidy()
    assert home.damage_mark.exists()


@pytest.mark.parametrize("event", ["Notification", "SessionEnd", "SessionStart", "PostToolUse", "Stop"])
def test_only_a_new_prompt_brings_a_deleted_conversation_back(simulation, event):
    converse(simulation)
    simulation.delete(simulation.only()["key"])
    simulation.send(*claude(event, notification_type="idle_prompt"))
    simulation.send(*claude("UserPromptSubmit", turn="p-2", prompt="<task-notification>Done"))
    simulation.restart()
    assert (simulation.conversations(), simulation.screen.showing) == ([], {})
    simulation.send(*claude("UserPromptSubmit", turn="p-3", prompt="Again"))
    assert (simulation.only()["title"], simulation.states()) == ("Again", ["working"])


def test_a_resumed_conversation_loses_its_expired_text_and_keeps_its_totals(simulation, home):
    converse(simulation)
    simulation.send(*claude("PermissionRequest", turn="p-2", tool_name="Bash", tool_input={"command": "a private one"}))
    simulation.send(*claude("StopFailure", turn="p-2", error="a private error"))
    for day in (80, 160):
        simulation.sleep(80 * 86_400)
        simulation.send(*claude("UserPromptSubmit", turn=f"p-{day}", prompt=f"On day {day}"))
        simulation.send(*claude("Stop", turn=f"p-{day}"))
        simulation.wait(1)
        simulation.tidy()
    assert (simulation.only()["title"], simulation.states()) == ("On day 80", ["working", "done"] * 2)
    assert b"a private" not in stored_bytes(home)
    simulation.write(claude_transcript(), b"\n" + claude_transcript().read_bytes())  # It is read again from its start.
    simulation.deliver(envelope(*claude("PreCompact"), simulation.now_us - 70 * 86_400 * 10**6))
    simulation.restart()
    simulation.wait(1)
    assert (simulation.only()["title"], simulation.usage()["total"]["output"]) == ("On day 80", 20)
    assert b"a private" not in stored_bytes(home)


def test_the_text_of_a_conversation_that_is_left_open_expires_too(simulation, home):
    process = simulation.process("claude")
    simulation.send(*claude("UserPromptSubmit", prompt="a private prompt"), ancestors=[process.ancestor])
    simulation.send(*claude("Stop", last_assistant_message="a private reply"), ancestors=[process.ancestor])
    simulation.wait(92 * 86_400)
    simulation.tidy()
    assert ((simulation.state(), simulation.only()["ended"]), b"a private" in stored_bytes(home)) == (
        ("done", False),
        False,
    )


@pytest.mark.parametrize("way", ["delete", "expire"])
def test_forgetting_reaches_the_log_and_our_copies_but_not_the_agents_backups(simulation, home, way):
    converse(simulation)
    simulation.send(*claude("SessionEnd"))
    home.backups.mkdir()
    (theirs := home.backups / "claude-1-settings.json").write_text("{}")
    simulation.parts.database.copy_to(home.backups / "monitor-format-1.db")
    shutil.copy(home.backups / "monitor-format-1.db", home.root / "monitor.damaged-20260101-000000.db")
    simulation.tidy()
    assert len(list(home.backups.iterdir())) == 2
    simulation.wait(92 * 86_400 if way == "expire" else 1)
    simulation.tidy() if way == "expire" else simulation.delete(simulation.only()["key"])
    assert (b"a private prompt" in stored_bytes(home), list(home.backups.iterdir())) == (False, [theirs])


@pytest.mark.slow
def test_no_copy_of_deleted_text_stays_in_pages_that_were_split(simulation, home):
    """SQLite's secure_delete misses those. With these keys and this seed, it leaves one conversation's text."""
    simulation.parts.database.set_meta("origin_id", "fixed")
    simulation.restart()
    chance = random.Random(3)
    for step in range(1500):
        number = min(59, step // 25 + chance.randrange(6))
        prompt = "a " * chance.randrange(40) + f"private{number:02}" + " b" * chance.randrange(50)
        simulation.send(*cursor("beforeSubmitPrompt", f"c-{number}", f"g-{step}", prompt=prompt))
    keys = {int(each["id"][2:]): each["key"] for each in simulation.conversations()}
    for number in range(0, 60, 2):
        simulation.delete(keys[number])
    stored = stored_bytes(home)
    assert [number for number in range(60) if b"private%02d" % number in stored] == list(range(1, 60, 2))


@pytest.mark.slow
def test_deleting_all_takes_the_plan_limits_and_gives_the_room_back(simulation, home):
    def size():
        return sum(path.stat().st_size for path in home.root.glob("monitor.db*"))

    limits = {"five_hour": {"used_percentage": 96}}
    simulation.send("claude", {"session_id": "s-1", "workspace": {}, "rate_limits": limits})
    for number in range(1000):
        simulation.send(*cursor("beforeSubmitPrompt", turn=f"g-{number}", prompt="word " * 40))
    simulation.restart()
    before = size()
    assert len(simulation.usage()["limits"]) == 1
    simulation.delete(None)
    assert (simulation.usage()["limits"], simulation.parts.status().limits, simulation.alerts()) == ([], (), [])
    assert size() < before / 2


def test_a_deletion_that_a_crash_cut_short_is_finished(simulation, home):
    converse(simulation)
    database = simulation.parts.database
    with database.transaction():
        forgetting.begin_deletion(database, simulation.only()["key"], simulation.now_us)
    simulation.restart()
    simulation.tidy()
    assert (simulation.conversations(), b"a private prompt" in stored_bytes(home)) == ([], False)


def test_a_loops_tick_does_not_bring_a_deleted_conversation_back(simulation):
    def stop(turn, next_prompt):
        simulation.send(*claude("Stop", turn=turn, session_crons=[{"id": "c", "prompt": next_prompt}]))

    simulation.send(*claude("UserPromptSubmit", prompt="Keep checking"))
    stop("p-1", "Check the build")
    simulation.delete(simulation.only()["key"])
    for turn, prompt in (("p-2", "Check the build"), ("p-3", "Check it again")):
        simulation.send(*claude("UserPromptSubmit", turn=turn, prompt=prompt))
        stop(turn, "Check it again")
    assert simulation.conversations() == []
    simulation.send(*claude("UserPromptSubmit", turn="p-4", prompt="Stop that"))
    assert simulation.only()["title"] == "Stop that"


@pytest.mark.parametrize("way", ["delete", "expire"])
def test_cursors_transcript_does_not_bring_the_first_prompt_back(simulation, home, user_home, way):
    def turn(id, prompt):
        simulation.send(*cursor("beforeSubmitPrompt", turn=id, prompt=prompt))
        simulation.append(transcript, {"role": "user", "message": {"content": prompt}})
        simulation.send(*cursor("stop", turn=id, status="completed", transcript_path=str(transcript)))
        simulation.wait(1)

    transcript = user_home / ".cursor/projects/shop/agent-transcripts/c-1.jsonl"
    turn("g-1", "a private prompt")
    simulation.wait(199 * 86_400 if way == "expire" else 1)
    simulation.tidy() if way == "expire" else simulation.delete(None)
    turn("g-2", "Again")
    assert (simulation.only()["title"], b"a private prompt" in stored_bytes(home)) == ("Again", False)


def test_a_copy_of_its_transcript_does_not_bring_a_deleted_prompt_back(simulation, home):
    converse(simulation)
    simulation.delete(None)
    simulation.write(claude_transcript("fork"), claude_transcript().read_bytes())
    simulation.send(*claude("SessionStart", "fork", source="resume"))
    simulation.wait(1)
    assert (simulation.only()["title"], b"a private prompt" in stored_bytes(home)) == (None, False)


def test_a_server_that_is_gone_holds_back_the_usage_but_not_the_text(simulation, home):
    converse(simulation)
    simulation.send(*claude("SessionEnd"))
    simulation.wait(199 * 86_400)
    asyncio.run(simulation.parts.housekeeping.tidy(sent_seq=0))
    records = [type(record).__name__ for _, record in outbox.records_after(simulation.parts.database, 0, 100)]
    assert ("ResponseRecord" in records, b"a private prompt" in stored_bytes(home)) == (True, False)
