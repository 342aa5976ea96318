"""These signals in, this state out."""

from itertools import permutations

import pytest

from tests.core.story import at, fold, history, signals
from tray_monitor.core.events import (
    Details,
    Dismissed,
    EventsLost,
    IdleNoticed,
    InputRequested,
    OutcomeRead,
    Presence,
    PresenceRead,
    ProcessExited,
    PromptSubmitted,
    RequestAnswered,
    SessionEnded,
    SessionOpened,
    SubagentEnded,
    SubagentStarted,
    ToolUsed,
    TurnEnded,
)
from tray_monitor.core.journal import Journal, add_signals
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import Process, State

PROMPT = PromptSubmitted("t-1", "Fix the login")
ASK = InputRequested("Bash: make", turn="t-1", call=1, exact_call=True)
ASKED_TOOL = ToolUsed("Bash", turn="t-1", call=1)
OTHER_TOOL = ToolUsed("Read", turn="t-1", call=2)
STOP = TurnEnded(State.DONE, "t-1")
AGENT = Process(7, 100)

STORIES = {
    "a session that has only opened": ([SessionOpened()], "idle"),
    "a prompt": ([PROMPT], "working"),
    "a tool whose prompt was missed": ([OTHER_TOOL], "working"),
    "a request": ([PROMPT, ASK], "needs_you"),
    "a request whose tool has run": ([PROMPT, ASK, ASKED_TOOL], "working"),
    "a request that the user answered": ([PROMPT, ASK, RequestAnswered(call=1)], "working"),
    "a request beside a parallel tool": ([PROMPT, ASK, OTHER_TOOL], "needs_you"),
    "one of two requests answered": ([PROMPT, ASK, InputRequested(turn="t-1", call=3), ASKED_TOOL], "needs_you"),
    "a dialog that only the agent's status shows": ([PROMPT, PresenceRead(Presence.WAITING)], "needs_you"),
    "a stop": ([PROMPT, STOP], "done"),
    "a stop with a request open": ([PROMPT, ASK, STOP], "done"),
    "a failure": ([PROMPT, TurnEnded(State.FAILED, "t-1")], "failed"),
    "a second report of the same end": ([PROMPT, STOP, TurnEnded(State.FAILED, "t-1")], "done"),
    "a tool that trails its turn's stop": ([PROMPT, STOP, OTHER_TOOL], "done"),
    "the last turn's stop during the next": ([PROMPT, STOP, PromptSubmitted("t-2", "More"), STOP], "working"),
    "a stop while a subagent runs": ([PROMPT, SubagentStarted("a"), STOP], "working"),
    "the last subagent's end": ([PROMPT, SubagentStarted("a"), STOP, SubagentEnded("a")], "done"),
    "an interruption in the transcript": ([PROMPT, OutcomeRead(State.INTERRUPTED, "t-1")], "interrupted"),
    "a hook that corrects the transcript": ([PROMPT, OutcomeRead(State.INTERRUPTED, "t-1"), STOP], "done"),
    "an idle agent that sent no stop": ([PROMPT, IdleNoticed(State.INTERRUPTED)], "interrupted"),
    "a session that ends in mid-turn": ([PROMPT, SessionEnded()], "interrupted"),
    "a session that ends after its turn": ([PROMPT, STOP, SessionEnded()], "done"),
    "lost events": ([PROMPT, EventsLost()], "unknown"),
    "a dismissed request": ([PROMPT, ASK, Dismissed()], "unknown"),
    "work after a dismissal": ([PROMPT, Dismissed(), OTHER_TOOL], "working"),
}


@pytest.mark.parametrize(("events", "state"), STORIES.values(), ids=STORIES)
def test_events_a_second_apart_give_their_state(events, state):
    assert fold(*enumerate(events)).state == state


@pytest.mark.parametrize(("exited", "outcome"), [(AGENT, ("interrupted", True)), (Process(8, 100), ("working", False))])
def test_only_the_agents_own_exit_ends_its_conversation(exited, outcome):
    progress = fold((0, PROMPT, Details(process=AGENT)), (1, ProcessExited(exited)))
    assert (progress.state, progress.ended) == outcome


def test_a_run_that_nobody_attends_never_needs_you():
    assert fold((0, PROMPT, Details(attended=False)), (1, ASK)).state == "working"


def test_the_first_prompt_stays_the_title():
    assert fold((0, PROMPT), (1, STOP), (2, PromptSubmitted("t-2", "More"))).title == "Fix the login"


TURN = [(0, PROMPT), (5, ASK), (9, ASKED_TOOL), (12, STOP)]


def test_the_history_has_each_change_once_although_every_signal_comes_twice():
    assert history(*TURN, *TURN) == [(0, "working"), (5, "needs_you"), (9, "working"), (12, "done")]


def test_a_long_silence_is_not_counted_as_work():
    assert history((0, PROMPT), (60, OTHER_TOOL), (7200, STOP)) == [(0, "working"), (60, "unknown"), (7200, "done")]


def test_every_order_of_arrival_gives_the_same_progress():
    for order in permutations(signals(*TURN)):
        journal = Journal(Progress())
        for signal in order:
            journal, _ = add_signals(journal, [signal])
        assert journal.progress == fold(*TURN)


def test_a_journal_says_when_a_signal_is_too_late_for_the_steps_that_it_remembers():
    journal, _ = add_signals(Journal(Progress()), signals(*((second, OTHER_TOOL) for second in range(100))))
    assert (journal.reaches(at(95)), journal.reaches(at(5))) == (True, False)
