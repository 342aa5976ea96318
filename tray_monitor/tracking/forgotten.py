"""Keeps what the user has deleted from coming back, though it is still in the agents' files and in any fork's."""

from msgspec.structs import replace

from tray_monitor.agents.agent import Report
from tray_monitor.core.events import Event, NameRead, PromptSubmitted, Signal, TitleRead, TurnEnded
from tray_monitor.store import forgetting
from tray_monitor.store.database import Database


def erased_until_us(database: Database, now_us: int) -> int:
    """Return when the user deleted everything, which covers what was not yet known, or -1 for never.

    It is also -1 while the clock is behind that time, because the old cannot then be told from the new.
    """
    erased_us = forgetting.limits_deleted_us(database)
    return erased_us if 0 < erased_us <= now_us else -1


def without_forgotten(database: Database, key: str, report: Report, now_us: int) -> Report:
    """Return the report without the signals that are older than a deletion which covers them."""
    (own_us, any_us), erased_us = forgetting.tombstones(database, key), erased_until_us(database, now_us)
    kept = [each for each in report.signals if each.at_us > erased_us and not _is_forgotten(each, own_us, any_us)]
    if any(isinstance(each.event, NameRead) for each in kept):
        deleted_us = max(erased_us, forgetting.deletions(database, key)[1])
        kept = [each for each in kept if not _is_forgotten_name(each.event, max(own_us, erased_us), deleted_us)]
    return replace(report, signals=kept)


def may_begin(database: Database, key: str, report: Report) -> bool:
    """Whether a report may begin a conversation. Only the user's next prompt brings a deleted one back."""
    if not forgetting.was_deleted(database, key):
        return bool(report.signals)
    for event in (signal.event for signal in report.signals):
        if isinstance(event, TurnEnded):
            forgetting.note_timer_prompts(database, key, event.scheduled)
        elif isinstance(event, PromptSubmitted) and event.by_user and not event.by_timer:
            return not forgetting.is_timer_prompt(database, key, event.digest)
    return False


def _is_forgotten_name(event: Event, own_us: int, any_deleted_us: int) -> bool:
    """A generated name of unknown age may sum up any deleted conversation. The user's is still on their screen."""
    if not isinstance(event, NameRead):
        return False
    if event.since_us:
        return event.since_us <= own_us
    return not event.by_user and max(own_us, any_deleted_us) >= 0


def _is_forgotten(signal: Signal, own_us: int, any_us: int) -> bool:
    # A transcript's first prompt may have been copied from any conversation. A correction has no time of its own.
    if isinstance(signal.event, TitleRead):
        return own_us >= 0 if signal.event.corrects else signal.at_us <= any_us
    return signal.at_us <= own_us
