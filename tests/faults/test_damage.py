"""A damaged database, and one from a newer version."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.faults.ledger import Ledger, doctor
from tests.server.test_forwarding import view
from tests.support.app import WAIT_S, cli, eventually
from tests.support.payloads import claude, claude_transcript
from tests.support.server import http
from tray_monitor.core.messages import UserError
from tray_monitor.store.damage import kept_aside
from tray_monitor.store.schema import MIGRATIONS

PAGE = 4096


def quit(app):
    app.request("POST", "/api/v1/quit")
    assert app.process.wait(WAIT_S) == 0


def total_output(app):
    """None while the app starts again on its new database."""
    with suppress(UserError):
        return app.get("/api/v1/usage")["total"]["output"]


def spoil(home, name=None, page=None):
    """Overwrite a page: by default, the first of a table or an index."""
    with closing(sqlite3.connect(home.database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        page = page or connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (name,)).fetchone()[0]
    with home.database.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(b"\xff" * PAGE)


@pytest.fixture
def used(stopped, ledger):
    """Stopped, with some history."""
    stopped.start()
    ledger.turn("old")
    ledger.turn("older", "claude")
    ledger.check(stopped)
    quit(stopped)
    return stopped


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"not a database" * 100, id="overwritten"),
        pytest.param(lambda data: data[: 2 * PAGE], id="cut short"),
        pytest.param(lambda data: data[:PAGE] + bytes(len(data) - PAGE), id="zeroed"),
    ],
)
def test_one_that_cannot_be_opened_is_set_aside_and_the_user_is_told(used, home, damage, capfd):
    damaged, ledger = damage(home.database.read_bytes()), Ledger()
    home.database.write_bytes(damaged)
    claude_transcript("older").unlink()  # Or the import would bring it back.
    ledger.turn("spooled")
    used.start()
    ledger.turn("live")
    ledger.check(used)
    [aside], [problem], [(status, message)] = kept_aside(home), used.problems(), doctor("set_aside")
    assert (aside.read_bytes() == damaged, status, doctor("database")) == (True, "warning", [])
    assert all(aside.name in told for told in (problem, message, capfd.readouterr().err))


@pytest.mark.slow
@pytest.mark.parametrize(
    "index", ["wait_spans", "changes_by_conversation", "alerts_by_seq", "responses_by_conversation"]
)
def test_damage_first_met_by_an_event_loses_no_event(used, home, ledger, index):
    """Each is written at another stage: after the hook was answered, for the alert, and for a transcript."""
    spoil(home, index)
    used.start()
    for number in range(5):
        ledger.turn(f"s-{number}", "claude")
    eventually(lambda: len(kept_aside(home)), 1)
    ledger.check(used)
    assert (kept_aside(home)[0].name in used.problems()[0], doctor("database")) == (True, [])


@pytest.mark.slow
def test_damage_first_met_by_a_page_is_mended_too(used, home, ledger):
    spoil(home, "usage_totals_any_size")
    used.start()
    assert kept_aside(home) == []  # So the start has not read the whole file.
    with pytest.raises(UserError, match="is damaged"):
        used.get("/api/v1/usage")
    ledger.turn("new")
    eventually(lambda: len(kept_aside(home)), 1)
    ledger.check(used)


@pytest.mark.slow
def test_usage_outlives_a_bad_page_of_responses_and_what_is_read_again_counts_once(used, home, ledger):
    """Cursor has no transcript to read again, and Claude Code has."""
    spoil(home, "responses")
    used.start()
    eventually(lambda: len(kept_aside(home)), 1)
    ledger.turn("older", "claude")
    eventually(lambda: total_output(used), ledger.output.total())
    quit(used)
    used.start()
    ledger.check(used)


@pytest.mark.slow
def test_the_doctor_finds_damage_that_nothing_has_met_and_the_next_start_mends_it(used, home, ledger):
    spoil(home, "invites")
    [(status, message)] = doctor("database")
    assert (status, "is damaged" in message) == ("failure", True)
    used.start()
    ledger.check(used)
    assert (len(kept_aside(home)), doctor("database")) == (1, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "garbling",
    [
        pytest.param("record = zeroblob(50)", id="no JSON"),
        pytest.param("record = CAST(replace(record, '\"agent\"', '\"agemt\"') AS BLOB)", id="a field's name"),
        pytest.param("record = CAST(replace(record, 'About', x'ff') AS BLOB)", id="no UTF-8"),
        pytest.param("record = CAST(replace(record, '\"claude\"', '\"claudu\"') AS BLOB)", id="the agent"),
        pytest.param("record = CAST(replace(record, '\"older\"', '\"oldes\"') AS BLOB)", id="the id"),
        pytest.param("record = CAST(replace(record, '\"done\"', '\"dome\"') AS BLOB)", id="a state"),
    ],
)
def test_a_garbled_record_costs_only_its_own_conversation_and_not_its_usage(used, home, ledger, garbling):
    with closing(sqlite3.connect(home.database)) as connection, connection:
        connection.execute(f"UPDATE conversations SET {garbling} WHERE agent = 'claude'")
    used.start()
    # The import lists it again, from its transcript.
    eventually(lambda: {each["id"]: each["imported"] for each in used.conversations()}, {"old": False, "older": True})
    assert len(kept_aside(home)) == 1
    assert used.get("/api/v1/usage")["total"]["output"] == ledger.output.total()
    ledger.turn("older", "claude")
    eventually(lambda: sorted((each["id"], each["state"]) for each in used.conversations())[-1], ("older", "done"))
    eventually(lambda: used.get("/api/v1/usage")["total"]["output"], ledger.output.total())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("garbling", "set_aside"),
    [
        pytest.param("meta SET value = '{\"cut' WHERE name = 'clock'", 0, id="the clock's note"),
        pytest.param("meta SET value = '[]' WHERE name = 'clock'", 0, id="its shape"),
        pytest.param("alerts SET channels = CAST(x'ff' AS TEXT)", 1, id="text"),
        pytest.param("alerts SET channels = '{'", 1, id="an alert's channels"),
        pytest.param("alerts SET channels = '[]'", 1, id="their shape"),
        pytest.param("transcripts SET position = CAST('[]' AS BLOB) WHERE path LIKE '%~'", 1, id="a position's shape"),
        pytest.param("envelopes SET pending = CAST('{}' AS BLOB)", 0, id="an event still to be applied"),
        pytest.param("transcripts SET position = zeroblob(5) WHERE path NOT LIKE '%~'", 1, id="a half-read query"),
        pytest.param("sqlite_master SET sql = 'CREATE ' || x'ff' WHERE name = 'deletions'", 1, id="the schema"),
    ],
)
def test_a_garbled_value_stops_no_start_and_is_not_copied_again_and_again(used, home, garbling, set_aside):
    with closing(sqlite3.connect(home.database)) as connection:
        connection.execute("INSERT INTO transcripts SELECT conversation, path || '~', position FROM transcripts")
        connection.executescript(f"PRAGMA writable_schema = ON; UPDATE {garbling}")
    used.start()
    assert (len(used.conversations()), len(kept_aside(home))) == (2, set_aside)


@pytest.mark.slow
def test_a_start_that_fails_in_any_way_looks_for_damage(used, home):
    """SQLite reads a row in a zeroed sector without complaint, as one of nulls."""
    set_schema = "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = replace(sql, '{}', '{}')"
    strict, lax = "channels TEXT NOT NULL", "channels TEXT NULL"
    for script in (set_schema.format(strict, lax), "UPDATE alerts SET channels = NULL", set_schema.format(lax, strict)):
        with closing(sqlite3.connect(home.database)) as connection:
            connection.executescript(script)
    used.start()
    assert (len(used.conversations()), len(kept_aside(home))) == (2, 1)


def test_a_bad_page_in_a_table_costs_only_its_own_rows(simulation, home):
    for number in range(60):
        simulation.send(*claude("UserPromptSubmit", f"s-{number:02}"))
    simulation.stop()
    data = home.database.read_bytes()
    start = data.index(b'"id":"s-30"') // PAGE * PAGE
    spared = [f"s-{number:02}" for number in range(60) if b'"id":"s-%02d"' % number not in data[start : start + PAGE]]
    spoil(home, page=start // PAGE + 1)
    assert "is damaged" in cli("history", check=False).stderr + doctor("database")[0][1]
    simulation.start()
    assert (sorted(each["id"] for each in simulation.conversations()), 50 < len(spared) < 60) == (spared, True)


@pytest.mark.slow
def test_two_in_one_second_are_both_kept(simulation, home, monkeypatch):
    monkeypatch.setattr(time, "strftime", lambda *_: "20270101-000000")
    for content in (b"first" * 100, b"second" * 100):
        simulation.stop()
        home.database.write_bytes(content)
        simulation.start()
    assert {path.read_bytes() for path in kept_aside(home)} == {b"first" * 100, b"second" * 100}


@pytest.mark.slow
def test_a_crash_between_moving_the_old_one_and_the_new_one_loses_nothing(used, home, ledger):
    home.database.rename(home.root / "monitor.rescued.db")
    home.damage_mark.touch()
    used.start()
    ledger.check(used)
    assert kept_aside(home) == []


@pytest.mark.slow
def test_a_server_is_mended_at_its_next_start_and_is_sent_what_it_lost(server, app, ledger):
    server.connect(app)
    ledger.turn("before")
    eventually(lambda: view(server) == view(app))
    token = server.pair()
    server.kill()
    spoil(server.home, "changes")
    server.start()
    status, answer = http("GET", f"{server.url}/api/v1/history", token)
    assert (status, "is damaged" in answer["error"]) == (503, True)
    assert "is damaged, and in use" in server.cli("invite", check=False).stderr
    assert kept_aside(server.home) == []
    server.kill()
    server.start()
    ledger.turn("after")
    eventually(lambda: view(server) == view(app))
    assert (len(kept_aside(server.home)), len(server.get("/api/v1/history")["changes"])) == (1, 4)


@pytest.mark.slow
@pytest.mark.parametrize("table", ["conversations", "machines"])
def test_a_garbled_record_does_not_stop_a_servers_start(server, app, ledger, table):
    server.connect(app)
    ledger.turn("before")
    eventually(lambda: view(server) == view(app))
    server.kill()
    with closing(sqlite3.connect(server.home.database)) as connection, connection:
        connection.execute(f"""UPDATE {table} SET record = CAST(replace(record, '"id"', '"ie"') AS BLOB)""")
    server.start()
    ledger.turn("after")
    eventually(lambda: view(server) == view(app))
    assert len(kept_aside(server.home)) == 1


@pytest.mark.slow
def test_damage_that_only_the_servers_own_work_meets_is_mended_at_its_next_start(server, app, ledger):
    server.connect(app)
    with closing(sqlite3.connect(server.home.database)) as connection, connection:
        connection.execute("INSERT INTO push_subscriptions VALUES ('phone', 'address', CAST('{}' AS BLOB))")
    ledger.turn("before")
    eventually(server.home.damage_mark.exists)
    server.kill()
    server.start()
    eventually(lambda: view(server) == view(app))
    assert len(kept_aside(server.home)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["connection.close()", "os._exit(0)"], ids=["closed", "crashed"])
def test_a_newer_database_is_refused_untouched_and_the_spool_is_left_for_that_version(used, home, ledger, ending):
    def stored():
        contents = {path: path.read_bytes() for path in (home.database, *home.spool.iterdir())}
        with suppress(FileNotFoundError):
            contents["log"] = Path(f"{home.database}-wal").read_bytes()
        return contents

    upgrade = f"connection.execute('PRAGMA user_version = {len(MIGRATIONS) + 1}')"
    script = f"import os, sqlite3, sys; connection = sqlite3.connect(sys.argv[1]); {upgrade}; {ending}"
    subprocess.run([sys.executable, "-c", script, home.database], check=True)
    ledger.turn("spooled")
    before = stored()
    for command in (["run", "--headless"], ["history"], ["usage"]):
        result = cli(*command, check=False)
        assert (result.returncode, "from a newer version" in result.stderr) == (1, True)
    [(_, message)] = doctor("database")
    assert ("from a newer version" in message, stored() == before, kept_aside(home)) == (True, True, [])
