"""Deletion and retention. Both leave a tombstone, because the agent's own files could bring it all back."""

from tray_monitor.store.database import Database

_DETAIL_TABLES = ("signals", "changes", "timelines", "alerts", "answers", "transcripts", "responses")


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
    rows = [(database.next_seq(), each, now_us, now_us) for each in keys]
    database.execute_many("INSERT OR REPLACE INTO tombstones VALUES (?, ?, ?, ?)", rows)
    database.execute(f"DELETE FROM conversations {'WHERE key = :key' if key else ''}", {"key": key})
    for table in (*_DETAIL_TABLES, "usage_days"):
        database.execute(f"DELETE FROM {table} {'WHERE conversation = :key' if key else ''}", {"key": key})


def scrub(database: Database) -> None:
    """Deleted text is overwritten in the database, but its earlier versions are still in the write-ahead log."""
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def thin_out_one(database: Database, before_us: int) -> bool:
    """Reduce one conversation that last changed before then to its daily totals. False if there is none."""
    row = database.execute(
        "SELECT key FROM conversations WHERE record IS NOT NULL AND since_us < ? AND NOT watched LIMIT 1", (before_us,)
    ).fetchone()
    if row is None:
        return False
    with database.transaction():
        database.execute(
            "INSERT INTO tombstones VALUES (?, ?, ?, NULL) ON CONFLICT DO UPDATE SET at_us = excluded.at_us",
            (database.next_seq(), *row, before_us),
        )
        database.execute(
            "UPDATE conversations SET ended = 1, hidden = 1, words = '', record = NULL, tracking = NULL WHERE key = ?",
            row,
        )
        for table in _DETAIL_TABLES:
            database.execute(f"DELETE FROM {table} WHERE conversation = ?", row)
    return True
