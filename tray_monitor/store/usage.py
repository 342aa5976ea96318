"""Reads the sums of the ledger of responses. usage_schema.py says how they are kept."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any, NamedTuple

import msgspec

from tray_monitor.core.pricing import Product
from tray_monitor.core.records import DAY_US, MINUTE_US, Usage
from tray_monitor.core.usage import Kind, Run
from tray_monitor.core.zones import EASTMOST_US, WESTMOST_US, utc_midnight_us
from tray_monitor.store.database import Database, StoreError
from tray_monitor.store.shapes import decode
from tray_monitor.store.usage_schema import ADD_UNSUMMED, machine_of, sums_of

TOKENS = "sum(input), sum(cache_write), sum(cache_read), sum(output)"
PROJECT = "(SELECT project FROM conversations INDEXED BY conversation_names WHERE key = conversation)"
_PIECE_COLUMNS = "first_us, last_us, responses, input, cache_write, cache_read, output, cache_write_1h, web_searches"
_FINEST_US = 15 * MINUTE_US  # Prices change on the quarter hour, in every time zone.


class Days(NamedTuple):
    """Spans the days of a report, with both ends included."""

    first: str = ""
    last: str = "9999-12-31"
    first_by_machine: Mapping[str, str] = {}  # For the machines whose first day is later than `first`.

    def own_first(self, machine: str) -> str:
        """SQL to add to a condition, which holds each machine to its own first day."""
        first = f"(SELECT own.value FROM json_each(:firsts) AS own WHERE own.key = {machine})"
        return f"AND (day >= :latest_first OR day >= ifnull({first}, ''))" if self.first_by_machine else ""

    def parameters(self) -> dict[str, object]:
        firsts = msgspec.json.encode(self.first_by_machine).decode()
        latest_first = max(self.first_by_machine.values(), default="")
        return {"first": self.first, "last": self.last, "firsts": firsts, "latest_first": latest_first}


class Piece(NamedTuple):
    """Some of one conversation's responses, of one kind, band and day."""

    kind: str
    band: int
    day: str
    conversation: str
    project: str | None
    first_us: int
    last_us: int
    responses: int
    input: int | None
    cache_write: int | None
    cache_read: int | None
    output: int | None
    cache_write_1h: int
    web_searches: int


@contextmanager
def one_moment(database: Database) -> Iterator[None]:
    """Let all the queries inside see the same sums, even while an import is writing."""
    database.execute("SAVEPOINT one_moment")
    try:
        yield
    finally:
        with suppress(StoreError):  # An error may have ended the transaction already.
            database.execute("RELEASE one_moment")


@contextmanager
def summed_together(database: Database) -> Iterator[None]:
    """Add the responses written inside to the sums at the end, which is faster. Use it in a transaction."""
    database.execute("INSERT INTO unsummed SELECT ifnull(max(seq), 0) FROM responses")
    try:
        yield
    finally:
        database.execute(ADD_UNSUMMED)
        database.execute("DELETE FROM unsummed")


def read_kind(stored: str) -> Kind:
    return decode(stored, Kind)


def total_of(database: Database, key: str) -> Usage | None:
    usage = Usage(*database.execute(f"SELECT {TOKENS} FROM usage_days WHERE conversation = ?", (key,)).fetchone())
    return None if usage == Usage() else usage


def first_day(database: Database) -> str | None:
    day: str | None = database.execute("SELECT min(day) FROM usage_totals_any_size").fetchone()[0]
    return day


def products(database: Database) -> dict[Product, tuple[int, int]]:
    """Return each product in use, with a time before its first use and a time after its last."""
    spans: dict[Product, tuple[int, int]] = {}
    for kind, *ends in database.execute("SELECT kind, min(day), max(day) FROM usage_totals_any_size GROUP BY kind"):
        if (product := read_kind(kind).product).model:
            first_us, last_us = (utc_midnight_us(date.fromisoformat(day)) for day in ends)
            times_us = (first_us - EASTMOST_US, last_us + DAY_US - WESTMOST_US, *spans.get(product, ()))
            spans[product] = min(times_us), max(times_us)
    return spans


def days_by_kind(database: Database, days: Days) -> dict[str, list[str]]:
    """The kinds in use, each with its days in order."""
    rows = database.execute(
        f"""SELECT kind, group_concat(day) FROM usage_totals_any_size
            WHERE day BETWEEN :first AND :last {days.own_first("machine_id")} GROUP BY kind""",
        days.parameters(),
    )
    return {kind: sorted(set(listed.split(","))) for kind, listed in rows}


def bands(database: Database) -> list[int]:
    return [band for (band,) in database.execute("SELECT DISTINCT band FROM usage_totals")]


def pieces_of_run(database: Database, kind: str, band: int, run: Run, days: Days) -> Iterator[Piece]:
    own = days.own_first(machine_of("conversation"))
    values = days.parameters() | {"kind": kind, "band": band, "first": run.first_day, "last": run.last_day}
    return _pieces(database, f"kind = :kind AND band = :band AND day BETWEEN :first AND :last {own}", values)


def pieces_of_conversation(database: Database, key: str) -> Iterator[Piece]:
    return _pieces(database, "conversation = :key", {"key": key})


def finer_pieces(database: Database, coarse: Sequence[Piece]) -> Iterator[Piece]:
    """The same responses, from the ledger, in spans of time too short for a price to change in."""
    by_key = {each[:4]: each for each in coarse}
    rows = database.execute(
        sums_of("conversation IN (SELECT value FROM json_each(?))", f", at_us / {_FINEST_US}"),
        (msgspec.json.encode({each.conversation for each in coarse}).decode(),),
    )
    return (Piece._make(whole[:5] + row[4:]) for row in rows if (whole := by_key.get(row[:4])))


def names_of(database: Database, keys: Sequence[str]) -> list[dict[str, Any]]:
    """What is known of these conversations, in the same order. On a server, one's row may not have come yet."""
    rows = database.execute(
        """SELECT value, json_extract(CAST(record AS TEXT), '$.id'),
               coalesce(agent, (SELECT json_extract(kind, '$[0]') FROM usage_days WHERE conversation = value)),
               project, json_extract(CAST(record AS TEXT), '$.title'), record IS NOT NULL AND NOT hidden
           FROM json_each(?) AS wanted LEFT JOIN conversations ON conversations.key = wanted.value""",
        (msgspec.json.encode(keys).decode(),),
    )
    return [
        {"conversation": key, "id": id, "agent": agent, "project": project, "title": title, "listed": bool(listed)}
        for key, id, agent, project, title, listed in rows
    ]


def latest_days(database: Database, machine_id: str, count: int) -> list[tuple[date, int, int]]:
    """A machine's dates, newest first, each with the time of its first response and of its last."""
    rows = database.execute(
        f"""WITH latest AS (
                SELECT DISTINCT day FROM usage_totals_any_size WHERE machine_id = ?1 ORDER BY day DESC LIMIT ?2)
            SELECT day, min(first_us), max(last_us) FROM usage_days
            WHERE (kind, band, day) IN (
                    SELECT kind, band, day FROM usage_totals WHERE machine_id = ?1 AND day IN latest)
                AND {machine_of("conversation")} = ?1
            GROUP BY day ORDER BY 3 DESC""",
        (machine_id, count),
    )
    return [(date.fromisoformat(day), first_us, last_us) for day, first_us, last_us in rows]


def _pieces(database: Database, condition: str, values: Mapping[str, object]) -> Iterator[Piece]:
    query = f"SELECT kind, band, day, conversation, {PROJECT}, {_PIECE_COLUMNS} FROM usage_days WHERE {condition}"
    return map(Piece._make, database.execute(query, values))
