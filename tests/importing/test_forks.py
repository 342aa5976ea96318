"""A fork begins with copies of its original's responses. Older versions of Claude Code do not mark them."""

import shutil
import sqlite3
from contextlib import closing
from itertools import permutations
from pathlib import Path

import pytest

from tests.importing.sessions import days_ago, output, session, titles, write_rows
from tests.store.test_ledger import MACHINE, first_version
from tests.support.ledger import outputs
from tests.support.payloads import claude, claude_reply, claude_says, claude_transcript
from tests.support.simulation import Simulation, iso
from tray_monitor.core.describe import conversation_key

RECORDED = Path(__file__).parents[1] / "fixtures/recordings/claude/resume/projects"
RECORDED_FORK = "d468a488-2609-462b-9726-65b97b181e25"


def transcript(id, days, replies, *, marked):
    """`replies` are an id, an output and a time each. Only the last is the session's own."""
    rows = [
        claude_reply(name, count, stop_reason="end_turn", timestamp=iso(at_us), requestId=name)
        | ({"session_id": id if name == replies[-1][0] else "s-1"} if marked else {})
        for name, count, at_us in replies
    ]
    prompt = claude_says("The first prompt") | {"timestamp": iso(replies[0][2] - 1000)}
    write_rows(claude_transcript(id), [prompt, *rows], days_ago(days))


def reply(letter, count, days):
    return (f"msg_{letter}123456789", count, days_ago(days))


def delete(simulation, id):
    simulation.delete(next(each["key"] for each in simulation.conversations() if each["id"] == id))


def test_deleting_another_conversation_takes_nothing_from_a_fork_whose_original_is_gone(simulation):
    simulation.configure(keep_days=0)
    session("unrelated")
    simulation.import_past()
    delete(simulation, "unrelated")
    shutil.copy(next(RECORDED.glob(f"*/{RECORDED_FORK}.jsonl")), claude_transcript(RECORDED_FORK))
    simulation.import_past()
    assert outputs(simulation) == {RECORDED_FORK: 80}


@pytest.mark.parametrize("marked", [True, False])
def test_a_fork_of_a_deleted_conversation_counts_just_its_own(simulation, marked):
    first = reply("a", 500, 3)
    transcript("s-1", 3, [first], marked=marked)
    simulation.import_past()
    delete(simulation, "s-1")
    transcript("fork", 2, [first, reply("b", 7, 2)], marked=marked)
    simulation.import_past()
    assert (outputs(simulation), titles(simulation)) == ({"fork": 7}, {"fork": None})


@pytest.mark.parametrize("fork_days", [2, 4])
def test_so_it_does_if_the_original_was_deleted_before_it_was_read(simulation, fork_days):
    simulation.send(*claude("UserPromptSubmit", prompt="Go on"))
    delete(simulation, "s-1")
    first = reply("a", 500, 5)
    transcript("s-1", 3, [first], marked=True)
    transcript("fork", fork_days, [first, reply("b", 7, fork_days)], marked=True)
    simulation.import_past()
    assert (outputs(simulation), output(simulation)) == ({"fork": 7}, 7)


def test_deleting_a_fork_that_was_read_first_leaves_the_original_its_own(simulation):
    first = reply("a", 500, 3)
    transcript("fork", 2, [first, reply("b", 7, 2)], marked=True)
    simulation.import_past()
    delete(simulation, "fork")
    transcript("s-1", 3, [first], marked=True)
    simulation.import_past()
    assert outputs(simulation) == {"s-1": 500}


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize("fork_days", [2, 4])
def test_a_fork_does_not_double_what_the_first_version_summed(home, marked, fork_days):
    first = reply("a", 20, 200)
    first_version(home, conversation_key(MACHINE, "claude", "s-1"), [first[2]], thinned=True)
    transcript("s-1", 3, [first], marked=marked)
    transcript("fork", fork_days, [first, reply("b", 7, fork_days)], marked=marked)
    transcript("earlier-fork", 300, [reply("c", 60, 301), reply("d", 40, 300)], marked=marked)
    with closing(Simulation(home)) as pc:
        pc.import_past()
        assert output(pc) == 127


def test_what_was_deleted_under_the_first_version_does_not_come_back_from_a_fork(home):
    first_version(home, conversation_key(MACHINE, "claude", "other"), [days_ago(9)], thinned=False)
    with closing(sqlite3.connect(home.database)) as old, old:
        deletion = (conversation_key(MACHINE, "claude", "s-1"), days_ago(1))
        old.execute("INSERT INTO tombstones VALUES (99, ?1, ?2, ?2)", deletion)
    transcript("fork", 2, [reply("a", 500, 3), reply("b", 7, 2)], marked=True)
    with closing(Simulation(home)) as pc:
        pc.import_past()
        assert outputs(pc) == {"fork": 7}


@pytest.mark.parametrize("written", list(permutations([1, 2, 3])))
def test_copies_with_no_marks_count_under_the_session_that_was_resumed(simulation, written):
    replies = [reply("a", 500, 6), reply("b", 30, 5), reply("c", 7, 4)]
    for length, days in enumerate(written, 1):
        transcript(f"s-{length}", days, replies[:length], marked=False)
    simulation.import_past()
    assert outputs(simulation) == {"s-1": 500, "s-2": 30, "s-3": 7}
