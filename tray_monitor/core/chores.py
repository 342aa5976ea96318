"""Work that the user starts with a command such as `/compact`, and that no hook announces or ends."""

from msgspec.structs import replace

from tray_monitor.core import events, turns
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import SECOND_US, State

# Nobody has turned to other work before this, so a shorter chore is no turn and raises no alert.
_LONG_US = 5 * SECOND_US


def chore_started(progress: Progress, at_us: int, event: events.ChoreStarted) -> None:
    if not (progress.running or progress.ended or _hooks_know(progress, event.turn)):
        progress.chore_us = at_us


def chore_ended(progress: Progress, at_us: int, event: events.ChoreEnded) -> None:
    progress.chore_us = 0
    turn = progress.turn
    if progress.ended or _hooks_know(progress, event.turn):
        return
    if turn and turn.outcome is None:
        if not turn.unconfirmed:
            return
        if at_us - turn.started_us < _LONG_US:
            progress.turn, progress.dismissed = turn.previous, None
            return
    else:
        started_us = at_us - (event.duration_us or 0)
        if at_us - started_us < _LONG_US or progress.running or (turn and turn.ended_us > started_us + SECOND_US):
            return
        turn = turns.start_turn(progress, at_us, event.turn, started_us=started_us)
    turns.end_turn(progress, turn, at_us, event.outcome, event.error, inferred=True)
    turns.mark_active(progress, at_us)


def compacted(progress: Progress, at_us: int) -> None:
    """Note a compaction as a hint that the turn is done. The agent also compacts by itself, and then goes on."""
    turn = progress.turn
    if turn and turn.unconfirmed and turn.outcome is None and at_us - turn.started_us >= _LONG_US:
        progress.turn = replace(turn, hint=State.DONE, hint_us=at_us)


def _hooks_know(progress: Progress, turn_id: str | None) -> bool:
    return turn_id in progress.past_turns or (progress.turn is not None and turn_id in progress.turn.ids)
