"""What a conversation is doing: the calls that run, its to-do list and its context. None of it bears on its state."""

from tray_monitor.core import events
from tray_monitor.core.events import Details
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import Context, State

_MAX_CALLS = 32
_NEAR = 0.1  # Of a point at which the agent compacts.

Fact = events.CallStarted | events.CallsEnded | events.TasksRead | events.ContextRead


def apply_fact(progress: Progress, event: Fact) -> None:
    match event:
        case events.CallStarted() if progress.running and event.use not in progress.recent_uses:
            progress.calls = (*(call for call in progress.calls if call.use != event.use), event)[-_MAX_CALLS:]
        case events.CallsEnded():
            progress.calls = tuple(call for call in progress.calls if call.use not in event.uses)
        case events.TasksRead():
            progress.to_do = event.count
        case events.ContextRead():
            progress.context_used = event.used


def drop_finished(progress: Progress, before: Progress, event: events.Event) -> None:
    """Forget the calls, and the finished list, that an event shows to be past."""
    turn, last = progress.turn, before.turn
    is_new_turn = turn is not None and (last is None or turn.started_us > last.started_us)
    if isinstance(event, events.PromptSubmitted) and (is_new_turn or (last and last.unconfirmed)):
        to_do, only_takes_up_a_result = progress.to_do, not (event.by_user or event.by_timer)
        if to_do and to_do.done == to_do.total and not only_takes_up_a_result:
            progress.to_do = None
    if progress.calls:
        used = event.use if isinstance(event, events.ToolUsed) else None
        goes_on = progress.in_turn and not is_new_turn
        progress.calls = tuple(
            call
            for call in progress.calls
            if call.use != used and (call.actor in progress.subagents if call.actor else goes_on)
        )


def note_window(progress: Progress, details: Details) -> None:
    """Call it before the details' model is taken: another model's window is not known until its agent says."""
    is_other = details.model and progress.model and _base(details.model) != _base(progress.model)
    progress.window = details.window or (None if is_other else progress.window)


def activity_of(progress: Progress) -> str | None:
    """The agent's oldest call, which those after it may be waiting for. While it has none, a subagent's."""
    if progress.state is not State.WORKING or not progress.calls:
        return None
    return min(progress.calls, key=lambda call: (call.delegates, call.actor is not None)).text


def context_of(progress: Progress) -> Context | None:
    used, window = progress.context_used, progress.window
    if used is None or window is None or used > window.size:
        return None
    near_first = window.tries_at is not None and abs(used - window.tries_at) <= _NEAR * window.tries_at
    return Context(used, window.size, compacts_soon=near_first or used >= (1 - _NEAR) * window.compacts_at)


def _base(model: str) -> str:
    """A hook may add a variant, such as "[1m]", that the transcript leaves out."""
    return model.partition("[")[0]
