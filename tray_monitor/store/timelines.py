"""Each conversation's state changes and prompts, in short stretches, so that a new one forwards only its neighbours."""

from collections.abc import Sequence

from tray_monitor.core import sync
from tray_monitor.core.records import Change, State
from tray_monitor.core.timeline import Prompt
from tray_monitor.store import prompts
from tray_monitor.store.database import Database

_CHANGES_IN_A_STRETCH = 8


def delete_changes(database: Database, key: str, from_us: int) -> None:
    if database.execute("DELETE FROM changes WHERE conversation = ? AND at_us >= ?", (key, from_us)).rowcount:
        _cut_stretches(database, key, from_us)


def add_changes(database: Database, key: str, changes: Sequence[Change]) -> None:
    if changes:
        insert_changes(database, key, changes)
        _cut_stretches(database, key, min(each.at_us for each in changes))


def insert_changes(database: Database, key: str, changes: Sequence[Change]) -> None:
    """Store changes without cutting stretches. That is enough for the server, which forwards nothing."""
    rows = [(key, each.at_us, each.state.value) for each in changes]
    database.execute_many("INSERT INTO changes VALUES (?, ?, ?)", rows)


def replace_prompts(database: Database, key: str, old: Sequence[Prompt], new: Sequence[Prompt]) -> None:
    """Write only what differs, because whatever is written is forwarded again."""
    gone, added = set(old) - set(new), set(new) - set(old)
    if gone or added:
        prompts.delete(database, key, gone)
        prompts.put(database, key, added)
        _cut_stretches(database, key, min(each.at_us for each in gone | added))


def stretch(database: Database, key: str, from_us: int) -> sync.StretchRecord:
    until_us, first_us = database.execute(
        """SELECT (SELECT min(from_us) FROM timelines WHERE conversation = ?1 AND from_us > ?2),
                  (SELECT min(at_us) FROM (SELECT min(at_us) AS at_us FROM changes WHERE conversation = ?1
                                           UNION ALL SELECT min(at_us) FROM prompts WHERE conversation = ?1))""",
        (key, from_us),
    ).fetchone()
    from_us = max(from_us, first_us or 0)  # The server may keep for longer what has expired here.
    rows = database.execute(
        "SELECT state, at_us FROM changes WHERE conversation = ? AND at_us >= ? AND at_us < ? ORDER BY at_us, rowid",
        (key, from_us, until_us or sync.LATEST_US),
    )
    changes = [Change(State(state), at_us) for state, at_us in rows]
    sent = prompts.of_user(database, key, from_us, until_us or sync.LATEST_US)
    sent.sort(key=lambda each: each.turn_us is not None)  # If there are too many, those that began a turn are kept.
    return sync.StretchRecord(key, from_us, changes, until_us, tuple(sent[-sync.MAX_STRETCH_PROMPTS :]))


def _cut_stretches(database: Database, key: str, changed_us: int) -> None:
    """Cut the timeline afresh from the stretch that holds this time on. Each new stretch is yet to be sent."""
    query = "SELECT coalesce(max(from_us), 0) FROM timelines WHERE conversation = ? AND from_us <= ?"
    (from_us,) = database.execute(query, (key, changed_us)).fetchone()
    database.execute("DELETE FROM timelines WHERE conversation = ? AND from_us >= ?", (key, from_us))
    query = "SELECT DISTINCT at_us FROM changes WHERE conversation = ? AND at_us >= ? ORDER BY at_us"
    times_us = [at_us for (at_us,) in database.execute(query, (key, from_us))]
    starts_us = [from_us, *times_us[_CHANGES_IN_A_STRETCH::_CHANGES_IN_A_STRETCH]]
    database.execute_many(
        "INSERT INTO timelines VALUES (?, ?, ?)", [(database.next_seq(), key, at) for at in starts_us]
    )
