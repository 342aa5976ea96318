"""These conversations in, these rows and this icon out."""

import pytest

from tests.core.story import at, conversation
from tray_monitor.core.overview import Overview, make_overview
from tray_monitor.core.records import State

COUNTS_FOR_S = 1800
DAY_S = 86_400


def glance(*conversations, now=100):
    """The keys of each row, then the icon's state and figure."""
    overview = make_overview(conversations, at(now), COUNTS_FOR_S)
    return ["+".join(row.keys) for row in overview.rows], overview.state, overview.count


def test_nothing_running_is_an_idle_icon():
    assert make_overview([], at(0), COUNTS_FOR_S) == Overview((), State.IDLE, 0, None)


def test_rows_go_by_urgency():
    rows, state, count = glance(*(conversation(state.value, state) for state in sorted(State)))
    assert rows == ["needs_you", "failed", "done", "working", "unknown", "interrupted", "idle"]
    assert (state, count) == ("needs_you", 1)


def test_the_icon_counts_only_the_most_urgent_state_whose_newest_row_comes_first():
    waiting = [conversation("old", State.NEEDS_YOU, since=1), conversation("new", State.NEEDS_YOU, since=2)]
    assert glance(conversation("busy"), *waiting) == (["new", "old", "busy"], "needs_you", 2)


@pytest.mark.parametrize(
    ("fields", "now", "expected"),
    [
        ({}, COUNTS_FOR_S - 1, (["a"], "done", 1)),
        ({}, COUNTS_FOR_S, (["a"], "idle", 0)),
        ({}, DAY_S, ([], "idle", 0)),
        ({"seen": True}, 1, ([], "idle", 0)),
        ({"ended": True}, 1, (["a"], "done", 1)),
        ({"ended": True}, COUNTS_FOR_S, ([], "idle", 0)),
    ],
)
def test_a_finished_row_counts_until_it_is_seen_or_old(fields, now, expected):
    assert glance(conversation("a", State.DONE, **fields), now=now) == expected


def test_a_request_counts_however_old_it_is_and_although_it_was_seen():
    assert glance(conversation("a", State.NEEDS_YOU, seen=True), now=9 * DAY_S) == (["a"], "needs_you", 1)


def test_an_old_failure_goes_below_work():
    rows = conversation("failed", State.FAILED), conversation("busy")
    assert glance(*rows, now=COUNTS_FOR_S) == (["busy", "failed"], "working", 1)


def test_an_offline_machines_row_counts_for_a_day():
    offline = conversation("a", State.UNKNOWN, offline_state=State.WORKING)
    assert [glance(offline, now=now)[2] for now in (DAY_S - 1, DAY_S)] == [1, 0]


def test_a_projects_scripted_runs_share_a_row_behind_the_most_urgent():
    runs = [
        conversation("a", State.DONE, scripted=True, project="shop"),
        conversation("b", State.FAILED, scripted=True, project="shop"),
        conversation("c", State.DONE, scripted=True, project="blog"),
    ]
    assert glance(*runs) == (["b+a", "c"], "failed", 1)


def test_it_says_when_its_first_finished_row_grows_old():
    rows = conversation("a", State.DONE, since=30), conversation("b", State.FAILED, since=10), conversation("c")
    assert make_overview(rows, at(100), COUNTS_FOR_S).stale_at_us == at(10 + COUNTS_FOR_S)
