"""These signals in, and then nothing: which timers fire, when, and what state they leave."""

from tests.core.story import at, fold, second_of
from tray_monitor.core.events import (
    Details,
    InputRequested,
    Presence,
    PresenceRead,
    PromptSubmitted,
    SessionEnded,
    SubagentEnded,
    SubagentStarted,
    ToolUsed,
    TurnEnded,
)
from tray_monitor.core.records import Process, State
from tray_monitor.core.settings import Settings
from tray_monitor.core.timers import next_timer, slept
from tray_monitor.core.transitions import advance

PROMPT = (0, PromptSubmitted("t-1", "Fix the login"))
WATCHED_PROMPT = (*PROMPT, Details(process=Process(7, 100)))
STOP = TurnEnded(State.DONE, "t-1")
DAY_S = 86_400


def left_alone(*steps, reports_requests=True, **settings):
    """The (second, timer, state) of every timer that fires after these steps."""
    progress, fired = fold(*steps), []
    while signal := next_timer(progress, Settings(**settings), reports_requests=reports_requests):
        progress, _ = advance(progress, signal)
        fired.append((second_of(signal.at_us), signal.event.timer, progress.state))
        assert len(fired) < 10, "a timer fires again and again"
    return fired


def test_silence_becomes_unknown_and_never_done():
    assert left_alone(WATCHED_PROMPT) == [(1800, "unknown", "unknown")]


def test_silence_counts_from_the_last_sign_of_work_and_for_as_long_as_is_set():
    assert left_alone(WATCHED_PROMPT, (50, ToolUsed(turn="t-1")), unknown_after_s=60) == [(110, "unknown", "unknown")]


def test_an_agent_that_reports_no_requests_is_first_noticed_to_be_quiet():
    assert left_alone(WATCHED_PROMPT, reports_requests=False) == [
        (180, "quiet", "working"),
        (1800, "unknown", "unknown"),
    ]
    assert left_alone(WATCHED_PROMPT, reports_requests=False, quiet_after_s=0) == [(1800, "unknown", "unknown")]


def test_no_timer_runs_for_a_live_agent_that_is_busy_or_waits_or_for_an_ended_session():
    for event in (PresenceRead(Presence.BUSY), InputRequested(turn="t-1", call=1), SessionEnded()):
        assert left_alone(WATCHED_PROMPT, (1, event)) == []


def test_with_no_process_to_watch_a_conversation_expires_after_a_day():
    assert left_alone(PROMPT, (5, STOP)) == [(5 + DAY_S, "expire", "done")]


def test_an_agent_that_turns_idle_with_no_stop_was_interrupted():
    assert left_alone(WATCHED_PROMPT, (5, PresenceRead(Presence.IDLE))) == [(5.75, "settle", "interrupted")]


def test_an_agent_that_turns_busy_with_no_prompt_is_working():
    assert left_alone(WATCHED_PROMPT, (5, STOP), (60, PresenceRead(Presence.BUSY))) == [(61.5, "stir", "working")]


def test_a_subagents_result_that_is_never_taken_up_leaves_the_turn_done():
    steps = [(1, SubagentStarted("a")), (2, STOP), (20, SubagentEnded("a", reports_back=True))]
    assert left_alone(WATCHED_PROMPT, *steps) == [(30, "report", "done")]


def test_a_late_sign_of_work_makes_a_timer_void():
    timer = next_timer(fold(WATCHED_PROMPT), Settings(), reports_requests=True)
    progress, changes = advance(fold(WATCHED_PROMPT, (900, ToolUsed(turn="t-1"))), timer)
    assert (progress.state, changes) == ("working", [])


def test_a_busy_status_does_not_vouch_for_the_time_that_the_pc_slept():
    progress = fold(WATCHED_PROMPT, (1, PresenceRead(Presence.BUSY)))
    assert slept(progress, at(10), at(70)) == []
    [signal] = slept(progress, at(10), at(8000))
    _, changes = advance(progress, signal)
    assert [(second_of(each.at_us), each.state) for each in changes] == [(10, "unknown"), (8000, "working")]
