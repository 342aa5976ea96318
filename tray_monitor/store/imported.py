"""What the import has read, and the rows of the conversations that it found."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from tray_monitor.core.records import Conversation, ImportProgress
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import Position

_UNREADABLE = "import_unreadable"
_PROGRESS = "import_progress"

_Stamp = tuple[int, int]


def name_of(path: str | Path) -> int:
    return int.from_bytes(hashlib.blake2b(os.fsencode(path), digest_size=8).digest(), signed=True)


def as_stored(stamp: _Stamp) -> _Stamp:
    """Fit a file's time into SQLite's integers, which span 1678 to 2262. Windows gives an unset time as 1601."""
    size, modified_ns = stamp
    return size, modified_ns % 2**63


def stamps(database: Database, folder: Path) -> dict[int, tuple[_Stamp, int]]:
    """By name: each file's size and time when it was read, and its `unlisted_us`."""
    query = "SELECT name, size, modified_ns, unlisted_us FROM past_files WHERE folder = ?"
    rows = database.execute(query, (name_of(folder),))
    return {name: ((size, modified_ns), unlisted_us) for name, size, modified_ns, unlisted_us in rows}


def followed(database: Database) -> dict[int, int]:
    """By name: how far the watcher has read the transcripts that hooks led it to."""
    rows = database.execute(
        """SELECT path, json_extract(CAST(position AS TEXT), '$.offset') FROM transcripts
           WHERE json_valid(CAST(position AS TEXT))"""
    )
    return {name_of(path): offset for path, offset in rows}


def position(database: Database, folder: Path, path: str) -> Position:
    """Return how far the import has read a file. A garbled position is no damage: the file is read again."""
    query = "SELECT CAST(position AS BLOB) FROM past_files WHERE (folder, name) = (?, ?)"
    row = database.execute(query, (name_of(folder), name_of(path))).fetchone()
    try:
        return msgspec.json.decode(row[0], type=Position) if row else Position()
    except (msgspec.DecodeError, UnicodeDecodeError):
        return Position()


def save_file(
    database: Database, folder: Path, path: str, stamp: _Stamp | None, reached: Position, unlisted_us: int = 0
) -> None:
    kept = as_stored(stamp) if stamp else (None, None)
    row = (name_of(folder), name_of(path), *kept, unlisted_us, msgspec.json.encode(reached))
    database.execute("INSERT OR REPLACE INTO past_files VALUES (?, ?, ?, ?, ?, ?)", row)


def forget_files(database: Database, folder: Path, names: Iterable[int]) -> None:
    folder_name = name_of(folder)
    database.execute_many("DELETE FROM past_files WHERE (folder, name) = (?, ?)", [(folder_name, n) for n in names])


def forget_all_files(database: Database) -> None:
    database.execute("DELETE FROM past_files")
    database.execute("UPDATE transcripts SET position = CAST('{}' AS BLOB)")


def progress(database: Database) -> ImportProgress | None:
    """Return the progress of an unfinished import, or None if there is none."""
    return database.meta_record(_PROGRESS, ImportProgress)


def save_progress(database: Database, reached: ImportProgress | None) -> None:
    if reached:
        database.set_meta_record(_PROGRESS, reached)
    else:
        database.execute("DELETE FROM meta WHERE name = ?", (_PROGRESS,))


def unreadable_count(database: Database) -> int:
    """How many transcripts and folders the last look could not read."""
    return database.meta_record(_UNREADABLE, int) or 0


def save_unreadable_count(database: Database, count: int) -> None:
    if count != unreadable_count(database):  # An idle app writes nothing.
        database.set_meta_record(_UNREADABLE, count)


def mark(database: Database, key: str) -> None:
    database.execute("INSERT OR IGNORE INTO imports VALUES (?)", (key,))


def unmark(database: Database, key: str) -> None:
    database.execute("DELETE FROM imports WHERE conversation = ?", (key,))


def is_marked(database: Database, key: str) -> bool:
    return database.has("imports WHERE conversation = ?", key)


def has_row(database: Database, key: str) -> bool:
    return database.has("conversations WHERE key = ?", key)


def project_of(database: Database, key: str) -> str | None:
    row = database.execute("SELECT project FROM conversations WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def put_owner(database: Database, record: Conversation) -> None:
    """Store only the names that a conversation's usage is counted under, which is all that retention would leave."""
    database.execute(
        """INSERT INTO conversations (key, seq, agent, machine, project, started_us, since_us,
                                      ended, hidden, watched, words)
           VALUES (?, ?, ?, ?, ?, ?, ?, 1, 1, 0, '')
           ON CONFLICT (key) DO UPDATE SET seq = excluded.seq, project = excluded.project
           WHERE project IS NOT excluded.project""",
        (
            *(record.key, database.next_seq(), record.agent, record.machine, record.project),
            *(record.started_us, record.since_us),
        ),
    )
