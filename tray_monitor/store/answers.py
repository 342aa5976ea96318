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


def answers(database: Database, key: str | None = None) -> list[tuple[str, str, Answered]]:
    """List the answers, oldest first, each with its agent and that agent's id for the conversation."""
    rows = database.execute(
        f"""SELECT agent, json_extract(CAST(conversations.record AS TEXT), '$.id'), answers.record
            FROM answers JOIN conversations ON key = conversation
            {"WHERE conversation = :key" if key else ""} ORDER BY at_us""",
        {"key": key},
    )
    return [(agent, id, decode(record, Answered)) for agent, id, record in rows]
