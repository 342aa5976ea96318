"""Raises alerts, records where each went, and withdraws those that no longer hold."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from tray_monitor.core import alerts
from tray_monitor.core.describe import opaque_key
from tray_monitor.core.frontend import Frontend
from tray_monitor.core.overview import group_of
from tray_monitor.core.parts import Changed, Clock
from tray_monitor.core.records import Alert, AlertKind
from tray_monitor.core.settings import Settings
from tray_monitor.store import history
from tray_monitor.store.database import Database
from tray_monitor.system.local_time import local_time
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.plan_limits import PlanLimits

_PAUSED_UNTIL = "paused_until_us"

Showing = dict[str, tuple[str, AlertKind]]  # By conversation: its group, and the alert's kind.


class _Raised(NamedTuple):
    alert: Alert
    is_shown: bool


class Alerting:
    def __init__(
        self,
        database: Database,
        conversations: Conversations,
        limits: PlanLimits,
        settings: Callable[[], Settings],
        frontend: Frontend | None,
        showing: Showing,
        changed: Changed,
        clock: Clock,
    ) -> None:
        """`showing` is kept up to date, because toasts stay on the screen while a database is replaced."""
        self.frontend = frontend
        self.on_alert: list[Callable[[Alert], None]] = []  # Told of each one, whether or not it is shown here.
        self._changed = changed
        self._database = database
        self._conversations = conversations
        self._settings = settings
        self._clock = clock
        self._showing = showing
        self._limits = limits
        self._paused_until_us = int(database.meta(_PAUSED_UNTIL) or 0)
        for key in list(showing):
            self._withdraw_if_over(key)

    @property
    def paused_until_us(self) -> int | None:
        return self._paused_until_us if self._paused_until_us > self._clock() else None

    def pause_until(self, until_us: int) -> None:
        self._paused_until_us = until_us
        self._database.set_meta(_PAUSED_UNTIL, until_us)

    def follow_change(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._announce(key)
        for limit, percent in self._limits.due_alerts():
            group = opaque_key(self._conversations.machine.id, *map(str, limit.window))
            with self._database.transaction():
                raised = self._record(Alert(0, "limit", self._clock(), group, limit=limit), limit.agent)
                self._limits.save(limit, percent)
            self._pass_on(raised)

    def record_delivery(self, alert_id: int, channel: str, outcome: str) -> None:
        history.record_delivery(self._database, alert_id, channel, outcome)
        self._changed()

    def show_for_peer(self, alert: Alert) -> bool:
        """Another machine's alert, under this one's settings. Its history is that machine's to keep."""
        if self.frontend is None or self._reason_to_hold(alert):
            return False
        self.frontend.alert(alert)
        return True

    def withdraw_for_peer(self, group: str) -> None:
        if self.frontend:
            self.frontend.withdraw(group)

    def _withdraw_if_over(self, key: str) -> None:
        tracked = self._conversations.tracked.get(key)
        if key in self._showing and not (tracked and alerts.still_holds(self._showing[key][1], tracked.progress)):
            group, _ = self._showing.pop(key)
            if self.frontend:
                self.frontend.withdraw(group)

    def _announce(self, key: str) -> None:
        self._withdraw_if_over(key)
        tracked = self._conversations.tracked.get(key)
        if tracked is None:
            return
        kind, alerted = alerts.due_alert(tracked.progress, tracked.alerted, self._clock())
        if alerted is tracked.alerted:
            return
        record, raised = tracked.record, None
        with self._conversations.changing():
            self._conversations.set_alerted(key, alerted)
            if kind:
                alert = Alert(0, kind, self._clock(), opaque_key(*group_of(record)), record)
                raised = self._record(alert, record.agent)
        if raised:
            self._pass_on(raised)

    def _pass_on(self, raised: _Raised) -> None:
        alert = raised.alert
        if raised.is_shown and self.frontend:
            if alert.conversation:
                for replaced in [key for key, (group, _) in self._showing.items() if group == alert.group]:
                    del self._showing[replaced]
                self._showing[alert.conversation.key] = (alert.group, alert.kind)
            self.frontend.alert(alert)
        for listener in self.on_alert:
            listener(alert)

    def _record(self, alert: Alert, agent: str) -> _Raised:
        """Put it in the history."""
        reason = self._reason_to_hold(alert) or (None if self.frontend else "no desktop")
        channels = {"toast": f"suppressed: {reason}" if reason else "pending"}
        id = history.add_alert(self._database, self._conversations.machine.id, alert, agent, channels)
        return _Raised(replace(alert, id=id), is_shown=not reason)

    def _reason_to_hold(self, alert: Alert) -> str | None:
        now, paused = local_time(alert.at_us), self.paused_until_us is not None
        return alerts.reason_to_hold(alert, self._settings(), paused, now.tm_hour * 60 + now.tm_min)
