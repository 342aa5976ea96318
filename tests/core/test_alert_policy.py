"""These signals and settings in, these alerts and verdicts out."""

import pytest

from tests.core.story import at, conversation, fold
from tray_monitor.core.alerts import Alerted, Situation, due_alert, limit_step, reason_to_hold, still_holds
from tray_monitor.core.delivery import Outcome
from tray_monitor.core.events import (
    Details,
    InputRequested,
    PromptSubmitted,
    SessionEnded,
    SubagentEnded,
    SubagentStarted,
    ToolUsed,
    TurnEnded,
)
from tray_monitor.core.phone import UserActivity, is_present, judge
from tray_monitor.core.records import Alert, PlanLimit, State
from tray_monitor.core.settings import Settings

PROMPT = PromptSubmitted("t-1", "Fix the login")
ASK = InputRequested(turn="t-1", call=1)
STOP = TurnEnded(State.DONE, "t-1")


def alerts_for(*events):
    """The kinds that are due when the events come a second apart."""
    steps, alerted, kinds = list(enumerate(events)), Alerted(), []
    for second, _ in steps:
        kind, alerted = due_alert(fold(*steps[: second + 1]), alerted, at(second))
        kinds.append(kind)
    return [kind for kind in kinds if kind]


def alert(kind="done", **fields):
    """Raised at second 0, for a turn that took ten seconds."""
    return Alert(
        1, kind, at(0), "group", conversation(state=State(kind), project="shop", turn_started_us=at(-10), **fields)
    )


def situation(second=0, *, paused=False, **settings):
    """It is 23:00."""
    return Situation(at(second), 23 * 60, Settings(**settings), paused)


STORIES = {
    "a turn": ([PROMPT, STOP], ["done"]),
    "a stop that comes twice": ([PROMPT, STOP, STOP, SessionEnded()], ["done"]),
    "two turns": ([PROMPT, STOP, PromptSubmitted("t-2", "More"), TurnEnded(State.FAILED, "t-2")], ["done", "failed"]),
    "an interruption": ([PROMPT, TurnEnded(State.INTERRUPTED, "t-1")], []),
    "two requests in one wait": ([PROMPT, ASK, InputRequested(turn="t-1", call=2)], ["needs_you"]),
    "two waits": ([PROMPT, ASK, ToolUsed(turn="t-1", call=1), ASK, STOP], ["needs_you", "needs_you", "done"]),
    "a stop while a subagent runs": ([PROMPT, SubagentStarted("a"), STOP], []),
    "that subagent's end": ([PROMPT, SubagentStarted("a"), STOP, SubagentEnded("a")], ["done"]),
    "a tick of the agent's own timer": ([PromptSubmitted("t-1", "Check", by_timer=True), STOP], []),
}


@pytest.mark.parametrize(("events", "kinds"), STORIES.values(), ids=STORIES)
def test_each_piece_of_news_alerts_once(events, kinds):
    assert alerts_for(*events) == kinds


@pytest.mark.parametrize(("last", "age_s", "kind"), [(STOP, 59, "done"), (STOP, 60, None), (ASK, 9000, "needs_you")])
def test_an_end_is_news_for_a_minute_and_a_request_while_it_waits(last, age_s, kind):
    assert due_alert(fold((-1, PROMPT), (0, last)), Alerted(), at(age_s))[0] == kind


def test_a_subagents_own_conversation_never_alerts():
    assert due_alert(fold((0, PROMPT, Details(is_subagent=True)), (1, STOP)), Alerted(), at(1))[0] is None


@pytest.mark.parametrize(
    ("now", "holds"),
    [
        (conversation(state=State.NEEDS_YOU), True),
        (conversation(state=State.WORKING), False),
        (conversation(state=State.NEEDS_YOU, seen=True), False),
        (conversation(state=State.UNKNOWN, offline_state=State.NEEDS_YOU), False),
        (None, False),
    ],
    ids=["waiting", "answered", "seen", "offline", "deleted"],
)
def test_an_alert_holds_until_it_is_dealt_with(now, holds):
    assert still_holds("needs_you", now) is holds


@pytest.mark.parametrize(
    ("raised", "now", "reason"),
    [
        (alert(), situation(), None),
        (alert(), situation(paused=True), Outcome.PAUSED),
        (alert(), situation(quiet_hours="22:00-07:00"), Outcome.QUIET_HOURS),
        (alert(), situation(quiet_hours="07:00-23:00"), None),
        (alert(), situation(notify_done=False), Outcome.TURNED_OFF),
        (alert("failed"), situation(notify_done=False), None),
        (alert(), situation(muted_projects=("shop",)), Outcome.MUTED),
        (alert(), situation(muted_projects=("workshop",)), None),
        (alert(scripted=True), situation(notify_scripted=False), Outcome.SCRIPTED),
        (alert(), situation(skip_turns_under_s=11), Outcome.SHORT_TURN),
        (alert(), situation(skip_turns_under_s=10), None),
        (alert("failed"), situation(skip_turns_under_s=11), None),
    ],
)
def test_what_holds_an_alert_back(raised, now, reason):
    assert reason_to_hold(raised, now) is reason


@pytest.mark.parametrize(
    ("raised", "now", "at_pc", "verdict"),
    [
        (alert(), situation(), False, Outcome.AWAY),
        (alert(), situation(), True, Outcome.AT_THE_PC),
        (alert(), situation(phone="always"), True, Outcome.SENT),
        (alert(), situation(phone="never"), False, Outcome.TURNED_OFF),
        (alert(), situation(paused=True), False, Outcome.PAUSED),
        (alert(), situation(1801), False, Outcome.STALE),
        (alert(scripted=True), situation(), False, Outcome.ONLY_FAILURES),
        (alert("needs_you"), situation(59), True, Outcome.AT_THE_PC),
        (alert("needs_you"), situation(60), True, Outcome.UNANSWERED),
        (alert("needs_you"), situation(9000), False, Outcome.AWAY),
    ],
)
def test_what_goes_to_the_phone(raised, now, at_pc, verdict):
    assert judge(raised, now, at_pc=at_pc) is verdict


def test_a_result_that_was_unseen_follows_the_user_who_leaves_the_pc():
    assert judge(alert(), situation(300), at_pc=False, last=Outcome.AT_THE_PC) is Outcome.LEFT_UNSEEN


def test_the_user_is_away_once_the_pc_is_locked_or_idle_or_cannot_tell():
    activities = [UserActivity(119, False), UserActivity(120, False), UserActivity(0, True), None]
    assert [is_present(each, Settings()) for each in activities] == [True, False, False, False]


@pytest.mark.parametrize(("used", "now", "step"), [(79.9, 0, 0), (80, 0, 80), (95, 0, 95), (99, 600, 0)])
def test_a_plan_limit_alerts_at_two_steps_until_its_window_resets(used, now, step):
    assert limit_step(PlanLimit("claude", 300, used, resets_at_us=at(600), at_us=at(0)), at(now)) == step
