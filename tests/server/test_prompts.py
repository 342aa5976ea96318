"""Prompts reach the server, and follow every rule that other excerpts follow."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.server.in_process import Machine, Pair, Running
from tests.server.test_copies import copy_of  # noqa: F401 - a fixture
from tests.server.test_older_versions import batches  # noqa: F401 - a fixture
from tests.support.payloads import BASH, claude, claude_says, claude_transcript, cursor
from tests.support.relay import Relay
from tests.support.simulation import Simulation, envelope
from tray_monitor.core import sync
from tray_monitor.core.records import DAY_US
from tray_monitor.core.timeline import Prompt
from tray_monitor.link.client import ServerClient
from tray_monitor.system.home import Home
from tray_monitor.web import documents

RELEASED = Path(__file__).parents[1] / "formats" / "v0.1.0"


def on_server(server):
    """Each conversation's turns' prompts."""
    listed = server.get("/api/v1/conversations?all=1")["conversations"]
    details = (server.get(f"/api/v1/conversations/{each['key']}") for each in listed)
    return [[turn["prompt"] for turn in each["turns"]] for each in details]


def forwarded(pair):
    pair.forward()
    return on_server(pair.server)


def on_pc(pc):
    details = (documents.detail_document(pc.parts.database, each["key"]) for each in pc.conversations())
    return [[turn["prompt"] for turn in each["turns"]] for each in details]


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.root.rglob("*") if path.is_file()).lower()


def say(pair, *prompts):
    for prompt in prompts:
        pair.turn(turn=f"g-{pair.pc.now_us}", prompt=prompt)


def test_the_phone_gets_each_turns_prompt_whatever_the_pcs_clock_says(pair):
    pair.pc.sleep(3600)
    texts = [f"Step {number}" for number in range(6)]
    for text in texts:
        say(pair, text)
        pair.forward()
    assert on_server(pair.server) == [texts]
    [found] = pair.server.get("/api/v1/search?q=step+3")["conversations"]
    assert found["matched_prompt"] == "Step 3"


def test_a_queued_prompt_and_a_late_one_reach_their_turns(pair):
    late = envelope(*claude("UserPromptSubmit", prompt="First"), pair.pc.now_us)
    pair.pc.send(*claude("PostToolUse", **BASH))
    pair.pc.sleep(1)
    pair.pc.send(*claude("UserPromptSubmit", prompt="Queued"))
    pair.pc.send(*claude("Stop"))
    assert forwarded(pair) == [[None]]
    pair.pc.send(*claude("PostToolUse", turn="p-2", **BASH))
    assert forwarded(pair) == [[None, "Queued"]]
    pair.pc.deliver(late)
    assert forwarded(pair) == [["First", "Queued"]]


def test_a_clock_that_is_set_back_leaves_no_second_copy_on_the_server(pair):
    say(pair, "One", "Two")
    pair.forward()
    pair.pc.set_clock(-3600)
    say(pair, "Three")
    assert forwarded(pair) == [["One", "Two", "Three"]]
    assert pair.server.call(lambda: pair.server.server.database.execute("SELECT * FROM prompts").fetchall()[3:]) == []


@pytest.mark.parametrize(
    ("past", "on_the_pc", "is_sent"), [("missed", True, True), ("imported", True, False), ("forked", False, False)]
)
def test_a_first_prompt_that_only_the_transcript_shows_is_kept_as_its_title_would_be(pair, past, on_the_pc, is_sent):
    pc = pair.pc
    pc.append(claude_transcript(), claude_says("Bygone words", "p-0") | {"sessionId": "s-1", "cwd": "/code/shop"})
    pc.sleep(60)
    if past == "imported":
        pc.import_past()
    pc.send(*claude("SessionStart", source="fork" if past == "forked" else "resume"))
    pc.wait(3)
    pair.forward()
    pc.send(*claude("UserPromptSubmit", prompt="New words"))
    assert forwarded(pair) == [["New words"]]
    assert pc.parts.database.has("prompts WHERE text = 'Bygone words'") is on_the_pc
    assert pair.server.call(lambda: pair.server.server.database.has("prompts WHERE text = 'Bygone words'")) is is_sent
    assert (b"bygone" in on_disk(pair.server.home)) is is_sent


def test_a_timers_prompt_is_not_sent(pair):
    pair.pc.send(*claude("UserPromptSubmit", prompt="Watch it"))
    pair.pc.send(*claude("Stop", session_crons=[{"id": "c1", "prompt": "Tick tock"}]))
    pair.pc.send(*claude("UserPromptSubmit", turn="p-2", prompt="Tick tock"))
    assert forwarded(pair) == [["Watch it", None]]
    assert pair.server.get("/api/v1/search?q=tock")["conversations"] == []


@pytest.mark.parametrize(("name", "strict"), [("status_only", True), ("send_names", False)])
def test_tightening_erases_prompts_and_those_recorded_meanwhile_are_never_sent(pair, name, strict):
    with Relay(pair.server.port) as relay:
        pair.url = relay.url
        say(pair, "Title", "Earlier words")
        assert forwarded(pair) == [["Title", "Earlier words"]]
        pair.pc.configure(**{name: strict})
        say(pair, "Private words")
        assert forwarded(pair) == [[None] * 3]
        assert b"earlier words" not in on_disk(pair.server.home)
        pair.pc.configure(**{name: not strict})
        pair.pc.set_clock(-3600)  # This moves the prompt out of the time that was private.
        say(pair, "Hour one")
        pair.forward()
    assert on_server(pair.server)[0][2] is None
    assert not any(b"Private words" in body for _, body in relay.batches)
    assert on_pc(pair.pc) == [["Title", "Earlier words", "Private words", "Hour one"]]


def test_loosening_sends_the_prompts_from_before_and_after(pair):
    say(pair, "Before")
    pair.pc.sleep(1)
    pair.pc.configure(status_only=True)
    say(pair, "During")
    pair.forward()
    pair.pc.configure(status_only=False)
    say(pair, "After")
    assert forwarded(pair) == [["Before", None, "After"]]


def test_tightening_erases_what_only_the_server_still_has_and_only_of_that_machine(running):
    strict, other = Machine(running), Machine(running, "b" * 16)
    for machine, text in ((strict, "secret words"), (other, "open words")):
        record, at_us = machine.conversation("done"), machine.now_us
        machine.send(record, sync.StretchRecord(record.conversation.key, 0, [], None, (Prompt(at_us, text, at_us),)))
    strict.send(start=sync.Mark(2), to=sync.Mark(2), status_only=True)
    assert (b"secret words" in on_disk(running.home), b"open words" in on_disk(running.home)) == (False, True)


def test_a_deleted_conversations_prompts_leave_both_disks_and_an_old_copy_does_not_bring_them_back(pair, tmp_path):
    say(pair, "Title", "Doomed words", "Last")
    pair.forward()
    pair.replace_database(save_as=tmp_path / "old.db")
    pair.pc.delete(pair.pc.only()["key"])
    pair.forward()
    assert b"doomed words" not in on_disk(pair.pc.home) + on_disk(pair.server.home)
    pair.replace_database(restore=tmp_path / "old.db")
    pair.forward()
    assert b"doomed words" not in on_disk(pair.server.home)


@pytest.mark.parametrize("goes_on", [True, False])
def test_old_prompts_expire_on_both_sides(pair, goes_on):
    say(pair, "Title", "Ancient words", "Last")
    pair.forward()
    for days in (60, 31):
        pair.pc.sleep(days * 86_400)
        pair.server.now_us += days * DAY_US
        say(pair, f"After {days}") if goes_on else pair.pc.send(*cursor("sessionEnd")) if days == 60 else None
        pair.pc.poll()
        pair.forward()
    pair.pc.tidy()
    pair.server.tidy()
    assert b"ancient words" not in on_disk(pair.pc.home)
    assert b"ancient words" not in on_disk(pair.server.home)
    if goes_on:
        assert (on_pc(pair.pc), forwarded(pair)) == ([["After 60", "After 31"]], [[None] * 3 + on_pc(pair.pc)[0]])


def test_a_rescue_carries_the_prompts_and_a_new_server_gets_them(pair, tmp_path):
    say(pair, "One", "Two")
    pair.forward()
    pair.pc.home.damage_mark.touch()
    pair.pc.restart()
    assert (pair.pc.parts.database.set_aside is not None, on_pc(pair.pc)) == (True, [["One", "Two"]])
    (home := Home(tmp_path / "new server")).root.mkdir()
    with Running(home) as new:
        assert forwarded(Pair(pair.pc, new)) == [["One", "Two"]]


@pytest.mark.parametrize("copy_speaks_first", [True, False])
def test_the_prompts_that_a_copied_folder_shares_are_kept_once(pair, copy_of, copy_speaks_first):  # noqa: F811
    say(pair, "One", "Two")
    laptop = copy_of(pair, on_another_pc=False)
    laptop.turn("c-2", prompt="Own")
    for each in (laptop, pair) if copy_speaks_first else (pair, laptop):
        each.forward()
    assert on_pc(laptop.pc) == on_server(pair.server) == [["One", "Two"], ["Own"]]
    assert pair.server.call(lambda: pair.server.server.database.execute("SELECT * FROM prompts").fetchall()[3:]) == []
    pair.pc.delete(pair.pc.only()["key"])
    assert forwarded(pair) == [["Own"]]
    assert pair.server.call(lambda: pair.server.server.database.execute("SELECT text FROM prompts").fetchall()) == [
        ("Own",)
    ]


def test_prompts_move_with_a_turn_that_goes_on_in_a_copy(pair, copy_of):  # noqa: F811
    say(pair, "One")
    pair.pc.send(*cursor("beforeSubmitPrompt", turn="g-2", prompt="Two"))
    pair.forward()
    laptop = copy_of(pair, on_another_pc=False)
    laptop.pc.send(*cursor("postToolUse", turn="g-2"))
    laptop.forward()
    [row] = pair.server.conversations()
    assert (row["machine"], on_server(pair.server)[0][:2]) == ("laptop", ["One", "Two"])
    assert pair.server.call(lambda: pair.server.server.database.execute("SELECT * FROM prompts").fetchall()[2:]) == []


@pytest.mark.slow
def test_an_old_server_gets_no_prompt_until_it_is_upgraded(pair, batches):  # noqa: F811
    say(pair, "Title", "Middle words", "Last")
    assert (forwarded(pair), pair.pc.parts.forwarder.rejected) == ([[None] * 3], 0)
    assert "Middle words" not in str(batches)
    pair.client = ServerClient
    assert forwarded(pair) == [["Title", "Middle words", "Last"]]


@pytest.mark.parametrize(
    ("owner", "prompts", "cause"),
    [
        ("b", [Prompt(15, "Hello")], "another machine's"),
        ("a", [Prompt(20, "Hello")], "outside its stretch"),
        ("a", [Prompt(15, "x" * 201)], "not an excerpt"),
        ("a", [Prompt(15, "Hello", 2**63)], "out of range"),
        ("a", [Prompt(15, "Hello", queue_us=2**63)], "stay on its PC"),
        ("a", [Prompt(15, "Hello")] * (sync.MAX_STRETCH_PROMPTS + 1), "length"),
    ],
)
def test_the_server_refuses_a_prompt_that_does_not_fit(running, owner, prompts, cause):
    _, receipt = Machine(running).send(sync.StretchRecord(owner * 32, 10, [], 20, tuple(prompts)))
    assert [cause in each for each in receipt["rejected"]] == [True]
    assert not running.call(lambda: running.server.database.has("prompts"))


@pytest.mark.parametrize(
    "numbers",
    [
        {"tasks": {"done": 3, "total": 2}},
        {"tasks": {"done": 0, "total": 2**63}},
        {"context": {"used": -1, "size": 10}},
        {"context": {"used": 1, "size": 0}},
    ],
)
def test_the_server_refuses_impossible_tasks_and_contexts(running, numbers):
    machine = Machine(running)
    _, receipt = machine.send(machine.conversation(**numbers))
    assert (len(receipt["rejected"]), running.conversations()) == (1, [])


def test_an_offline_machines_row_says_neither_what_runs_nor_what_is_asked(running):
    machine = Machine(running)
    machine.send(machine.conversation("needs_you", activity="Bash: make", request="Which?", request_kind="question"))
    running.pass_time(100)
    [row] = running.conversations()
    assert (row["activity"], row["request"], row["request_kind"], row["state"]) == (None, None, None, "unknown")


@pytest.mark.parametrize(
    ("forwarding", "is_sent"),
    [
        ("'$.status_only', json('false')", True),
        ("'$.status_only', json('true')", False),
        ("'$.acknowledged.epoch', 3", False),
    ],
    ids=["never private", "private", "perhaps private once"],
)
def test_the_prompts_that_0_1_0_kept_are_masked_again_and_sent_only_if_never_private(
    home, running, forwarding, is_sent
):
    shutil.copy(RELEASED / "data" / "monitor.db", home.database)
    with closing(sqlite3.connect(home.database)) as old, old:
        planted = "replace(CAST(signal AS TEXT), 'an index', 'DB_PASS=hunter2-fake')"
        old.execute(f"UPDATE signals SET signal = CAST({planted} AS BLOB)")
        old.execute(f"UPDATE meta SET value = json_set(value, {forwarding}) WHERE name = 'forwarding'")
    kept = [["ログインを直す"], ["Fix the login test"], ["Add DB_PASS=•••"]]
    with closing(Simulation(home)) as pc:
        assert sorted(on_pc(pc)) == sorted(kept)
        assert sorted(forwarded(Pair(pc, running))) == (sorted(kept) if is_sent else [[None]] * 3)
