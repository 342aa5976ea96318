"""What an imported conversation looks like, and how it meets hooks, retention and deletion."""

import json
from datetime import datetime
from itertools import permutations

import pytest

from tests.importing.sessions import days_ago, figures, output, padding, session, stored_bytes, titles, write_rows
from tests.support.past import write_past
from tests.support.payloads import claude, claude_reply, claude_says, claude_transcript, codex_event, codex_rollout
from tray_monitor.store import search
from tray_monitor.tracking.importing.read_job import PIECE_BYTES


@pytest.mark.slow
def test_months_of_transcripts_are_counted_once_with_no_row_in_now_and_no_alert(simulation, user_home):
    past = write_past(user_home, conversations=24, turns=2)
    simulation.configure(keep_days=0)
    simulation.import_past()
    simulation.wait(5)
    assert figures(simulation.usage()["total"]) == past.total()
    assert {(each["agent"], each["id"], each["title"]) for each in simulation.conversations()} == {*past.conversations}
    assert (simulation.overview().rows, simulation.states(), simulation.alerts()) == ((), [], [])
    simulation.restart()
    changes = simulation.parts.database.changes
    simulation.import_past()
    assert (simulation.parts.database.changes, simulation.overview().rows) == (changes, ())


def test_a_recent_conversation_is_listed_with_a_masked_title(simulation, home):
    session(days=2, prompt="Log in with DB_PASS=hunter2-fake please")
    simulation.import_past()
    found = simulation.only()
    expected = {"title": "Log in with DB_PASS=••• please", "project": "shop", "branch": "topic"}
    expected |= {"model": "claude-sonnet-4-5", "state": "unknown", "ended": True, "imported": True}
    assert (found.items() >= expected.items(), found["usage"]["output"]) == (True, 20)
    started, updated = (datetime.fromisoformat(found[name]).timestamp() for name in ("started_at", "updated_at"))
    assert (updated, updated - started) == (pytest.approx(days_ago(2) / 1e6, abs=60), pytest.approx(1))
    assert [each.id for each in search.find(simulation.parts.database, search.Query("log in"))[0]] == ["s-1"]
    assert b"hunter2" not in stored_bytes(home)


def test_an_older_one_adds_to_the_totals_and_leaves_no_text(simulation, home):
    simulation.configure(keep_days=30)
    path = claude_transcript().parent.with_name("C--clients-acme-shop") / "s-1.jsonl"
    session(days=40, prompt="A private matter", path=path)
    simulation.import_past()
    assert simulation.conversations() == []
    assert [(row["project"], row["output"]) for row in simulation.usage("project")["rows"]] == [("shop", 20)]
    assert not [word for word in (b"private matter", b"acme", b"topic") if word in stored_bytes(home)]
    simulation.configure(keep_days=60)
    simulation.import_past()
    assert (titles(simulation), output(simulation)) == ({"s-1": "A private matter"}, 20)


@pytest.mark.slow
@pytest.mark.parametrize("at_once", [True, False])
def test_one_that_began_long_ago_and_went_on_lately_has_its_title(simulation, at_once):
    simulation.configure(keep_days=30)
    path = session(days=40, more=padding(PIECE_BYTES + 200_000) if at_once else ())
    if not at_once:
        simulation.import_past()
    write_rows(path, [claude_reply("later", 5)], days_ago(1), "a")
    simulation.import_past()
    assert (titles(simulation), output(simulation)) == ({"s-1": "Fix the login"}, 25)


def test_projects_of_one_name_are_told_apart_whether_or_not_they_are_listed(simulation):
    session("a", days=1, cwd="/code/client-a/frontend", output=1)
    session("b", days=400, cwd="/code/client-b/frontend", output=2)
    helper = claude_transcript("a").with_suffix("") / "subagents/agent-1.jsonl"
    write_rows(helper, [claude_reply("helped", 4, cwd="/code/elsewhere", isSidechain=True)], days_ago(0.9))
    simulation.import_past()
    by_project = {row["project"]: row["output"] for row in simulation.usage("project")["rows"]}
    assert by_project == {"client-a/frontend": 5, "client-b/frontend": 2}
    assert (simulation.only()["project"], simulation.only()["title"]) == ("client-a/frontend", "Fix the login")


def test_totals_outlive_the_transcripts_and_retention(simulation):
    path = session()
    simulation.configure(keep_days=30)
    simulation.import_past()
    kept = path.read_bytes()
    path.unlink()
    simulation.import_past()
    simulation.sleep(40 * 86_400)
    simulation.tidy()
    assert (simulation.conversations(), output(simulation)) == ([], 20)
    simulation.write(path, kept)
    simulation.import_past()
    assert (simulation.conversations(), output(simulation)) == ([], 20)


def test_a_plan_limit_in_a_rollout_raises_no_alert(simulation):
    window = {"used_percent": 97, "window_minutes": 300, "resets_at": simulation.now_us // 10**6 + 3600}
    counts = {"input_tokens": 9, "output_tokens": 7}
    rows = [
        {"type": "session_meta", "payload": {"id": "x-1"}},
        {"type": "token_usage_record", "payload": {"response_id": "r", "model": "gpt-5", "usage": counts}},
        codex_event("token_count", rate_limits={"primary": window}),
    ]
    write_rows(codex_rollout(), rows, simulation.now_us - 1000)
    simulation.import_past()
    simulation.wait(5)
    assert (output(simulation), simulation.alerts(), simulation.screen.alerts) == (7, [], [])


@pytest.mark.parametrize("order", list(permutations(("import", "restart", "prompt"))), ids="-".join)
def test_a_resumed_session_is_one_ordinary_conversation_in_any_order(simulation, order):
    path = session()
    steps = {
        "import": simulation.import_past,
        "restart": simulation.restart,
        "prompt": lambda: simulation.send(*claude("UserPromptSubmit", prompt="Go on")),
    }
    for name in order:
        steps[name]()
    simulation.wait(1)
    assert [row.conversation.state for row in simulation.overview().rows] == ["working"]
    simulation.append(path, claude_says("Go on"), claude_reply("new", 5, stop_reason="end_turn"))
    simulation.import_past()
    assert (simulation.state(), simulation.only()["usage"]["output"]) == ("working", 25)
    simulation.send(*claude("Stop"))
    simulation.wait(1)
    expected = {"state": "done", "ended": False, "imported": False, "title": "Fix the login", "project": "shop"}
    assert simulation.only().items() >= expected.items()
    assert (output(simulation), simulation.alerts()) == (25, ["done"])


def test_what_ran_without_hooks_is_added_to_a_conversation_that_has_ended(simulation):
    simulation.send(*claude("UserPromptSubmit", prompt="Fix it"))
    simulation.append(claude_transcript(), claude_reply("first"))
    simulation.send(*claude("Stop"))
    simulation.send(*claude("SessionEnd"))
    for wait_s in (60, 86_400):  # While it is still listed, and afterwards.
        simulation.wait(wait_s)
        before, rows = simulation.only(), len(simulation.overview().rows)
        simulation.append(claude_transcript(), claude_reply(f"after-{wait_s}", 5))
        simulation.import_past()
        simulation.wait(1)
        assert simulation.only() | {"usage": None} == before | {"usage": None}
        assert simulation.only()["usage"]["output"] == before["usage"]["output"] + 5
        assert (len(simulation.overview().rows), simulation.alerts()) == (rows, ["done"])


def test_a_deleted_conversation_comes_back_neither_from_its_file_nor_from_a_fork(simulation, home):
    path = session(prompt="A private matter")
    simulation.import_past()
    simulation.delete(simulation.only()["key"])
    copies = [json.loads(line) | {"session_id": "s-1", "sessionId": "fork"} for line in path.read_text().splitlines()]
    write_rows(claude_transcript("fork"), [*copies, claude_reply("own", 5, session_id="fork")], days_ago(0.5))
    session("other", days=3, prompt="Another matter", output=100)
    path.rename(path.parent.parent / path.name)
    simulation.import_past()
    assert (titles(simulation), output(simulation)) == ({"fork": None, "other": "Another matter"}, 105)
    assert b"private matter" not in stored_bytes(home)


def test_after_deleting_everything_nothing_from_before_comes_back(simulation, home):
    session("known", prompt="A private matter")
    simulation.import_past()
    paths = {id: session(id, prompt="A private matter") for id in ("unread", "resumed", "unhooked")}
    simulation.delete(None)
    simulation.import_past()
    assert (simulation.conversations(), output(simulation)) == ([], 0)
    simulation.send(*claude("UserPromptSubmit", "resumed", prompt="Go on"))
    simulation.append(paths["resumed"], claude_reply("new", 5))
    simulation.append(paths["unhooked"], claude_reply("newer", 1))
    simulation.wait(1)
    simulation.import_past()
    assert (titles(simulation), output(simulation)) == ({"resumed": "Go on", "unhooked": None}, 6)
    assert b"private matter" not in stored_bytes(home)
