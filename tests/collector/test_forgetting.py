import pytest

from tests.support.payloads import claude, claude_reply, claude_says, claude_transcript
from tray_monitor.store.database import Database, StoreError


def converse(simulation, id="s-1", prompt="a private prompt"):
    simulation.send(*claude("UserPromptSubmit", id, prompt=prompt))
    simulation.append(claude_transcript(id), claude_says(prompt), claude_reply(f"{id}-m1"))
    simulation.send(*claude("Stop", id))
    simulation.wait(1)


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.root.glob("monitor.db*"))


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


def test_an_idle_app_writes_once_a_day_while_its_past_grows_old(simulation, home):
    def writes():
        return simulation.monitor.database.execute("SELECT total_changes()").fetchone()

    home.settings.write_text("keep_days = 2")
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
    database = simulation.monitor.database
    database.execute("""UPDATE conversations SET record = CAST('{"cut' AS BLOB)""")
    with pytest.raises(StoreError), database.watched():
        simulation.tidy()
    assert home.damage_mark.exists()
