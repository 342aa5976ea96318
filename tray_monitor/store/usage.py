"""Sums of the ledger of responses."""

from tray_monitor.core.records import Usage
from tray_monitor.core.usage import Grouping, UsageSlice
from tray_monitor.store.database import Database

_SUMS = "sum(input), sum(cache_write), sum(cache_read), sum(output)"


def total_of(database: Database, key: str) -> Usage | None:
    usage = Usage(*database.execute(f"SELECT {_SUMS} FROM usage_days WHERE conversation = ?", (key,)).fetchone())
    return None if usage == Usage() else usage


def slices(
    database: Database, by: Grouping, *, from_day: str | None = None, key: str | None = None
) -> list[UsageSlice]:
    """As finely as prices and the grouping need. Each grouping is a column's name."""
    rows = database.execute(
        f"""SELECT day, nullif({by}, ''), nullif(model, ''), band, sum(responses), {_SUMS}
            FROM usage_days JOIN conversations INDEXED BY conversation_names ON key = conversation
            WHERE day >= :day {"AND conversation = :key" if key else ""} GROUP BY day, {by}, model, band""",
        {"day": from_day or "", "key": key},
    )
    return [
        UsageSlice(day, name, model, band, responses, Usage(input, cache_write, cache_read, output))
        for day, name, model, band, responses, input, cache_write, cache_read, output in rows
    ]


def models(database: Database) -> set[str]:
    return {model for (model,) in database.execute("SELECT DISTINCT model FROM usage_days WHERE model != ''")}
