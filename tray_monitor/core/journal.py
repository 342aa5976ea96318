"""Applies signals in order of time, whatever order they arrive in."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.core.events import Signal, TimerFired
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import Change
from tray_monitor.core.transitions import advance

_REMEMBERED_STEPS = 24


class Step(Struct, frozen=True):
    signal: Signal
    progress: Progress  # After the signal.


class Journal(Struct, frozen=True):
    """Holds a conversation's latest signals, which are enough to put a slightly late signal in its place."""

    base: Progress  # Before the steps.
    base_us: int = -1  # The time of the last signal before the steps.
    steps: tuple[Step, ...] = ()

    @property
    def progress(self) -> Progress:
        return self.steps[-1].progress if self.steps else self.base

    @property
    def latest_us(self) -> int:
        return self.steps[-1].signal.at_us if self.steps else self.base_us

    def reaches(self, at_us: int) -> bool:
        """Whether a signal of this time can be added. If not, add all the signals to an empty journal."""
        return at_us > self.base_us

    def first_open_us(self, at_us: int) -> int:
        """Return the time from which `add_signals` rewrites the changes, if it is given signals from `at_us` on."""
        earlier = (step.progress for step in reversed(self.steps) if step.signal.at_us < at_us)
        return next(earlier, self.base).since_us + 1


def add_signals(journal: Journal, signals: Iterable[Signal]) -> tuple[Journal, list[Change]]:
    """Fold signals in. Return the new journal, and the changes that replace those from `first_open_us` on."""
    pending = list(signals)
    earliest_us = min(signal.at_us for signal in pending)
    steps = [step for step in journal.steps if step.signal.at_us < earliest_us]
    pending += [step.signal for step in journal.steps[len(steps) :]]
    if len(pending) > 1:
        # The encoding breaks ties the same way every time, and removes repeats.
        unique = {(signal.at_us, msgspec.json.encode(signal)): signal for signal in pending}
        pending = [unique[key] for key in sorted(unique)]
    progress = steps[-1].progress if steps else journal.base
    base, base_us = journal.base, journal.base_us
    changes: list[Change] = []
    for signal in pending:
        progress, added = advance(progress, signal)
        changes += added
        steps.append(Step(signal, progress))
        if len(steps) > _REMEMBERED_STEPS:
            oldest = steps.pop(0)
            base, base_us = oldest.progress, oldest.signal.at_us
    return Journal(base, base_us, tuple(steps)), changes


def moved_back(signal: Signal, by_us: int) -> Signal:
    """The signal as it would have been stamped by a clock that has since been set back."""
    event = signal.event
    if isinstance(event, TimerFired):
        event = replace(event, since_us=event.since_us - by_us)
    return Signal(signal.at_us - by_us, event, signal.details)
