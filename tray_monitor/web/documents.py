"""The public JSON documents, the same over HTTP and from the command line."""

from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import asdict

from tray_monitor.core.records import Conversation, PlanLimit
from tray_monitor.core.usage import Grouping, UsageTotal, sum_usage
from tray_monitor.store import history, usage
from tray_monitor.store.database import Database

Document = dict[str, Any]

_EPOCH = datetime.fromtimestamp(0, UTC)
_AS_STORED = (
    *("agent", "id", "machine", "state", "ended", "project", "title", "model", "background", "subagents", "key"),
    *("folder", "branch", "worktree", "last_tool", "last_reply", "request", "error", "scripted", "provisional", "seen"),
)


def iso_time(at_us: int | None) -> str | None:
    if at_us is None:
        return None
    return (_EPOCH + timedelta(microseconds=at_us)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def conversation_document(conversation: Conversation) -> Document:
    return {name: getattr(conversation, name) for name in _AS_STORED} | {
        "usage": asdict(conversation.usage) if conversation.usage else None,
        "started_at": iso_time(conversation.started_us),
        "updated_at": iso_time(conversation.updated_us),
        "state_since": iso_time(conversation.since_us),
        "turn_started_at": iso_time(conversation.turn_started_us),
    }


def conversations_document(database: Database, *, include_ended: bool) -> Document:
    return {
        "conversations": list(map(conversation_document, history.conversations(database, include_ended=include_ended)))
    }


def history_document(database: Database) -> Document:
    return {
        "changes": [
            {"agent": change.agent, "id": change.id, "state": change.state, "at": iso_time(change.at_us)}
            for change in history.changes(database)
        ],
        "alerts": [
            {
                "agent": each.agent,
                "id": each.id,
                "kind": each.kind,
                "at": iso_time(each.at_us),
                "channels": each.channels,
            }
            for each in history.alerts(database)
        ],
    }


def usage_document(database: Database, by: Grouping, now_us: int) -> Document:
    from tray_monitor.web.prices import price

    rows, total = sum_usage(usage.slices(database), by, price)
    limits = (limit for limit, _ in usage.load_limits(database))
    return {
        "by": by,
        "rows": [{by: row.name} | _figures(row) for row in rows],
        "total": _figures(total),
        "limits": [_limit_document(limit) for limit in limits if limit.is_current(now_us)],
    }


def _figures(total: UsageTotal) -> Document:
    costs = {"cost_usd": total.cost_usd, "priced_cost_usd": total.priced_cost_usd}
    return asdict(total.usage) | {"responses": total.responses} | costs


def _limit_document(limit: PlanLimit) -> Document:
    return {
        "agent": limit.agent,
        "window_minutes": limit.window_minutes,
        "used_percent": limit.used_percent,
        "resets_at": iso_time(limit.resets_at_us),
        "reported_at": iso_time(limit.at_us),
    }
