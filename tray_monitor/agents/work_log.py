"""Follows a transcript's tool calls, to-do list and context, and reports only how they stand at the end of a piece.

A call that begins and ends within one piece is never put into words. The file's notes hold numbers, and no text.
"""

from collections.abc import Callable, Iterable
from zlib import crc32

from tray_monitor.agents.agent import Reading
from tray_monitor.agents.fields import Fields
from tray_monitor.core.events import CallsEnded, CallStarted, ContextRead, Details, Signal, TasksRead, Window
from tray_monitor.core.records import TaskCount

_MAX_OPEN = 32


def count_tasks(statuses: Iterable[str | None]) -> TaskCount | None:
    kept = [status for status in statuses if status not in ("cancelled", "deleted")]
    return TaskCount(kept.count("completed"), len(kept)) if kept else None


def listed_tasks(payload: Fields, tool: str, field: str, at_us: int) -> list[Signal]:
    """The to-do list in a hook's payload, if it is of the tool that sets the list. Some runs keep no transcript."""
    tasks = payload.child("tool_input").children(field) if payload.text("tool_name") == tool else []
    return [Signal(at_us + 1, TasksRead(count_tasks(each.text("status") for each in tasks)))] if tasks else []


class WorkLog:
    """Make one for each piece, and call `report` after its last row."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._reported = set(map(int, reading.notes.get("calls", "").split()))
        self._started: dict[int, tuple[int, Callable[[], str | None], bool]] = {}
        self._ended: list[int] = []
        self._tasks: Signal | None = None
        self._context: Signal | None = None

    @property
    def has_calls(self) -> bool:
        return bool(self._reported or self._started)

    def start_call(self, id: str, at_us: int, describe: Callable[[], str | None], *, delegates: bool = False) -> None:
        if len(self._reported) + len(self._started) < _MAX_OPEN:
            self._started[crc32(id.encode())] = (at_us, describe, delegates)

    def end_call(self, id: str) -> None:
        use = crc32(id.encode())
        self._started.pop(use, None)
        if use in self._reported:
            self._reported.remove(use)
            self._ended.append(use)

    def end_all_calls(self) -> None:
        self._ended += sorted(self._reported)
        self._reported.clear()
        self._started.clear()

    def set_tasks(self, at_us: int, statuses: Iterable[str | None]) -> None:
        count = count_tasks(statuses)
        self._tasks = Signal(at_us, TasksRead(count))
        self._reading.notes["tasks"] = "finished" if count and count.done == count.total else ""

    def drop_finished_tasks(self, at_us: int) -> bool:
        """Call it at a new prompt. Return whether there was a finished list."""
        is_finished = self._reading.notes.get("tasks") == "finished"
        if is_finished:
            self.set_tasks(at_us, ())
        return is_finished

    def set_context(self, at_us: int, used: int | None, window: Window | None = None) -> None:
        self._context = Signal(at_us, ContextRead(used), Details(window=window))

    def report(self, actor: str | None) -> None:
        """`actor` is the subagent whose file it is. Its list and its context are not the conversation's."""
        reading = self._reading
        signals = reading.report.signals
        if self._ended:
            signals.append(Signal(0, CallsEnded(tuple(self._ended))))  # It is placed after all that is known.
        for index, (use, (at_us, describe, delegates)) in enumerate(self._started.items()):
            signals.append(Signal(at_us + index, CallStarted(use, describe(), actor, delegates)))  # In their order.
        if actor is None:
            signals += filter(None, (self._tasks, self._context))
        reading.notes["calls"] = " ".join(map(str, sorted({*self._reported, *self._started})))
