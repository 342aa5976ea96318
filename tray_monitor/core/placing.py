"""Where a transcript's rows fall among a conversation's signals."""

from collections.abc import Iterable

from tray_monitor.core.events import Noted, OutcomeRead, Signal, SubagentEnded, TitleRead
from tray_monitor.core.progress import Progress


def place_rows(signals: Iterable[Signal], progress: Progress, now_us: int) -> list[Signal]:
    """Leaves out what is older than the conversation as we know it, as in a resumed or forked one."""
    placed, noted = [], 0
    for signal in signals:
        at_us = min(signal.at_us, now_us)
        if _is_of_running_turn(signal, progress):
            at_us = _last_moment_of_turn(progress)
        elif at_us < progress.started_us and isinstance(signal.event, Noted):
            noted += 1
            at_us = progress.started_us + noted
        if at_us >= progress.started_us or isinstance(signal.event, TitleRead):
            placed.append(Signal(at_us, signal.event, signal.details))
    return placed


def _last_moment_of_turn(progress: Progress) -> int:
    turn = progress.turn
    return turn.ended_us - 1 if turn and turn.inferred else progress.updated_us + 1


def _is_of_running_turn(signal: Signal, progress: Progress) -> bool:
    """By its id, though stamped before the turn began: the agent's clock is not always the hook's."""
    event, turn = signal.event, progress.turn
    if turn is None or signal.at_us >= turn.started_us:
        return False
    if isinstance(event, SubagentEnded):
        return event.id in progress.subagents and signal.at_us < progress.started_us
    return isinstance(event, OutcomeRead) and turn.ids[-1:] == (event.turn,)
