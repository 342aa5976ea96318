"""The history of answers to permission requests."""

import msgspec

from tray_monitor.core.answers import Answered
from tray_monitor.store import forgetting
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode


def put_answer(database: Database, answered: Answered) -> None:
    """Store an answer, unless its conversation has been deleted since."""
    if answered.at_us > forgetting.tombstones(database, answered.key)[0]:
        row = (database.next_seq(), answered.key, answered.id, answered.at_us, msgspec.json.encode(answered))
        database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?)", row)


def answers(database: Database, key: str) -> list[Answered]:
    """List a conversation's answers, oldest first."""
    rows = database.execute("SELECT record FROM answers WHERE conversation = ? ORDER BY at_us", (key,))
    return [decode(record, Answered) for (record,) in rows]
