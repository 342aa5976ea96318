"""Usage of which only daily sums are left, with no ids by which to tell a response that is read again.

Format 1 kept no more than that of old responses, and a rescue may find no more of those on a damaged page.

The ledger holds a remainder for each sum: as much of it as the conversation's own responses do not account for. So
nothing counts twice where a transcript is read again, and nothing is lost where it is gone.
"""

from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec
from msgspec.structs import astuple

from tray_monitor.core.records import DAY_US, SECOND_US
from tray_monitor.core.sync import OldSumRecord, machine_of
from tray_monitor.store.database import Database
from tray_monitor.system.local_time import local_day

IS_REMAINDER = "id GLOB 'remainder/*'"
COLUMNS = "conversation, agent, until_us, day, model, band, count, input, cache_write, cache_read, output"

_Figures = list[int | None]  # The count, and the four kinds of token.


def latest_us(database: Database, key: str | None = None) -> int:
    """The end of the time that one conversation's sums cover, or any's; -1 for none."""
    query = f"SELECT coalesce(max(until_us), -1) FROM old_sums {'WHERE conversation = :key' if key else ''}"
    return int(database.execute(query, {"key": key}).fetchone()[0])


def may_hold(database: Database, agent: str, at_us: int) -> bool:
    """Whether any sum could include a response of that time, in whichever time zone it was made."""
    days = (local_day(max(0, at_us - DAY_US)), local_day(at_us + DAY_US))
    return database.has("old_sums WHERE until_us >= ? AND agent = ? AND day BETWEEN ? AND ?", at_us, agent, *days)


def put(database: Database, record: OldSumRecord) -> None:
    """Store a PC's sum on the server, which may have summed the same day itself. Call `settle` afterwards."""
    database.execute(
        f"""INSERT INTO old_sums ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET (until_us, count, input, cache_write, cache_read, output) = (
                max(until_us, excluded.until_us), excluded.count,
                excluded.input, excluded.cache_write, excluded.cache_read, excluded.output)
            WHERE excluded.count >= count""",
        (*astuple(record)[:-1], *astuple(record.usage)),
    )


def settle_all(database: Database) -> None:
    with database.transaction():
        for (key,) in database.execute("SELECT DISTINCT conversation FROM old_sums").fetchall():
            settle(database, key)


def settle(database: Database, key: str) -> None:
    """Bring a conversation's remainders into line with its responses."""
    rows = database.execute(
        f"SELECT {COLUMNS} FROM old_sums WHERE conversation = ? ORDER BY 4, 5, 6", (key,)
    ).fetchall()
    if not rows:
        return
    left = {row[3:6]: list(row[6:]) for row in rows}
    itemised = database.execute(
        f"""SELECT day, model, band, sum(count), sum(input), sum(cache_write), sum(cache_read), sum(output)
            FROM responses WHERE conversation = ? AND at_us <= ? AND NOT {IS_REMAINDER} GROUP BY 1, 2, 3""",
        (key, max(row[2] for row in rows)),
    )
    unmatched = [_take(list(row[3:]), left.get(row[:3], [])) for row in itemised]
    # In another time zone, or by a better reading, a response may belong to another day or model than it did.
    for figures in unmatched:
        for remainder in left.values():
            figures = _take(figures, remainder)
    database.execute(f"DELETE FROM responses WHERE conversation = ? AND {IS_REMAINDER}", (key,))
    database.execute_many(
        """INSERT INTO responses (seq, machine_id, agent, id, conversation, copied, at_us, day, model, band,
                                  count, input, cache_write, cache_read, output)
           VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        [
            (
                *(database.next_seq(), machine_of(key), rows[0][1], f"remainder/{key[16:]}/{day}/{model}/{band}", key),
                *(_noon_us(day), day, model, band, count or 1, *tokens),
            )
            for (day, model, band), (count, *tokens) in left.items()
            if any(tokens)
        ],
    )


def reclaim(database: Database, agent: str, key: str, ids: list[str]) -> None:
    """Take those of these responses that a fork with no marks holds, if this conversation's sums count them too."""
    if not _left(database, [key]):
        return
    held = database.execute(
        """SELECT id, conversation FROM responses WHERE machine_id = ? AND agent = ?
           AND id IN (SELECT value FROM json_each(?)) AND conversation != ? AND NOT copied AND at_us <= ?""",
        (machine_of(key), agent, msgspec.json.encode(ids).decode(), key, latest_us(database, key)),
    ).fetchall()
    keys = {key, *(holder for _, holder in held)}

    def give(owners: Iterable[tuple[str, str]]) -> None:
        database.execute_many(
            "UPDATE responses SET seq = ?, conversation = ? WHERE (machine_id, agent, id) = (?, ?, ?)",
            [(database.next_seq(), owner, machine_of(key), agent, id) for id, owner in owners],
        )
        for each in keys:
            settle(database, each)

    if held:
        before = _left(database, keys)
        give((id, key) for id, _ in held)
        if _left(database, keys) >= before:  # The holder's own sums count them, so this conversation is the fork.
            give(held)


def _left(database: Database, keys: Iterable[str]) -> float:
    """The tokens of these conversations' remainders."""
    query = f"""SELECT total(input) + total(cache_write) + total(cache_read) + total(output) FROM responses
                WHERE conversation = ? AND {IS_REMAINDER}"""
    return sum(database.execute(query, (key,)).fetchone()[0] for key in keys if latest_us(database, key) >= 0)


def _take(figures: _Figures, remainder: _Figures) -> _Figures:
    """Subtract from the remainder as far as it goes, and return what is left over."""
    for place, available in enumerate(remainder):
        if available and (wanted := figures[place]):
            remainder[place], figures[place] = max(0, available - wanted), max(0, wanted - available)
    return figures


def _noon_us(day: str) -> int:
    return int(datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC).timestamp()) * SECOND_US
