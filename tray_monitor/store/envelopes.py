"""The envelopes that have been taken in."""

from tray_monitor.store.database import Database

EnvelopeId = tuple[int, str]


def claim(database: Database, envelope: EnvelopeId, pending: bytes) -> bool:
    """Store an envelope's id, with what is `pending` of it. Return False if the envelope was stored before."""
    return database.execute("INSERT OR IGNORE INTO envelopes VALUES (?, ?, ?)", (*envelope, pending)).rowcount == 1


def mark_applied(database: Database, envelope: EnvelopeId) -> None:
    database.execute("UPDATE envelopes SET pending = NULL WHERE at_us = ? AND id = ?", envelope)


def unapplied(database: Database) -> list[tuple[EnvelopeId, bytes]]:
    rows = database.execute("SELECT at_us, id, pending FROM envelopes WHERE pending IS NOT NULL ORDER BY at_us")
    return [((at_us, id), pending) for at_us, id, pending in rows]


def is_claimed(database: Database, envelope: EnvelopeId) -> bool:
    return database.has("envelopes WHERE at_us = ? AND id = ?", *envelope)


def forget_some(database: Database, before_us: int) -> bool:
    """Delete some old ids, and return False once none is left. All at once would keep a hook waiting."""
    some = "SELECT at_us, id FROM envelopes WHERE at_us < ? AND pending IS NULL LIMIT 1000"
    return database.execute(f"DELETE FROM envelopes WHERE (at_us, id) IN ({some})", (before_us,)).rowcount > 0
