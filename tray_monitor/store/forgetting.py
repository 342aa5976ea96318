"""Deletion and retention. Both leave a tombstone, because the agent's own files could bring it all back."""

from tray_monitor.store.database import Database

_DETAIL_TABLES = ("signals", "changes", "timelines", "alerts", "answers", "transcripts", "responses")
_LATEST_DETAIL = " UNION ALL ".join(
    f"SELECT max(at_us) FROM {table} WHERE conversation = :key"
    for table in ("signals", "changes", "alerts", "answers", "responses", "tombstones")
)


def tombstones(database: Database, key: str) -> tuple[int, int]:
    """The time of this conversation's tombstone, and of the latest of all; -1 for none."""
    own_us, any_us = database.execute(
        """SELECT coalesce((SELECT at_us FROM tombstones WHERE conversation = ?), -1),
                  coalesce((SELECT max(at_us) FROM tombstones), -1)""",
        (key,),
    ).fetchone()
    return own_us, any_us


def delete(database: Database, key: str | None, now_us: int) -> None:
    """One conversation, or with None all of them."""
    keys = [key] if key else [each for (each,) in database.execute("SELECT key FROM conversations")]
    # A later deletion has a later time, whatever the clock did: by that the server tells it from an old copy's.
    database.execute_many(
        """INSERT INTO tombstones VALUES (?1, ?2, ?3, ?3)
           ON CONFLICT (conversation) DO UPDATE SET seq = ?1,
               at_us = max(?3, coalesce(deleted_us + 1, 0)), deleted_us = max(?3, coalesce(deleted_us + 1, 0))""",
        [(database.next_seq(), each, now_us) for each in keys],
    )
    database.execute(f"DELETE FROM conversations {'WHERE key = :key' if key else ''}", {"key": key})
    for table in (*_DETAIL_TABLES, "usage_days", "withheld"):
        database.execute(f"DELETE FROM {table} {'WHERE conversation = :key' if key else ''}", {"key": key})


def scrub(database: Database) -> None:
    """Deleted text is overwritten in the database, but its earlier versions are still in the write-ahead log."""
    with database.checkpointing:
        database.needs_scrubbing = bool(database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])


def finish_scrubbing(database: Database) -> None:
    """If a reader was in the way. It may still be, so this does not wait for it."""
    if database.needs_scrubbing:
        (timeout_ms,) = database.execute("PRAGMA busy_timeout").fetchone()
        database.execute("PRAGMA busy_timeout = 0")
        try:
            scrub(database)
        finally:
            database.execute(f"PRAGMA busy_timeout = {timeout_ms}")


def thin_out_one(database: Database, before_us: int, sent_seq: int | None = None) -> str | None:
    """Reduce one conversation that last changed before then to its daily totals, and return its key.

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
        # Exactly what the totals hold: nothing may count again, and what is still on its way must count.
        latest_us = max(row[1], *(at_us or 0 for (at_us,) in database.execute(_LATEST_DETAIL, {"key": key})))
        database.execute(
            "INSERT INTO tombstones VALUES (?, ?, ?, NULL) ON CONFLICT DO UPDATE SET at_us = excluded.at_us",
            (database.next_seq(), key, latest_us),
        )
        database.execute(
            "UPDATE conversations SET ended = 1, hidden = 1, words = '', record = NULL, tracking = NULL WHERE key = ?",
            (key,),
        )
        for table in (*_DETAIL_TABLES, "withheld"):
            database.execute(f"DELETE FROM {table} WHERE conversation = ?", (key,))
    return key
