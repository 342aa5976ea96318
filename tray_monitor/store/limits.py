"""Stores the latest reading of each plan limit."""

import msgspec

from tray_monitor.core.records import PlanLimit
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode


def load_limits(database: Database) -> list[tuple[PlanLimit, int]]:
    """List the readings, oldest first, each with the percentage that it last alerted for."""
    rows = database.execute("SELECT record, alerted_percent FROM plan_limits ORDER BY seq")
    return [(decode(record, PlanLimit), percent) for record, percent in rows]


def newest_limits(database: Database) -> list[PlanLimit]:
    """Return the newest reading of each window, since several machines may share a plan."""
    limits = sorted((limit for limit, _ in load_limits(database)), key=lambda limit: limit.at_us)
    return [limit for _, limit in sorted({each.window: each for each in limits}.items())]


def save_limit(database: Database, machine_id: str, limit: PlanLimit, alerted_percent: int) -> None:
    row = (machine_id, *limit.window, msgspec.json.encode(limit), alerted_percent)
    database.execute("INSERT OR REPLACE INTO plan_limits VALUES (?, ?, ?, ?, ?, ?, ?)", (database.next_seq(), *row))
