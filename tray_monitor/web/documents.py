"""The public JSON documents, the same over HTTP and from the command line."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any

from msgspec.structs import asdict

from tray_monitor.core.answers import Answered
from tray_monitor.core.frontend import UNTIL_RESUMED_US, Snapshot
from tray_monitor.core.records import SECOND_US, Change, Conversation, PlanLimit
from tray_monitor.core.sync import LIVE
from tray_monitor.core.timeline import TurnSpans, split_into_turns
from tray_monitor.core.usage import Grouping, PricedSlice, UsageTotal, sum_usage
from tray_monitor.store import answers, history, search, usage
from tray_monitor.store.database import Database
from tray_monitor.store.waits import waits_by_day
from tray_monitor.system.local_time import local_day, start_of_day_us
from tray_monitor.web.prices import Prices

Document = dict[str, Any]
View = Callable[[Conversation], Conversation]

_EPOCH = datetime.fromtimestamp(0, UTC)
_PRICES = Prices()
_AS_STORED = (
    *("agent", "id", "machine", "state", "ended", "project", "title", "model", "background", "subagents"),
    *("machine_id", "wsl", "key", "folder", "branch", "worktree", "last_tool", "last_reply", "request", "error"),
    *("scripted", "provisional", "seen", "account", "maybe_answered", "offline_state"),
)


def as_stored(conversation: Conversation) -> Conversation:
    return conversation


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


def conversations_document(database: Database, *, include_ended: bool, view: View = as_stored) -> Document:
    found = history.conversations(database, include_ended=include_ended)
    return {"conversations": [conversation_document(view(each)) for each in found]}


def now_document(snapshot: Snapshot) -> Document:
    settings, paused_us = snapshot.settings, snapshot.paused_until_us
    return {
        "now": iso_time(snapshot.now_us),
        "conversations": [
            conversation_document(row.conversation) | {"runs": row.runs, "counted": row.counted}
            for row in snapshot.overview.rows
        ],
        "limits": list(map(_limit_document, snapshot.limits)),
        "paused": paused_us is not None,
        "paused_until": None if paused_us == UNTIL_RESUMED_US else iso_time(paused_us),
        "problems": snapshot.problems,
        "language": settings.language,
        "hide_text": settings.hide_text,
        "muted_projects": settings.muted_projects,
        "link": snapshot.link,
        "machines": [
            {"id": each.id, "name": each.name, "online": each.online, "last_seen_at": iso_time(each.last_seen_us)}
            for each in snapshot.machines
        ],
    }


def search_document(database: Database, query: search.Query, view: View = as_stored) -> Document:
    found, after = search.find(database, query)
    return {"conversations": [conversation_document(view(each)) for each in found], "next": after}


def detail_document(database: Database, key: str, view: View = as_stored) -> Document | None:
    conversation = history.conversation(database, key)
    if conversation is None:
        return None
    shown, changes = view(conversation), history.changes_of(database, key)
    ahead_us = shown.started_us - conversation.started_us
    changes = [Change(each.state, each.at_us + ahead_us) for each in changes]
    if changes and shown.state != conversation.state:  # Its machine is offline, so the turn is not known to go on.
        changes.append(Change(shown.state, max(shown.since_us, changes[-1].at_us)))
    rows, total = sum_usage(_PRICES.apply(database, usage.slices(database, "model", key=key)))
    return {
        "conversation": conversation_document(shown),
        "turns": list(map(_turn_document, split_into_turns(changes))),
        "alerts": list(map(_alert_document, history.alerts(database, key))),
        "answers": [_answer_document(each) for _, _, each in answers.answers(database, key)],
        "usage": {"rows": _rows(rows, "model"), "total": _figures(total)},
    }


def history_document(database: Database) -> Document:
    return {
        "changes": [
            {"agent": change.agent, "id": change.id, "state": change.state, "at": iso_time(change.at_us)}
            for change in history.changes(database)
        ],
        "alerts": [{"agent": each.agent, "id": each.id} | _alert_document(each) for each in history.alerts(database)],
        "answers": [
            {"agent": agent, "id": id} | _answer_document(each) for agent, id, each in answers.answers(database)
        ],
    }


def usage_document(
    database: Database, by: Grouping, now_us: int, days: int | None = None, view: View = as_stored
) -> Document:
    def known_until_us(conversation: Conversation) -> int:
        """Now, or when an offline machine was last heard from, on the conversation's own clock."""
        shown = view(conversation)
        until_us = now_us if shown.state in LIVE else shown.since_us
        return until_us - (shown.started_us - conversation.started_us)

    today = date.fromisoformat(local_day(now_us))
    first = today - timedelta(days=days - 1) if days else None
    from_day = first.isoformat() if first else None
    priced = _PRICES.apply(database, usage.slices(database, by, from_day=from_day))
    waits = waits_by_day(database, start_of_day_us(first) if first else 0, known_until_us)
    by_day: dict[str, list[PricedSlice]] = {day: [] for day in waits}
    for pair in priced:
        by_day.setdefault(pair[0].day, []).append(pair)
    rows, total = sum_usage(priced)
    return {
        "by": by,
        "from": from_day,
        "to": today.isoformat(),
        "rows": _rows(rows, by),
        "total": _figures(total),
        "days": [
            {"day": day, "rows": _rows(sum_usage(by_day[day])[0], by), "waited_s": waits.get(day, 0) // SECOND_US}
            for day in sorted(by_day)
        ],
        "waited_s": sum(waits.values()) // SECOND_US,
        "limits": [_limit_document(limit) for limit in usage.newest_limits(database) if limit.is_current(now_us)],
    }


def _turn_document(turn: TurnSpans) -> Document:
    return {
        "started_at": iso_time(turn.spans[0].from_us),
        "ended_at": iso_time(turn.spans[-1].to_us),
        "outcome": turn.outcome,
        "spans": [
            {"state": span.state, "from": iso_time(span.from_us), "to": iso_time(span.to_us)} for span in turn.spans
        ],
    }


def _alert_document(alert: history.StoredAlert) -> Document:
    return {"kind": alert.kind, "at": iso_time(alert.at_us), "channels": alert.channels}


def _answer_document(answered: Answered) -> Document:
    names = ("behavior", "request", "message", "via", "device", "device_id")
    return {name: getattr(answered, name) for name in names} | {"at": iso_time(answered.at_us)}


def _rows(totals: list[UsageTotal], by: Grouping) -> list[Document]:
    return [{by: total.name} | _figures(total) for total in totals]


def _figures(total: UsageTotal) -> Document:
    costs = {"cost_usd": total.cost_usd, "priced_cost_usd": total.priced_cost_usd}
    return asdict(total.usage) | {"responses": total.responses} | costs


def _limit_document(limit: PlanLimit) -> Document:
    return {
        "agent": limit.agent,
        "account": limit.account,
        "window_minutes": limit.window_minutes,
        "used_percent": limit.used_percent,
        "resets_at": iso_time(limit.resets_at_us),
        "reported_at": iso_time(limit.at_us),
    }
