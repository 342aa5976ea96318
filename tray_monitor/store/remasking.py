"""Masks stored excerpts again, with today's patterns. It changes no table's shape, and can be repeated."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from tray_monitor.core.excerpts import excerpt
from tray_monitor.core.masking import with_texts
from tray_monitor.core.records import Conversation
from tray_monitor.store.database import Database
from tray_monitor.store.search import words_of
from tray_monitor.store.shapes import decode

# Most signals are of tool events, which hold no text.
_SIGNAL_WITH_TEXT = " OR ".join(f"""instr(signal, CAST('"{name}":' AS BLOB))""" for name in ("text", "error", "reply"))


def mask_again(database: Database) -> None:
    """A changed record takes a new sequence number, so that the server gets it too."""
    execute = database.execute
    with database.transaction():
        for blob, *id in _changed(database, "signals", "signal", "conversation, at_us, digest", _SIGNAL_WITH_TEXT):
            execute("UPDATE signals SET signal = ? WHERE (conversation, at_us, digest) = (?, ?, ?)", (blob, *id))
        for row in _changed(database, "envelopes", "pending", "at_us, id"):
            execute("UPDATE envelopes SET pending = ? WHERE (at_us, id) = (?, ?)", row)
        for row in _changed(database, "conversations", "tracking", "key"):
            execute("UPDATE conversations SET tracking = ? WHERE key = ?", row)
        for blob, key in _changed(database, "conversations", "record", "key"):
            values = (blob, words_of(decode(blob, Conversation)), database.next_seq(), key)
            execute("UPDATE conversations SET record = ?, words = ?, seq = ? WHERE key = ?", values)
        for blob, seq in _changed(database, "answers", "record", "seq"):
            execute("UPDATE answers SET record = ?, seq = ? WHERE seq = ?", (blob, database.next_seq(), seq))


def _changed(database: Database, table: str, column: str, id: str, condition: str = "1") -> list[tuple[Any, ...]]:
    """The new value and the id of each row that masking changes."""

    def rows() -> Iterator[tuple[Any, ...]]:
        query = f"SELECT {column}, {id} FROM {table} WHERE {column} IS NOT NULL AND ({condition})"
        for blob, *row_id in database.execute(query):
            with suppress(ValueError, TypeError):  # Garbled. Whoever reads it next deals with that.
                stored = msgspec.json.decode(blob)
                if (masked := with_texts(stored, excerpt)) != stored:
                    yield msgspec.json.encode(masked), *row_id

    return list(rows())
