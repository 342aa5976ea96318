"""What the server has not had yet. Each write takes the next sequence number, so the outbox is only a cursor."""

import heapq
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from tray_monitor.core import sync
from tray_monitor.core.answers import Answered
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import Conversation, PlanLimit, State, Terms, Usage
from tray_monitor.store import old_sums, timelines
from tray_monitor.store.database import Database
from tray_monitor.store.history import decode_trace
from tray_monitor.store.responses import PURCHASE
from tray_monitor.store.schema import SEQUENCED_TABLES
from tray_monitor.store.shapes import decode
from tray_monitor.store.tracking import decode_or_refold

Numbered = tuple[int, sync.Record]

_NOT_IMPORTED = """NOT EXISTS (
    SELECT 1 FROM conversations WHERE key = conversation AND json_extract(CAST(record AS TEXT), '$.imported'))"""


def waiting(database: Database, cursor: int) -> int:
    counts = (f"SELECT count(*) FROM {table} WHERE seq > ?" for table in SEQUENCED_TABLES)
    return sum(database.execute(count, (cursor,)).fetchone()[0] for count in counts)


def has_many_responses(database: Database, cursor: int) -> bool:
    """More than one batch of them."""
    query = "SELECT 1 FROM responses WHERE seq > ? LIMIT 1 OFFSET ?"
    return database.execute(query, (cursor, sync.MAX_BATCH_RECORDS)).fetchone() is not None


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


def _conversation(
    database: Database, owner: sync.OwnerRecord, record: bytes | None, tracking: bytes, *, hidden: bool
) -> sync.Record:
    conversation = decode(record, Conversation) if record else None
    if conversation is None or conversation.imported:
        return owner
    active_us = _active_us(decode_or_refold(database, owner.key, tracking).progress)
    return sync.ConversationRecord(replace(conversation, active_us=active_us), hidden)


def _response(key: str, agent: str, id: str, at_us: int, day: str, *purchase: Any) -> sync.ResponseRecord:
    model, band, *tokens, cache_write_1h, web_searches, provider, tier, region, partial, count = purchase
    terms = Terms(provider or None, tier or None, region or None, bool(partial))
    return sync.ResponseRecord(
        key, agent, id, at_us, day, model, band, Usage(*tokens), terms, cache_write_1h, web_searches, void=not count
    )


def _old_sum(
    key: str, agent: str, until_us: int, day: str, model: str, band: int, count: int, *tokens: int
) -> sync.Record:
    return sync.OldSumRecord(key, agent, until_us, day, model, band, count, Usage(*tokens))


def _records_after(database: Database, cursor: int, limit: int) -> Iterator[Numbered]:
    def rows(columns: str, table: str, condition: str = "1") -> list[Any]:
        query = f"SELECT seq, {columns} FROM {table} WHERE seq > ? AND {condition} ORDER BY seq LIMIT ?"
        return database.execute(query, (cursor, limit)).fetchall()

    def plan_limit(record: bytes) -> PlanLimit:
        return decode(record, PlanLimit)

    kinds: list[Iterator[Numbered]] = [
        (
            (seq, _conversation(database, sync.OwnerRecord(*owner), record, tracking, hidden=bool(hidden)))
            for seq, record, tracking, hidden, *owner in rows(
                "record, tracking, hidden, key, agent, project, since_us", "conversations"
            )
        ),
        (
            (seq, timelines.stretch(database, key, from_us))
            for seq, key, from_us in rows("conversation, from_us", "timelines", _NOT_IMPORTED)
        ),
        (
            (seq, _response(*row))
            for seq, *row in rows(
                f"conversation, agent, id, at_us, day, {PURCHASE}", "responses", f"NOT {old_sums.IS_REMAINDER}"
            )
        ),
        ((seq, _old_sum(*row)) for seq, *row in rows(old_sums.COLUMNS, "old_sums")),
        (
            (
                seq,
                sync.AlertRecord(uid, key, agent, kind, at_us, decode_trace(trace), plan and plan_limit(plan), *phone),
            )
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
