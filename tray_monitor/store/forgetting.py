"""Deletion and retention. Both leave a tombstone, because the agent's own files could bring it all back.

A long conversation's rows are too many to delete while a hook may be waiting. So they are listed in `purges`, and go
a few at a time.
"""

from collections.abc import Iterable
from typing import Literal

from tray_monitor.store import deleted_responses, scrubbing
from tray_monitor.store.database import Database

_ALL_US = 2**62
_ROWS_AT_ONCE = 300
_SHORT_TABLES = ("timelines", "transcripts", "withheld")
_BY_TIME = ("signals", "snapshots", "prompts")  # These have no rowid.
_BY_ROWID = ("changes", "alerts", "answers")
_Extent = Literal["text", "details", "all"]
_PURGED: dict[_Extent, tuple[str, ...]] = {
    "text": (*_BY_TIME, "answers"),
    "details": (*_BY_TIME, *_BY_ROWID),
    "all": (*_BY_TIME, *_BY_ROWID, "responses"),
}
_LATEST_DETAIL = " UNION ALL ".join(
    f"SELECT max(at_us) FROM {table} WHERE conversation = :key AND at_us < :before"
    for table in ("signals", *_BY_ROWID, "tombstones")
)
_LIMITS_DELETED = "limits_deleted_us"


def tombstones(database: Database, key: str) -> tuple[int, int]:
    """The time of this conversation's tombstone, and of the latest of all; -1 for none."""
    own_us, any_us = database.execute(
        """SELECT coalesce((SELECT at_us FROM tombstones WHERE conversation = ?), -1),
                  coalesce((SELECT max(at_us) FROM tombstones), -1)""",
        (key,),
    ).fetchone()
    return own_us, any_us


def deletions(database: Database, key: str) -> tuple[int, int]:
    """When the user deleted this conversation, and last deleted any; -1 for never."""
    own_us, any_us = database.execute(
        """SELECT coalesce((SELECT deleted_us FROM tombstones WHERE conversation = ?), -1),
                  coalesce((SELECT max(deleted_us) FROM tombstones WHERE deleted_us IS NOT NULL), -1)""",
        (key,),
    ).fetchone()
    return own_us, any_us


def was_deleted(database: Database, key: str) -> bool:
    return database.has("tombstones WHERE conversation = ? AND deleted_us IS NOT NULL", key)


def note_timer_prompts(database: Database, key: str, digests: Iterable[int]) -> None:
    database.execute("DELETE FROM timer_prompts WHERE conversation = ?", (key,))
    database.execute_many("INSERT OR IGNORE INTO timer_prompts VALUES (?, ?)", [(key, each) for each in digests])


def is_timer_prompt(database: Database, key: str, digest: int | None) -> bool:
    return database.has("timer_prompts WHERE conversation = ? AND digest = ?", key, digest)


def all_keys(database: Database) -> list[str]:
    return [key for (key,) in database.execute("SELECT key FROM conversations")]


def delete(database: Database, key: str, now_us: int) -> None:
    """Delete a conversation in one go. This is for the server, which reads no forks and so notes no responses' ids."""
    begin_deletion(database, key, now_us)
    database.execute("DELETE FROM responses WHERE conversation = ?", (key,))
    purge(database, key)


def begin_deletion(database: Database, key: str, now_us: int) -> None:
    """Delete the conversation's row and usage at once, and list its other rows for `purge_some`."""
    # A later deletion has a later time, whatever the clock did: by that the server tells it from an old copy's.
    database.execute(
        """INSERT INTO tombstones VALUES (?1, ?2, ?3, ?3)
           ON CONFLICT (conversation) DO UPDATE SET seq = ?1,
               at_us = max(?3, coalesce(deleted_us + 1, 0)), deleted_us = max(?3, coalesce(deleted_us + 1, 0))""",
        (database.next_seq(), key, now_us),
    )
    database.execute("DELETE FROM conversations WHERE key = ?", (key,))
    database.execute("DELETE FROM usage_days WHERE conversation = ?", (key,))
    database.execute("DELETE FROM old_sums WHERE conversation = ?", (key,))
    _drop_details(database, key, "all")


def delete_limits(database: Database, now_us: int) -> None:
    database.execute("DELETE FROM plan_limits")
    database.execute("DELETE FROM alerts WHERE conversation IS NULL")
    database.execute("DELETE FROM deleted_responses")
    database.set_meta(_LIMITS_DELETED, now_us)
    scrubbing.note_deletion(database)


def limits_deleted_us(database: Database) -> int:
    return int(database.meta(_LIMITS_DELETED) or 0)


def thin_out_one(database: Database, before_us: int) -> str | None:
    """Reduce one old conversation to its usage in one go, for the server. Return its key, or None if none is due."""
    if key := begin_thinning(database, before_us, None):
        with database.transaction():
            purge(database, key)
    return key


def begin_thinning(database: Database, before_us: int, sent_seq: int | None) -> str | None:
    """Reduce one conversation that last changed before then to its usage, and return its key.

    One that was written after `sent_seq` is left, for the server has yet to get it.
    """
    row = database.execute(
        """SELECT key, json_extract(CAST(record AS TEXT), '$.updated_us') FROM conversations
           WHERE record IS NOT NULL AND since_us < ? AND NOT watched AND seq <= coalesce(?, seq) LIMIT 1""",
        (before_us, sent_seq),
    ).fetchone()
    if row is None:
        return None
    key: str = row[0]
    with database.transaction():
        _raise_tombstone(database, key, max(row[1], _latest_detail_us(database, key, _ALL_US)))
        database.execute(
            "UPDATE conversations SET ended = 1, hidden = 1, words = '', record = NULL, tracking = NULL WHERE key = ?",
            (key,),
        )
        _drop_details(database, key, "details")
    return key


def with_expired_start(database: Database, before_us: int) -> list[str]:
    """The keys of the conversations that are kept, but have signals from before then. Looks at every conversation."""
    query = """SELECT key FROM conversations WHERE record IS NOT NULL
               AND EXISTS (SELECT 1 FROM signals WHERE conversation = key AND at_us < ?)"""
    return [key for (key,) in database.execute(query, (before_us,))]


def is_sent(database: Database, key: str, sent_seq: int) -> bool:
    return database.has("conversations WHERE key = ? AND seq <= ?", key, sent_seq)


def begin_trimming(database: Database, key: str, before_us: int, *, only_text: bool) -> int:
    """Let go of what a conversation that goes on did before then. Returns the time of the last such thing."""
    until_us = _latest_detail_us(database, key, before_us)
    _raise_tombstone(database, key, until_us)
    _list_for_purge(database, key, until_us, "text" if only_text else "details")
    return until_us


def expire_limit_alerts(database: Database, before_us: int) -> None:
    database.execute("DELETE FROM alerts WHERE conversation IS NULL AND at_us < ?", (before_us,))


def has_purges(database: Database) -> bool:
    return database.has("purges")


def purge(database: Database, key: str) -> None:
    """Finish this conversation's purge, if it has one."""
    while purge_some(database, key):
        pass


def purge_some(database: Database, key: str | None = None) -> bool:
    """Delete a few hundred rows that are listed for it. False if there was nothing to do."""
    query = f"SELECT conversation, until_us, extent FROM purges {'WHERE conversation = :key' if key else ''} LIMIT 1"
    row = database.execute(query, {"key": key}).fetchone()
    if row is None:
        return False
    expired = "WHERE conversation = ?1 AND at_us <= ?2"
    deleted = 0
    for table in _PURGED[row[2]]:
        column = "at_us" if table in _BY_TIME else "rowid"
        # An origin is all that is left of a trimmed past, and goes only with the whole conversation.
        spared = f"AND NOT (is_origin AND ?2 < {_ALL_US})" if table == "snapshots" else ""
        some = f"SELECT {column} FROM {table} {expired} {spared} LIMIT {_ROWS_AT_ONCE}"
        own = "conversation = ?1 AND" if table in _BY_TIME else ""
        if table == "responses":
            _note_deleted(database, some, *row[:2])
        deleted += database.execute(f"DELETE FROM {table} WHERE {own} {column} IN ({some})", row[:2]).rowcount
        if deleted >= _ROWS_AT_ONCE:
            return True
    database.execute("DELETE FROM purges WHERE conversation = ?", row[:1])
    scrubbing.note_deletion(database)
    return True


def _note_deleted(database: Database, rowids_query: str, key: str, until_us: int) -> None:
    """Note the ids of responses about to be purged. Those from before a deletion of all history need no note."""
    query = f"SELECT agent, id, copied FROM responses WHERE rowid IN ({rowids_query}) AND at_us > ?3"
    deleted_responses.note(database, database.execute(query, (key, until_us, limits_deleted_us(database))).fetchall())


def _drop_details(database: Database, key: str, extent: _Extent) -> None:
    for table in _SHORT_TABLES:
        database.execute(f"DELETE FROM {table} WHERE conversation = ?", (key,))
    _list_for_purge(database, key, _ALL_US, extent)


def _list_for_purge(database: Database, key: str, until_us: int, extent: _Extent) -> None:
    database.execute("INSERT OR REPLACE INTO purges VALUES (?, ?, ?)", (key, until_us, extent))


def _latest_detail_us(database: Database, key: str, before_us: int) -> int:
    """Return the time of the last expired row. A tombstone there keeps it out, but admits what is still on its way."""
    return max(at_us or 0 for (at_us,) in database.execute(_LATEST_DETAIL, {"key": key, "before": before_us}))


def _raise_tombstone(database: Database, key: str, at_us: int) -> None:
    database.execute(
        "INSERT INTO tombstones VALUES (?, ?, ?, NULL) ON CONFLICT DO UPDATE SET at_us = max(at_us, excluded.at_us)",
        (database.next_seq(), key, at_us),
    )
