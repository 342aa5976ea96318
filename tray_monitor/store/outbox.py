"""What the server has not had yet. Each write takes the next sequence number, so the outbox is only a cursor."""

import heapq
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from tray_monitor.core import sync
from tray_monitor.core.answers import Answered
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import Conversation, PlanLimit, State, Usage
from tray_monitor.store import timelines
from tray_monitor.store.database import Database
from tray_monitor.store.schema import SEQUENCED_TABLES
from tray_monitor.store.shapes import Tracking, decode

Numbered = tuple[int, sync.Record]


def waiting(database: Database, cursor: int) -> int:
    counts = (f"SELECT count(*) FROM {table} WHERE seq > ?" for table in SEQUENCED_TABLES)
    return sum(database.execute(count, (cursor,)).fetchone()[0] for count in counts)


def missing(database: Database, keys: list[str]) -> list[str]:
    """Those of these conversations that this machine has no record of, and so will never send again."""
    query = "SELECT 1 FROM conversations WHERE key = ? AND record IS NOT NULL"
    return [key for key in keys if not database.execute(query, (key,)).fetchone()]


def records_after(database: Database, cursor: int, limit: int) -> Iterator[Numbered]:
    """In the order of writing. Each is as it is now, however often it has changed. Take at most `limit`."""
    with database.watched():  # Nothing else may ever read a damaged row of these.
        yield from _records_after(database, cursor, limit)


def _active_us(progress: Progress) -> int:
    """The last sign of the agent itself. A copy of this folder would infer an exit or a silence without any."""
    turn = progress.turn
    if progress.ended and not progress.end_inferred:
        return progress.alive_us
    was_stopped = turn is not None and turn.outcome is not State.UNKNOWN and not progress.ended
    return max(progress.started_us, progress.active_us, turn.ended_us if turn and was_stopped else 0)


def _records_after(database: Database, cursor: int, limit: int) -> Iterator[Numbered]:
    def rows(columns: str, table: str, condition: str = "1") -> list[Any]:
        query = f"SELECT seq, {columns} FROM {table} WHERE seq > ? AND {condition} ORDER BY seq LIMIT ?"
        return database.execute(query, (cursor, limit)).fetchall()

    def channels(trace: str) -> dict[str, str]:
        return decode(trace, dict[str, str])

    def plan_limit(record: bytes) -> PlanLimit:
        return decode(record, PlanLimit)

    def conversation(record: bytes, tracking: bytes) -> Conversation:
        return replace(decode(record, Conversation), active_us=_active_us(decode(tracking, Tracking).progress))

    kinds: list[Iterator[Numbered]] = [
        (
            (seq, sync.ConversationRecord(conversation(record, tracking), bool(hidden)))
            for seq, record, tracking, hidden in rows("record, tracking, hidden", "conversations", "record IS NOT NULL")
        ),
        (
            (seq, timelines.stretch(database, key, from_us))
            for seq, key, from_us in rows("conversation, from_us", "timelines")
        ),
        (
            (seq, sync.ResponseRecord(key, agent, id, at_us, day, model, band, Usage(*counts)))
            for seq, key, agent, id, at_us, day, model, band, *counts in rows(
                "conversation, agent, id, at_us, day, model, band, input, cache_write, cache_read, output", "responses"
            )
        ),
        (
            (seq, sync.AlertRecord(uid, key, agent, kind, at_us, channels(trace), plan and plan_limit(plan), *phone))
            for seq, uid, key, agent, kind, at_us, trace, plan, *phone in rows(
                "uid, conversation, agent, kind, at_us, channels, plan_limit, phone_us, runs", "alerts"
            )
        ),
        ((seq, sync.LimitRecord(plan_limit(record))) for seq, record in rows("record", "plan_limits")),
        ((seq, sync.AnswerRecord(decode(record, Answered))) for seq, record in rows("record", "answers")),
        (
            (seq, sync.DeletionRecord(key, at_us))
            for seq, key, at_us in rows("conversation, deleted_us", "tombstones", "deleted_us IS NOT NULL")
        ),
    ]
    return heapq.merge(*kinds, key=lambda numbered: numbered[0])
