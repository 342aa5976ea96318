"""Raises alerts, and withdraws those that no longer hold. Every alert's path begins here."""

from collections.abc import Collection
from dataclasses import dataclass

from msgspec.structs import replace

from tray_monitor.alerts.channels import Channel
from tray_monitor.alerts.notifications import Notifications
from tray_monitor.alerts.phone_timing import PhoneTiming
from tray_monitor.alerts.rules import AlertRules
from tray_monitor.core.alerts import due_alert, group_for, limit_group, reason_to_hold, still_holds
from tray_monitor.core.delivery import PHONE, TOAST, Notification, Outcome, Trace
from tray_monitor.core.parts import Clock
from tray_monitor.core.records import Alert, Conversation
from tray_monitor.link.peers import Peers
from tray_monitor.store import history
from tray_monitor.store.database import Database
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.plan_limits import PlanLimits


def find_conversation(database: Database, conversations: Conversations, peers: Peers, key: str) -> Conversation | None:
    """Return a conversation of any machine as it is now. One that finished a while ago is no longer in memory."""
    if tracked := conversations.tracked.get(key):
        return tracked.record
    return conversations.ended.get(key) or peers.find(key) or history.conversation(database, key)


@dataclass
class AlertRaiser:
    database: Database
    conversations: Conversations
    limits: PlanLimits
    peers: Peers
    rules: AlertRules
    notifications: Notifications
    toasts: list[Channel]  # Empty without a desktop.
    phone: PhoneTiming
    clock: Clock

    def follow_change(self, keys: Collection[str]) -> None:
        for key in keys:
            self._raise_for(key)
        for limit, percent in self.limits.due_alerts():
            group = limit_group(self.conversations.machine.id, limit)
            with self.database.transaction():
                raised = self._store(Alert(0, "limit", self.clock(), group, limit=limit), limit.agent)
                self.limits.save(limit, percent)
            self._pass_on(*raised)
        # Another machine keeps its alerts' history, and decides about the phone. This PC's settings apply to the toast.
        for alert in self.peers.take_alerts():
            if still_holds(alert.kind, alert.conversation) and not reason_to_hold(alert, self.rules.situation()):
                self.notifications.send(self.notifications.queue(alert, self.toasts))
        self.phone.review()
        # Last, so that what has just been replaced is not withdrawn as well.
        self.notifications.withdraw_if(lambda each: _may_have_changed(each, keys) and self.notifications.is_over(each))

    def _raise_for(self, key: str) -> None:
        if (tracked := self.conversations.tracked.get(key)) is None:
            return
        kind, alerted = due_alert(tracked.progress, tracked.alerted, self.clock())
        if alerted is not tracked.alerted:
            record = tracked.record
            with self.conversations.changing():
                self.conversations.set_alerted(key, alerted)
                raised = (
                    self._store(Alert(0, kind, self.clock(), group_for(record), record), record.agent) if kind else None
                )
            if raised:
                self._pass_on(*raised)

    def _store(self, alert: Alert, agent: str) -> tuple[Alert, list[Notification]]:
        held = reason_to_hold(alert, self.rules.situation()) or (None if self.toasts else Outcome.NO_DESKTOP)
        trace: Trace = {TOAST: held or Outcome.PENDING} | ({PHONE: Outcome.PENDING} if self.phone.is_set_up else {})
        alert = replace(alert, id=history.add_alert(self.database, self.conversations.machine.id, alert, agent, trace))
        return alert, self.notifications.queue(alert, () if held else self.toasts)

    def _pass_on(self, alert: Alert, toasts: list[Notification]) -> None:
        if self.phone.is_set_up:
            self.phone.take(alert)
        self.notifications.send(toasts)


def _may_have_changed(notification: Notification, keys: Collection[str]) -> bool:
    """No key announces a plan limit's change, or another machine's, whose alerts have no id."""
    return notification.key in keys or notification.key is None or not notification.alert.id
