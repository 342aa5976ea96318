"""Prices the stored sums in SQL, and adds them up by day or by conversation."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import msgspec

from tray_monitor.core.usage import UNITS, Charge, Figures, Run
from tray_monitor.core.usage_query import Step
from tray_monitor.store.database import Database
from tray_monitor.store.usage import PROJECT, TOKENS, Days
from tray_monitor.store.usage_schema import machine_of

# What tells a day's sums apart.
Split = Literal["day", "agent", "model", "project"]
Cell = tuple[str, str | None]  # Any day of its bucket, and the name that it was split by.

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
# The columns of a sum of any size, and of a band's, which adds only to the cost.
_ALL_FIGURES = (
    f"responses, input, cache_write, cache_read, output, {_COST} AS cost, "
    f"doubts IS NULL AS unpriced, {_IN_DOUBT} AS doubt",
    f"0, NULL, NULL, NULL, NULL, {_COST}, 0, {_IN_DOUBT}",
)
_FIGURE_SUMS = f"sum(responses), {TOKENS}, sum(cost), sum(unpriced), sum(doubt)"
# Projects are many, so their days are put together here and not by the caller.
# Julian day 0 was a Monday, and began at noon.
_BUCKETS = {"day": "day", "week": "CAST(julianday(day) + 0.5 AS INTEGER) / 7", "month": "substr(day, 1, 7)"}


class PricedRun(NamedTuple):
    kind: str
    band: int | None  # None for requests of any size. With a band, the charge is only what those cost more.
    run: Run
    charge: Charge | None
    name: str | None = None


def sums_by_day(
    database: Database, runs: Sequence[PricedRun], days: Days, split: Split, step: Step
) -> dict[Cell, Figures]:
    table, name, bucket = (
        ("usage_days", PROJECT, _BUCKETS[step]) if split == "project" else ("usage_totals", "name", "day")
    )
    parts = _parts(table, days, f"day, {name} AS name", _ALL_FIGURES)
    query = f"{parts} SELECT day, name, {_FIGURE_SUMS} FROM parts GROUP BY {bucket}, name"
    return {row[:2]: row[2:] for row in database.execute(query, _parameters(days, runs))}


def sums_by_conversation(
    database: Database, runs: Sequence[PricedRun], days: Days, keys: Collection[str] | None
) -> dict[str, Figures]:
    """Return the priced sums of the conversations with these keys, or of all if `keys` is None."""
    # The plus keeps SQLite from looking for each key in each run.
    wanted = "" if keys is None else "AND +conversation IN (SELECT value FROM json_each(:keys))"
    parts = _parts("usage_days", days, "conversation", _ALL_FIGURES, wanted)
    query = f"{parts} SELECT conversation, {_FIGURE_SUMS} FROM parts GROUP BY conversation"
    values = _parameters(days, runs) | {"keys": msgspec.json.encode(keys).decode()}
    return {row[0]: row[1:] for row in database.execute(query, values)}


def expenses(database: Database, runs: Sequence[PricedRun], days: Days) -> list[tuple[float, int, str]]:
    """Each conversation's `core.usage.expense` and key, in half the time that all of its figures would take."""
    parts = _parts("usage_days", days, "conversation", (f"output, {_COST} AS cost", f"NULL, {_COST}"))
    query = f"{parts} SELECT total(cost), ifnull(sum(output), 0), conversation FROM parts GROUP BY conversation"
    return database.execute(query, _parameters(days, runs)).fetchall()


def _parts(table: str, days: Days, names: str, figures: tuple[str, str], condition: str = "") -> str:
    """SQL that defines `parts`: the sums of any size, and of each band that costs more, with these columns for each.

    The runs are the outer loop, so that each is a range of a primary key, at rates that are looked up once.
    """
    own = days.own_first(machine_of("conversation") if table == "usage_days" else "machine_id")
    within = f"kind = run_kind AND day BETWEEN first_day AND last_day {own} {condition}"
    return f"""{_RUNS}, parts AS (
        SELECT {names}, {figures[0]} FROM runs CROSS JOIN {table}_any_size WHERE run_band IS NULL AND {within}
        UNION ALL SELECT {names}, {figures[1]} FROM runs CROSS JOIN {table} WHERE band = run_band AND {within})"""


def _run_row(priced: PricedRun) -> tuple[object, ...]:
    """The `_RUN_COLUMNS`. The last ones are null where there is no price."""
    kind, band, run, charge, name = priced
    return (kind, band, run.first_day, run.last_day, name, *((charge.doubts, *charge.picodollars) if charge else ()))


def _parameters(days: Days, runs: Sequence[PricedRun]) -> dict[str, object]:
    return days.parameters() | {"runs": msgspec.json.encode(list(map(_run_row, runs))).decode()}
