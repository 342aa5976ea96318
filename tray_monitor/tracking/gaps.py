"""Marks the conversations whose events the hook had to drop, so that none keeps a state that may be false."""

from collections.abc import Sequence

from tray_monitor.agents.agent import Report
from tray_monitor.core.events import EventsLost, Signal
from tray_monitor.hook.losses import Gap, conversation_digest
from tray_monitor.store.timekeeping import Timekeeper
from tray_monitor.tracking.conversations import Conversations, Tracked


def note_gaps(conversations: Conversations, timekeeper: Timekeeper, gaps: Sequence[Gap]) -> set[str]:
    """Add an `EventsLost` signal for each gap, and return the keys that changed. A repeated gap changes nothing."""
    starts_us: dict[int | None, list[int]] = {}
    for gap in gaps:
        at_us = gap.wall_us if gap.monotonic_us is None else timekeeper.on_this_clock(gap.wall_us, gap.monotonic_us)
        starts_us.setdefault(gap.conversation, []).append(at_us - 1)  # The event may yet arrive, and then ends it.
    with conversations.changing() as changed:
        for tracked in list(conversations.tracked.values()):
            if signals := [Signal(at_us, EventsLost()) for at_us in _gaps_of(tracked, starts_us)]:
                conversations.apply(tracked.record.agent, Report(tracked.record.id, signals))
    return changed


def _gaps_of(tracked: Tracked, starts_us: dict[int | None, list[int]]) -> list[int]:
    # Grok names a subagent's events by the subagent's own id.
    ids = (tracked.record.id, *tracked.progress.subagents, *tracked.progress.past_subagents)
    own = [at_us for id in ids for at_us in starts_us.get(conversation_digest(id), ())]
    latest_us = tracked.journal.latest_us
    if tracked.is_at_work and latest_us < max(starts_us.get(None, [0])):
        own.append(latest_us + 1)
    return [at_us for at_us in own if at_us > tracked.record.started_us]
