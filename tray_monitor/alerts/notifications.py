"""The one record of what is due, showing or being withdrawn on each channel. A PC and the server each keep theirs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tray_monitor.alerts.channels import Channel
from tray_monitor.core.alerts import is_stale, still_holds
from tray_monitor.core.delivery import Notification, Outcome, Result
from tray_monitor.core.parts import Clock
from tray_monitor.core.records import Alert, Conversation
from tray_monitor.store import history
from tray_monitor.store import notifications as stored
from tray_monitor.store.database import Database

_MAX_KEPT = 500  # Beyond this, the oldest results are left for the user to swipe away.


@dataclass
class Notifications:
    """Each step is stored before its channel is called, so a restart takes it up again."""

    _database: Database
    _channel_named: Callable[[str], Channel | None]
    _find: Callable[[str], Conversation | None]
    _changed: Callable[[], None]
    _clock: Clock

    def __post_init__(self) -> None:
        self._from_last_run = stored.load(self._database)
        self._kept = {(each.channel, each.alert.group): each for each in self._from_last_run}  # Oldest first.

    def showing(self, channel: str) -> list[Notification]:
        return [each for each in self._kept.values() if each.channel == channel and each.stage != "withdrawing"]

    def queue(self, alert: Alert, channels: Iterable[Channel]) -> list[Notification]:
        """Store that an alert is due. Call this in the transaction that decides so, and `send` after it."""
        key = alert.conversation.key if alert.conversation else None
        queued = [Notification(each.name, alert, key) for each in channels if each.is_set_up]
        for each in queued:
            self._note_overtaken(self._kept.get((each.channel, alert.group)))
            stored.save(self._database, each)
            self._trace(each, Outcome.PENDING)
        return queued

    def send(self, queued: Iterable[Notification]) -> None:
        for each in queued:
            self._kept.pop((each.channel, each.alert.group), None)
            self._kept[each.channel, each.alert.group] = each
            self._call_channel(each)
        while len(self._kept) > _MAX_KEPT:
            self._forget(min(self._kept.values(), key=lambda each: (each.stage, each.alert.kind) != ("shown", "done")))

    def withdraw_if(self, is_over: Callable[[Notification], bool]) -> None:
        for each in [each for each in self._kept.values() if each.stage != "withdrawing" and is_over(each)]:
            self._note_overtaken(each)
            self._call_channel(self._keep(replace(each, stage="withdrawing")))

    def is_over(self, notification: Notification) -> bool:
        if notification.key is None:
            return False
        kind, now = notification.alert.kind, self._find(notification.key)
        if notification.stage == "due" and now and now.offline_state == kind:
            return False  # After a restart, the server may not have heard from the request's machine yet.
        return not still_holds(kind, now)

    def resume(self) -> None:
        """Take up what the last run left unfinished. Call it once the conversations are up to date."""
        if self._from_last_run:
            self.withdraw_if(self.is_over)
        while self._from_last_run:
            each = self._from_last_run.pop(0)
            if each.stage == "due" and self._is_kept(each) and is_stale(each.alert, self._clock()):
                self._take_report(each, Outcome.STALE)
            elif each.stage != "shown" and self._is_kept(each):
                self._call_channel(each)

    def _call_channel(self, notification: Notification) -> None:
        alert, key, report = notification.alert, notification.key, partial(self._take_report, notification)
        if (channel := self._channel_named(notification.channel)) is None:
            self._forget(notification)
        elif notification.stage == "withdrawing":
            channel.withdraw(alert.group, report)
        else:
            channel.show(replace(alert, conversation=alert.conversation or (self._find(key) if key else None)), report)

    def _take_report(self, notification: Notification, result: Result) -> None:
        is_showing = notification.stage == "due"
        with self._database.transaction():
            is_traced = result is not Outcome.PENDING and (is_showing or result is Outcome.CLEARED)
            is_news = is_traced and self._trace(notification, result)
            if result is not Outcome.RETRYING and self._is_kept(notification):
                if is_showing and not notification.alert.limit:  # Nothing withdraws a plan limit.
                    self._keep(replace(notification, stage="shown"))
                else:
                    self._forget(notification)
        if is_news:
            self._changed()

    def _note_overtaken(self, notification: Notification | None) -> None:
        """Trace one that was still due as never shown. If it is on the wire, its report corrects that."""
        if notification and notification.stage == "due":
            self._trace(notification, Outcome.WITHDRAWN)

    def _trace(self, notification: Notification, result: Result) -> bool:
        return history.record_delivery(self._database, notification.alert.id, notification.channel.split()[0], result)

    def _is_kept(self, notification: Notification) -> bool:
        return self._kept.get((notification.channel, notification.alert.group)) is notification

    def _keep(self, notification: Notification) -> Notification:
        stored.save(self._database, notification)
        self._kept[notification.channel, notification.alert.group] = notification
        return notification

    def _forget(self, notification: Notification) -> None:
        stored.delete(self._database, notification)
        del self._kept[notification.channel, notification.alert.group]
