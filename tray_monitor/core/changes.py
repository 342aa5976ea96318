"""What one signal adds to a conversation's history, which `timeline` reads back as turns.

A signal can show what began before it, such as a silence. Such a change is stamped earlier than its signal, but always
after `since_us` of the progress before it, so that the changes up to then never have to be rewritten.
"""

from tray_monitor.core import events
from tray_monitor.core.events import Signal, Timer
from tray_monitor.core.progress import Progress, Turn
from tray_monitor.core.records import MINUTE_US, SECOND_US, Change, State
from tray_monitor.core.timeline import WITHIN_A_TURN
from tray_monitor.core.turns import SILENCE_US

# When a turn is found abandoned, a gap up to this long is still taken for work.
_PAUSE_US = MINUTE_US


def changes_between(before: Progress, after: Progress, signal: Signal) -> list[Change]:
    at_us = signal.at_us
    if after.started_us != before.started_us:
        return [Change(after.state, at_us)]
    changes: list[Change] = []

    def add(state: State, from_us: int) -> None:
        earliest_us = changes[-1].at_us if changes else before.since_us + 1
        changes.append(Change(state, min(at_us, max(from_us, earliest_us))))

    last, begun = before.turn, _begun_turn(before, after)
    if begun and last and last.outcome is None and last.hint and before.state is State.WORKING:
        add(last.hint, last.hint_us)
    else:
        if (unsure_us := _unsure_since(before, after, at_us)) is not None:
            add(State.UNKNOWN, unsure_us)
        elif (silent_us := _silent_since(before, after, signal, begun)) is not None:
            add(State.UNKNOWN, silent_us)
        if begun and last and before.state in WITHIN_A_TURN:
            add(last.outcome or last.hint or State.UNKNOWN, begun.started_us)
    if begun and (after.state is State.WORKING or begun.started_us < at_us):
        add(State.WORKING, begun.started_us)
    if after.state is not (changes[-1].state if changes else before.state):
        add(after.state, at_us)
    return changes


def _begun_turn(before: Progress, after: Progress) -> Turn | None:
    """Return the turn that has just begun. None begins during one wait: a subagent's request can outlast a turn."""
    turn = after.turn
    if turn is None or turn.follows_on or before.state is after.state is State.NEEDS_YOU:
        return None
    return turn if before.turn is None or turn.started_us > before.turn.started_us else None


def _unsure_since(before: Progress, after: Progress, at_us: int) -> int | None:
    """Return the start of the time that may have been work, if a wait is over and nothing says when it ended."""
    if not before.maybe_answered or after.state is State.NEEDS_YOU:
        return None
    since_us = max(before.since_us, after.surely_waited_us)
    return since_us if at_us - since_us > SECOND_US else None


def _silent_since(before: Progress, after: Progress, signal: Signal, begun: Turn | None) -> int | None:
    """Return the last sign of life, if this signal shows that the time since then cannot be counted as work."""
    if before.state is not State.WORKING:
        return None
    gap_us, changed = signal.at_us - before.alive_us, after.state is not before.state
    match signal.event:
        case events.TimerFired(Timer.SLEEP, since_us):
            return max(since_us, before.alive_us) if gap_us > SILENCE_US else None
        case events.TimerFired(Timer.UNKNOWN | Timer.EXPIRE):
            silent = changed
        case events.SessionOpened() if changed:  # Its last process died unseen.
            silent = gap_us > _PAUSE_US
        case _ if begun and before.in_turn:
            silent = gap_us > _PAUSE_US
        case _ if before.busy:
            silent = False
        case events.Dismissed():
            silent = gap_us > _PAUSE_US
        case events.ProcessExited() | events.SystemStopped() if before.quiet_us:
            silent = changed
        case events.ToolUsed(duration_us=int(duration_us)):
            silent = gap_us - duration_us > SILENCE_US
        case _:
            silent = gap_us > SILENCE_US and (changed or after.alive_us > before.alive_us)
    return before.alive_us if silent else None
