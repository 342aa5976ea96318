"""Reads the sums of the ledger of responses. usage_schema.py says how they are kept."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any, Literal, NamedTuple

import msgspec

from tray_monitor.core.pricing import Product
from tray_monitor.core.records import DAY_US, MINUTE_US, Usage
from tray_monitor.core.usage import UNITS, Charge, Figures, Kind, Run
from tray_monitor.core.usage_query import Step
from tray_monitor.core.zones import EASTMOST_US, WESTMOST_US, utc_midnight_us
from tray_monitor.store.database import Database, StoreError
from tray_monitor.store.shapes import decode
from tray_monitor.store.usage_schema import ADD_UNSUMMED, machine_of, sums_of

# What tells a day's sums apart. Those of a conversation are not split by day.
Split = Literal["day", "agent", "model", "project", "conversation"]
Cell = tuple[str, str | None]  # A day of its week or month, and the name that it was split by.

_TOKENS = "sum(input), sum(cache_write), sum(cache_read), sum(output)"
_AMOUNTS = {
    "response": "responses",
    "input": "input",
    "short_write": "ifnull(cache_write - cache_write_1h, 0)",
    "long_write": "cache_write_1h",
    "cache_read": "ifnull(cache_read, 0)",
    "output": "output",
    "web_search": "web_searches",
}
_RUN_COLUMNS = ("run_kind", "run_band", "first_day", "last_day", "name", "doubts", *(f"per_{unit}" for unit in UNITS))
_RUNS = f"""
    WITH runs ({", ".join(_RUN_COLUMNS)}) AS MATERIALIZED (
        SELECT {", ".join(f"json_extract(value, '$[{index}]')" for index in range(len(_RUN_COLUMNS)))}
        FROM json_each(:runs))
"""
_COST = " + ".join(f"{_AMOUNTS[unit]} * per_{unit}" for unit in UNITS)
_UNITS_USED = " | ".join(f"(({_AMOUNTS[unit]} > 0) << {bit})" for bit, unit in enumerate(UNITS))
_IN_DOUBT = f"CASE WHEN doubts THEN doubts & ({_UNITS_USED}) ELSE 0 END"
_PROJECT = "(SELECT project FROM conversations INDEXED BY conversation_names WHERE key = conversation)"
# Projects are many, so their days are put together here and not by the caller.
_STARTS = {"day": "day", "week": "date(day, '-6 days', 'weekday 1')", "month": "substr(day, 1, 8) || '01'"}
_PIECE_COLUMNS = "first_us, last_us, responses, input, cache_write, cache_read, output, cache_write_1h, web_searches"
_FINEST_US = 15 * MINUTE_US  # Prices change on the quarter hour, in every time zone.


class Days(NamedTuple):
    """Both ends are included."""

    first: str = ""
    last: str = "9999-12-31"
    first_by_machine: Mapping[str, str] = {}  # For the machines whose first day is later than `first`.


class PricedRun(NamedTuple):
    kind: str
    band: int | None  # None for requests of any size. With a band, the charge is only what those cost more.
    run: Run
    charge: Charge | None
    name: str | None = None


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
    """The queries inside all see the same sums, though an import is writing."""
    database.execute("SAVEPOINT one_moment")
    try:
        yield
    finally:
        with suppress(StoreError):  # An error may have ended the transaction already.
            database.execute("RELEASE one_moment")


@contextmanager
def summed_together(database: Database) -> Iterator[None]:
    """For writing many responses, inside a transaction. They are added to the sums at the end, which is faster."""
    database.execute("INSERT INTO unsummed SELECT ifnull(max(seq), 0) FROM responses")
    try:
        yield
    finally:
        database.execute(ADD_UNSUMMED)
        database.execute("DELETE FROM unsummed")


def read_kind(stored: str) -> Kind:
    return decode(stored, Kind)


def total_of(database: Database, key: str) -> Usage | None:
    usage = Usage(*database.execute(f"SELECT {_TOKENS} FROM usage_days WHERE conversation = ?", (key,)).fetchone())
    return None if usage == Usage() else usage


def first_day(database: Database) -> str | None:
    day: str | None = database.execute("SELECT min(day) FROM usage_totals_any_size").fetchone()[0]
    return day


def products(database: Database) -> dict[Product, tuple[int, int]]:
    """Each one in use, with a time before its first use and a time after its last."""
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
            WHERE day BETWEEN :first AND :last {_each_machines_own(days, "machine_id")} GROUP BY kind""",
        _parameters(days),
    )
    return {kind: sorted(set(listed.split(","))) for kind, listed in rows}


def bands(database: Database) -> list[int]:
    return [band for (band,) in database.execute("SELECT DISTINCT band FROM usage_totals")]


def priced_sums(
    database: Database, runs: Iterable[PricedRun], split: Split, step: Step, days: Days
) -> dict[Cell, Figures]:
    """The runs are the outer loop, so that each is a range of a primary key, at rates that are looked up once."""
    table, machine = "usage_totals", "machine_id"
    if split in ("project", "conversation"):
        table, machine = "usage_days", machine_of("conversation")
    cell = {"project": f"{_STARTS[step]}, {_PROJECT}", "conversation": "'', conversation"}.get(split, "day, name")
    within = f"kind = run_kind AND day BETWEEN first_day AND last_day {_each_machines_own(days, machine)}"
    rows = database.execute(
        f"""{_RUNS}, parts (day, name, responses, input, cache_write, cache_read, output, cost, unpriced, in_doubt) AS (
                SELECT {cell}, responses, input, cache_write, cache_read, output, {_COST}, doubts IS NULL, {_IN_DOUBT}
                FROM runs CROSS JOIN {table}_any_size WHERE run_band IS NULL AND {within}
                UNION ALL
                SELECT {cell}, 0, NULL, NULL, NULL, NULL, {_COST}, 0, {_IN_DOUBT}
                FROM runs CROSS JOIN {table} WHERE band = run_band AND {within})
            SELECT day, name, sum(responses), {_TOKENS}, sum(cost), sum(unpriced), sum(in_doubt)
            FROM parts GROUP BY {"name" if split == "conversation" else "day, name"}""",
        _parameters(days) | {"runs": msgspec.json.encode(list(map(_run_row, runs))).decode()},
    )
    return {row[:2]: row[2:] for row in rows}


def pieces_of_run(database: Database, kind: str, band: int, run: Run, days: Days) -> Iterator[Piece]:
    own = _each_machines_own(days, machine_of("conversation"))
    values = _parameters(days) | {"kind": kind, "band": band, "first": run.first_day, "last": run.last_day}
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
    query = f"SELECT kind, band, day, conversation, {_PROJECT}, {_PIECE_COLUMNS} FROM usage_days WHERE {condition}"
    return map(Piece._make, database.execute(query, values))


def _run_row(priced: PricedRun) -> tuple[object, ...]:
    """The `_RUN_COLUMNS`. The last ones are null where there is no price."""
    kind, band, run, charge, name = priced
    return (kind, band, run.first_day, run.last_day, name, *((charge.doubts, *charge.picodollars) if charge else ()))


def _each_machines_own(days: Days, machine: str) -> str:
    own_first = f"(SELECT own.value FROM json_each(:firsts) AS own WHERE own.key = {machine})"
    return f"AND (day >= :latest_first OR day >= ifnull({own_first}, ''))" if days.first_by_machine else ""


def _parameters(days: Days) -> dict[str, object]:
    firsts = msgspec.json.encode(days.first_by_machine).decode()
    latest_first = max(days.first_by_machine.values(), default="")
    return {"first": days.first, "last": days.last, "firsts": firsts, "latest_first": latest_first}
