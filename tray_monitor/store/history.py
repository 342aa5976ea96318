"""Alerts, and the queries behind what people read."""

import json
import secrets

import msgspec
from msgspec import Struct

from tray_monitor.core.records import Alert, Change, Conversation, State
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode

_AGENTS_ID = "json_extract(CAST(record AS TEXT), '$.id')"


class StoredChange(Struct, frozen=True):
    agent: str
    id: str
    state: str
    at_us: int


class StoredAlert(Struct, frozen=True):
    agent: str
    id: str | None  # None for a plan limit.
    kind: str
    at_us: int
    channels: dict[str, str]


def add_alert(database: Database, machine_id: str, alert: Alert, agent: str, channels: dict[str, str]) -> int:
    row = (
        *(machine_id + secrets.token_hex(8), database.next_seq(), alert.conversation and alert.conversation.key),
        *(agent, alert.kind, alert.at_us, json.dumps(channels), alert.limit and msgspec.json.encode(alert.limit)),
    )
    columns = "uid, seq, conversation, agent, kind, at_us, channels, plan_limit"
    return database.execute(f"INSERT INTO alerts ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0


def record_delivery(database: Database, alert_id: int, channel: str, outcome: str) -> None:
    row = (database.next_seq(), json.dumps({channel: outcome}), alert_id)
    database.execute("UPDATE alerts SET seq = ?, channels = json_patch(channels, ?) WHERE id = ?", row)


def record_delivery_by_uid(database: Database, uid: str, channel: str, outcome: str) -> None:
    if row := database.execute("SELECT id FROM alerts WHERE uid = ?", (uid,)).fetchone():
        record_delivery(database, row[0], channel, outcome)


def conversations(database: Database, *, include_ended: bool) -> list[Conversation]:
    """Oldest first."""
    only_open = "" if include_ended else "AND NOT ended"
    rows = database.execute(f"SELECT record FROM conversations WHERE NOT hidden {only_open} ORDER BY started_us")
    return [decode(record, Conversation) for (record,) in rows]


def conversation(database: Database, key: str) -> Conversation | None:
    row = database.execute("SELECT record FROM conversations WHERE key = ? AND NOT hidden", (key,)).fetchone()
    return decode(row[0], Conversation) if row else None


def changes_of(database: Database, key: str) -> list[Change]:
    rows = database.execute("SELECT state, at_us FROM changes WHERE conversation = ? ORDER BY at_us, rowid", (key,))
    return [Change(State(state), at_us) for state, at_us in rows]


def changes(database: Database) -> list[StoredChange]:
    rows = database.execute(
        f"""SELECT agent, {_AGENTS_ID}, state, at_us FROM changes JOIN conversations ON key = conversation
            WHERE NOT hidden ORDER BY at_us, changes.rowid"""
    )
    return [StoredChange(*row) for row in rows]


def alerts(database: Database, key: str | None = None) -> list[StoredAlert]:
    rows = database.execute(
        f"""SELECT alerts.agent, {_AGENTS_ID}, kind, at_us, channels
            FROM alerts LEFT JOIN conversations ON key = conversation
            {"WHERE conversation = :key" if key else ""} ORDER BY alerts.id""",
        {"key": key},
    )
    return [
        StoredAlert(agent, id, kind, at_us, decode(channels, dict[str, str]))
        for agent, id, kind, at_us, channels in rows
    ]
