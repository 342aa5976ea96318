"""What the server has not had yet. Each write takes the next sequence number, so the outbox is only a cursor."""

import heapq
from collections.abc import Callable, Iterator
from functools import partial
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


def _conversation(database: Database, record: bytes | None, tracking: bytes, hidden: int, *owned: Any) -> sync.Record:
    owner, conversation = sync.OwnerRecord(*owned), decode(record, Conversation) if record else None
    if conversation is None or conversation.imported:
        return owner
    active_us = _active_us(decode_or_refold(database, owner.key, tracking).progress)
    return sync.ConversationRecord(replace(conversation, active_us=active_us), bool(hidden))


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


def _alert(trace: str, plan: bytes | None, phone_us: int | None, runs: int, *subject: Any) -> sync.Record:
    uid, key, agent, kind, at_us = subject
    limit = decode(plan, PlanLimit) if plan else None
    return sync.AlertRecord(uid, key, agent, kind, at_us, decode_trace(trace), limit, phone_us, runs)


def _records_after(database: Database, cursor: int, limit: int) -> Iterator[Numbered]:
    def records(table: str, columns: str, make: Callable[..., sync.Record], condition: str = "1") -> Iterator[Numbered]:
        query = f"SELECT seq, {columns} FROM {table} WHERE seq > ? AND {condition} ORDER BY seq LIMIT ?"
        return ((seq, make(*row)) for seq, *row in database.execute(query, (cursor, limit)).fetchall())

    conversation = "record, tracking, hidden, key, agent, project, since_us"
    response = f"conversation, agent, id, at_us, day, {PURCHASE}"
    kinds = (
        records("conversations", conversation, partial(_conversation, database)),
        records("timelines", "conversation, from_us", partial(timelines.stretch, database), _NOT_IMPORTED),
        records("responses", response, _response, f"NOT {old_sums.IS_REMAINDER}"),
        records("old_sums", old_sums.COLUMNS, _old_sum),
        records("alerts", "channels, plan_limit, phone_us, runs, uid, conversation, agent, kind, at_us", _alert),
        records("plan_limits", "record", lambda record: sync.LimitRecord(decode(record, PlanLimit))),
        records("answers", "record", lambda record: sync.AnswerRecord(decode(record, Answered))),
        records("tombstones", "conversation, deleted_us", sync.DeletionRecord, "deleted_us IS NOT NULL"),
    )
    return heapq.merge(*kinds, key=lambda numbered: numbered[0])
