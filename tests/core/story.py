"""Tells the pure core what happened, as (second, event) pairs, with no database, process or clock."""

from tray_monitor.core.events import Signal
from tray_monitor.core.journal import Journal, add_signals
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import SECOND_US, Conversation, State

START_US = 1_800_000_000 * SECOND_US


def at(second):
    return START_US + round(second * SECOND_US)


def second_of(at_us):
    return (at_us - START_US) / SECOND_US


def signals(*steps):
    """Each step is (second, event), or (second, event, details)."""
    return [Signal(at(second), *rest) for second, *rest in steps]


def fold(*steps):
    """The progress after these steps."""
    return add_signals(Journal(Progress()), signals(*steps))[0].progress


def history(*steps):
    """The (second, state) of each change that these steps make."""
    _, changes = add_signals(Journal(Progress()), signals(*steps))
    return [(second_of(change.at_us), change.state) for change in changes]


def conversation(key="a", state=State.WORKING, since=0, **fields):
    """A conversation that entered `state` at the second `since`."""
    times = {"since_us": at(since), "started_us": at(0), "updated_us": at(since)}
    usual = {"machine_id": "1234abcd", "machine": "desk", "agent": "claude", "id": key}
    return Conversation(key=key, state=state, **usual | times | fields)
