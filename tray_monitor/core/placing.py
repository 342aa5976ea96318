"""Where a transcript's rows fall among a conversation's signals."""

from collections.abc import Iterable

from msgspec.structs import replace

from tray_monitor.core.events import NameRead, Noted, OutcomeRead, Signal, TitleRead, ToolsReturned, TriggerRead
from tray_monitor.core.journal import Journal
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import State
from tray_monitor.core.titles import has_name


def place_rows(signals: Iterable[Signal], journal: Journal, now_us: int) -> list[Signal]:
    """Give a file's signals their times. Rows from before the conversation began, as in a fork, are dropped."""
    placed, noted, progress = [], 0, journal.progress
    for signal in signals:
        at_us, event = min(signal.at_us, now_us), signal.event
        if isinstance(event, NameRead):
            if not has_name(progress, event):
                # After all that is known, and no later: a timer that is overdue fires after the last signal.
                placed.append(Signal(journal.latest_us + 1, _dated(event, progress)))
            continue
        if isinstance(event, TitleRead) and event.latest and progress.prompted:
            continue
        if isinstance(event, ToolsReturned) and (signal.at_us > now_us or not progress.requests):
            continue
        if isinstance(event, TriggerRead):
            if not (event.by_timer or progress.by_timer or progress.scheduled):
                continue  # Nearly every turn is the user's, and is taken for that anyway.
            if progress.turn and event.turn in progress.turn.ids:
                at_us = max(at_us, progress.started_us)  # A first turn's row is written before any hook runs.
        elif isinstance(event, OutcomeRead) and _is_of_running_turn(event, signal.at_us, progress):
            at_us = _last_moment_of_turn(progress)
            # Its true time is not known, and a turn that completes has a hook to say when.
            event = replace(event, final=event.final and event.outcome is not State.DONE)
        elif at_us < progress.started_us and isinstance(event, Noted):
            noted += 1
            at_us = progress.started_us + noted
        if at_us >= progress.started_us or isinstance(event, TitleRead):
            placed.append(Signal(at_us, event, signal.details))
    return placed


def _dated(name: NameRead, progress: Progress) -> NameRead:
    """A fork's first name is its original's, whatever date the agent puts on it."""
    is_inherited = progress.forked and not (progress.given_name or progress.generated_name)
    return replace(name, since_us=0) if is_inherited else name


def _last_moment_of_turn(progress: Progress) -> int:
    turn = progress.turn
    return turn.ended_us - 1 if turn and turn.inferred else progress.updated_us + 1


def _is_of_running_turn(event: OutcomeRead, at_us: int, progress: Progress) -> bool:
    """Whether an outcome has the running turn's id but an earlier time: the agent's clock is not always the hook's."""
    turn = progress.turn
    return turn is not None and at_us < turn.started_us and turn.ids[-1:] == (event.turn,)
