"""What all the public JSON documents are made of."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from tray_monitor.core.limits import reached_at_us
from tray_monitor.core.records import Conversation, ImportProgress, PlanLimit

Document = dict[str, Any]
View = Callable[[Conversation], Conversation]

_EPOCH = datetime.fromtimestamp(0, UTC)


def as_stored(conversation: Conversation) -> Conversation:
    return conversation


def iso_time(at_us: int | None) -> str | None:
    if at_us is None:
        return None
    return (_EPOCH + timedelta(microseconds=at_us)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def limit_document(limit: PlanLimit, now_us: int) -> Document:
    return {
        "agent": limit.agent,
        "account": limit.account,
        "window_minutes": limit.window_minutes,
        "used_percent": limit.used_percent,
        "resets_at": iso_time(limit.resets_at_us),
        "reached_at": iso_time(reached_at_us(limit, now_us)),
        "reported_at": iso_time(limit.at_us),
    }


def import_document(progress: ImportProgress | None) -> Document | None:
    return {"done_bytes": progress.done, "total_bytes": progress.total} if progress else None
