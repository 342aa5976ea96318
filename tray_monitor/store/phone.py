"""What the phone needs kept: alerts on their way to it, and the server's push subscriptions."""

import json

import msgspec
from msgspec import Struct

from tray_monitor.core.records import AlertKind
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import Subscription, decode

_LATEST_ALERTS = 500


class TracedAlert(Struct, frozen=True):
    id: int
    key: str
    kind: AlertKind
    at_us: int
    channels: dict[str, str]


def release(database: Database, alert_id: int, trace: str, at_us: int, runs: int) -> None:
    """The forwarder takes it to the server from here."""
    database.execute(
        "UPDATE alerts SET seq = ?, channels = json_patch(channels, ?), phone_us = ?, runs = ? WHERE id = ?",
        (database.next_seq(), json.dumps({"phone": trace}), at_us, runs, alert_id),
    )


def latest_alerts(database: Database) -> list[TracedAlert]:
    """The newest alert of each conversation that has had one lately, oldest first."""
    rows = database.execute(
        "SELECT id, conversation, kind, at_us, channels FROM alerts ORDER BY id DESC LIMIT ?", (_LATEST_ALERTS,)
    ).fetchall()
    newest = {
        key: TracedAlert(id, key, kind, at_us, decode(trace, dict[str, str]))
        for id, key, kind, at_us, trace in rows[::-1]
    }
    return sorted((each for each in newest.values() if each.key), key=lambda each: each.id)


def subscriptions(database: Database) -> list[Subscription]:
    rows = database.execute("SELECT record FROM push_subscriptions")
    return [decode(record, Subscription) for (record,) in rows]


def subscription_of(database: Database, device: str) -> Subscription | None:
    row = database.execute("SELECT record FROM push_subscriptions WHERE device = ?", (device,)).fetchone()
    return decode(row[0], Subscription) if row else None


def subscribe(database: Database, subscription: Subscription) -> None:
    """Replaces the device's last one, and the same browser's from before it was paired again."""
    row = (subscription.device, subscription.endpoint, msgspec.json.encode(subscription))
    database.execute("INSERT OR REPLACE INTO push_subscriptions VALUES (?, ?, ?)", row)


def unsubscribe(database: Database, subscription: Subscription) -> None:
    database.execute("DELETE FROM push_subscriptions WHERE endpoint = ?", (subscription.endpoint,))
