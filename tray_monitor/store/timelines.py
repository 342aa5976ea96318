"""Each conversation's state changes."""

from collections.abc import Sequence

from tray_monitor.core.records import Change
from tray_monitor.store.database import Database


def delete_changes(database: Database, key: str, from_us: int) -> None:
    if database.execute("DELETE FROM changes WHERE conversation = ? AND at_us >= ?", (key, from_us)).rowcount:
        _touch_timeline(database, key)


def add_changes(database: Database, key: str, changes: Sequence[Change]) -> None:
    if changes:
        database.execute_many(
            "INSERT INTO changes VALUES (?, ?, ?)", [(key, each.at_us, each.state.value) for each in changes]
        )
        _touch_timeline(database, key)


def _touch_timeline(database: Database, key: str) -> None:
    database.execute("INSERT OR REPLACE INTO timelines VALUES (?, ?)", (database.next_seq(), key))
