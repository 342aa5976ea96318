"""Alerts, and the queries behind what people read."""

import secrets

import msgspec
from msgspec import Struct

from tray_monitor.core.alerts import group_for, limit_group
from tray_monitor.core.delivery import PHONE, PUSH, Outcome, Result, Trace, read_result
from tray_monitor.core.records import Alert, Change, Conversation, PlanLimit, State
from tray_monitor.core.sync import machine_of
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode

_LATEST_ALERTS = 500


class StoredAlert(Struct, frozen=True):
    agent: str
    kind: str
    at_us: int
    channels: Trace


def encode_trace(trace: Trace) -> str:
    return msgspec.json.encode({channel: read_result(each) for channel, each in trace.items()}).decode()


def decode_trace(stored: str) -> Trace:
    return {channel: read_result(each) for channel, each in decode(stored, Trace).items()}


def add_alert(database: Database, machine_id: str, alert: Alert, agent: str, trace: Trace) -> int:
    row = (
        *(machine_id + secrets.token_hex(8), database.next_seq(), alert.conversation and alert.conversation.key),
        *(agent, alert.kind, alert.at_us, encode_trace(trace), alert.limit and msgspec.json.encode(alert.limit)),
    )
    columns = "uid, seq, conversation, agent, kind, at_us, channels, plan_limit"
    return database.execute(f"INSERT INTO alerts ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0


def alert_id(database: Database, uid: str) -> int:
    """Return an alert's id in this database, or 0."""
    return int((database.execute("SELECT id FROM alerts WHERE uid = ?", (uid,)).fetchone() or [0])[0])


def trace_of(database: Database, id: int) -> Trace | None:
    row = database.execute("SELECT channels FROM alerts WHERE id = ?", (id,)).fetchone()
    return decode_trace(row[0]) if row else None


def record_delivery(database: Database, id: int, channel: str, result: Result) -> bool:
    """Write a line of an alert's trace, and return whether that changed it.

    Only what was sent can be cleared, and nothing else undoes "sent": one phone that has the alert is enough.
    """
    trace, result = trace_of(database, id), read_result(result)
    if trace is None or (old := trace.get(channel)) == result or (old is Outcome.SENT) != (result is Outcome.CLEARED):
        return False
    values = (database.next_seq(), encode_trace(trace | {channel: result}), id)
    database.execute("UPDATE alerts SET seq = ?, channels = ? WHERE id = ?", values)
    return True


def release_to_phone(database: Database, alert: Alert, verdict: Outcome, at_us: int) -> None:
    record_delivery(database, alert.id, PHONE, verdict)
    database.execute("UPDATE alerts SET phone_us = ?, runs = ? WHERE id = ?", (at_us, alert.runs, alert.id))


def waiting_for_phone(database: Database) -> list[tuple[Alert, Outcome]]:
    """Return the recent alerts that the phone may still get, oldest first, each with its last verdict."""
    query = "SELECT id, uid, conversation, kind, at_us, channels, plan_limit FROM alerts ORDER BY id DESC LIMIT ?"
    found, keys = [], set()
    for id, uid, key, kind, at_us, trace, plan in database.execute(query, (_LATEST_ALERTS,)).fetchall():
        verdict = decode_trace(trace).get(PHONE)
        waits = verdict in (Outcome.PENDING, Outcome.AT_THE_PC, Outcome.GATHERING) and key not in keys
        if plan and verdict is Outcome.PENDING:
            limit = decode(plan, PlanLimit)
            found.append((Alert(id, kind, at_us, limit_group(machine_of(uid), limit), limit=limit), Outcome.PENDING))
        elif waits and (record := conversation(database, key)):
            found.append((Alert(id, kind, at_us, group_for(record), record), Outcome(str(verdict))))
        keys.add(key)
    return found[::-1]


def pushes_after(database: Database, machine_id: str, seq: int) -> list[tuple[str, Result]]:
    """On the server, return by uid what Web Push has made of a machine's latest alerts since this sequence number."""
    query = "SELECT uid, channels FROM alerts WHERE seq > ? AND +uid GLOB ? ORDER BY seq DESC LIMIT 100"
    rows = database.execute(query, (seq, f"{machine_id}*"))
    return [(uid, result) for uid, trace in rows if (result := decode_trace(trace).get(PUSH))]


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


def alerts(database: Database, key: str | None = None) -> list[StoredAlert]:
    own = "WHERE conversation = :key" if key else ""
    rows = database.execute(f"SELECT agent, kind, at_us, channels FROM alerts {own} ORDER BY id", {"key": key})
    return [StoredAlert(agent, kind, at_us, decode_trace(channels)) for agent, kind, at_us, channels in rows]
