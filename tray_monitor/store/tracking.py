"""What the app stores to follow a conversation, and to go on after a restart."""

import zlib
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from tray_monitor.core.alerts import Alerted, due_alert
from tray_monitor.core.events import Signal
from tray_monitor.core.journal import add_signals as fold_signals
from tray_monitor.core.records import Change, Conversation, State
from tray_monitor.store import snapshots
from tray_monitor.store.database import Database
from tray_monitor.store.lineage import origin_id
from tray_monitor.store.search import searched_text, words_of
from tray_monitor.store.shapes import Position, Tracking, decode, decode_own_record

_encode = msgspec.json.Encoder().encode


def load(database: Database, key: str) -> tuple[Conversation, Tracking] | None:
    row = database.execute("SELECT record, tracking FROM conversations WHERE key = ?", (key,)).fetchone()
    if not (row and row[0]):
        return None
    return decode_own_record(key, row[0], origin_id(database)), decode_or_refold(database, key, row[1])


def decode_or_refold(database: Database, key: str, stored: bytes) -> Tracking:
    """Read the stored progress. It is only a cache: if it is garbled, fold the conversation's signals again."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(stored, type=Tracking)
    journal = snapshots.before(database, key, 2**62)
    if signals := load_signals(database, key, journal.latest_us):
        journal, _ = fold_signals(journal, signals)
    _, alerted = due_alert(journal.progress, Alerted(), journal.latest_us)  # Its present state has alerted before.
    return Tracking(journal.progress, journal.latest_us, alerted)


def watched_keys(database: Database) -> list[str]:
    return [key for (key,) in database.execute("SELECT key FROM conversations WHERE watched")]


def stop_watching(database: Database, key: str) -> None:
    database.execute("UPDATE conversations SET watched = 0 WHERE key = ?", (key,))


def named_otherwise(database: Database, machine: str) -> list[str]:
    """The keys of the conversations that bear another name of this machine, newest first."""
    query = "SELECT key FROM conversations WHERE machine != ? ORDER BY since_us DESC"
    return [key for (key,) in database.execute(query, (machine,))]


def rename_machine(database: Database, key: str, machine: str) -> None:
    database.execute(
        """UPDATE conversations SET seq = ?1, machine = ?2,
               record = CAST(json_set(CAST(record AS TEXT), '$.machine', ?2) AS BLOB) WHERE key = ?3""",
        (database.next_seq(), machine, key),
    )


def save(database: Database, record: Conversation, tracking: Tracking, saved: Conversation | None) -> None:
    """Store a record in place of `saved`. Most events change no column that is looked up, and need a cheaper write."""
    hidden = tracking.progress.is_subagent
    if saved and _looked_up(saved) == _looked_up(record) and not hidden:
        row = (database.next_seq(), _encode(record), _encode(tracking), record.key)
        database.execute("UPDATE conversations SET seq = ?, record = ?, tracking = ? WHERE key = ?", row)
    else:
        put_row(database, record, tracking, hidden=hidden)


def save_record(database: Database, record: Conversation) -> None:
    """Store a record whose change touches no column that is looked up."""
    row = (database.next_seq(), _encode(record), record.key)
    database.execute("UPDATE conversations SET seq = ?, record = ? WHERE key = ?", row)


def put_row(database: Database, record: Conversation, tracking: Tracking | None, *, hidden: bool) -> None:
    """Write a conversation's whole row. The server has no `tracking`, and watches nothing."""
    database.execute(
        "INSERT OR REPLACE INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(record.key, database.next_seq(), record.agent, record.machine, record.project),
            *(record.started_us, record.since_us, record.ended, hidden, tracking is not None),
            *(words_of(record), _encode(record), tracking and _encode(tracking)),
        ),
    )


def _looked_up(record: Conversation) -> tuple[object, ...]:
    return (record.machine, record.started_us, record.since_us, record.ended, searched_text(record))


def add_signals(database: Database, key: str, signals: Iterable[Signal]) -> None:
    for signal in signals:
        blob = _encode(signal)
        database.execute(
            "INSERT OR IGNORE INTO signals VALUES (?, ?, ?, ?)", (key, signal.at_us, zlib.crc32(blob), blob)
        )


def load_signals(database: Database, key: str, after_us: int, until_us: int = 2**62) -> list[Signal]:
    """Return the signals of that span, in order of time."""
    query = "SELECT signal FROM signals WHERE conversation = ? AND at_us > ? AND at_us <= ? ORDER BY at_us"
    return [decode(blob, Signal) for (blob,) in database.execute(query, (key, after_us, until_us))]


def load_changes(database: Database, key: str, from_us: int, until_us: int = 2**62) -> list[Change]:
    query = "SELECT state, at_us FROM changes WHERE conversation = ? AND at_us BETWEEN ? AND ? ORDER BY at_us, rowid"
    return [Change(State(state), at_us) for state, at_us in database.execute(query, (key, from_us, until_us))]


def delete_signals(database: Database, key: str) -> None:
    database.execute("DELETE FROM signals WHERE conversation = ?", (key,))


def load_positions(database: Database, key: str) -> dict[str, Position]:
    rows = database.execute("SELECT path, position FROM transcripts WHERE conversation = ?", (key,))
    return {path: decode(blob, Position) for path, blob in rows}


def save_position(database: Database, key: str, path: str, position: Position) -> None:
    database.execute("INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?)", (key, path, _encode(position)))
