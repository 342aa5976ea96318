"""What the phones show: alerts, and on Android the summary. web/static/sw.js reads these messages."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from tray_monitor.alerts import wording
from tray_monitor.alerts.retries import SENT, Courier, Undelivered
from tray_monitor.alerts.wording import Words
from tray_monitor.core import sync
from tray_monitor.core.phone import is_current
from tray_monitor.core.records import SECOND_US, Alert, AlertKind, Conversation, State
from tray_monitor.core.sharing import Sharing, machine_alias
from tray_monitor.server.hub import Hub
from tray_monitor.server.web_push import EXPIRED, Urgency, WebPush
from tray_monitor.store import phone as stored
from tray_monitor.store.database import Database, StoreError
from tray_monitor.store.shapes import Subscription

log = logging.getLogger(__name__)

_SHOWING = "phones_showing"
_SUMMARY = "summary"
_MAX_SHOWING = 24  # Their tags go into every message, which must stay under 3 KB.
_SETTLE_S = 1
_BETWEEN_SUMMARIES_S = 60
_TTL_S = 4 * 3600
_FAREWELL_S = 1


class _Shown(Struct, frozen=True):
    """What a notification is about: a conversation, or with no `kind`, a silent machine."""

    subject: str
    kind: AlertKind | None = None


class Phones:
    """Takes what the hub tells its observers. Nothing here blocks."""

    def __init__(self, database: Database, hub: Hub, push: WebPush, clock: Callable[[], int]) -> None:
        self._database = database
        self._hub = hub
        self._push = push
        self._clock = clock
        self._courier = Courier()
        self._showing = database.meta_record(_SHOWING, dict[str, _Shown]) or {}
        self._told: dict[str, tuple[dict[State, int], int]] = {}  # By device: the summary's counts, and when.
        self._owed: set[str] = set()  # Devices that still show something that has been dealt with.
        self._timer: asyncio.TimerHandle | None = None

    def changed(self) -> None:
        self._review_in(_SETTLE_S)

    def for_phone(self, record: sync.AlertRecord, alert: Alert) -> None:
        outcomes: list[str] = []

        def report(outcome: str) -> None:
            if SENT not in outcomes:  # One phone that has it is enough.
                self._hub.report_delivery(record.uid, "push", outcome)
            outcomes.append(outcome)

        def words(language: str) -> Words:
            """Asked at each attempt: the machine's settings may have been tightened since the first."""
            sharing = Sharing.NAMELESS if record.discreet else self._hub.may_show(sync.machine_of(record.uid))
            return wording.alert_words(alert, language, runs=record.runs, sharing=sharing, now_us=self._clock())

        shown = _Shown(alert.conversation.key, alert.kind) if alert.conversation else None
        if not self._notify(alert.group, words, shown, report):
            report("suppressed: no phone has notifications on")

    def went_silent(self, machine: sync.MachineStatus, at_work: list[Conversation]) -> None:
        def words(language: str) -> Words:
            name = machine_alias(machine.id) if self._hub.may_show(machine.id) is Sharing.NAMELESS else machine.name
            return wording.silence_words(name, len(at_work), language)

        if self._hub.would_be_missed(machine.id):
            self._notify(machine.id, words, _Shown(machine.id), lambda outcome: None)

    def subscribe(self, subscription: Subscription) -> None:
        if subscription != stored.subscription_of(self._database, subscription.device):
            self._push.check(subscription)
            stored.subscribe(self._database, subscription)
            self._told.pop(subscription.device, None)
            self.changed()

    async def send_trial(self, subscription: Subscription) -> None:
        """Once, with no retry. Raises `Undelivered`."""
        await self._send(subscription.device, "test", "high", partial(_notification, "test", wording.trial_words))

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        await self._courier.close(_FAREWELL_S)

    def _notify(
        self, tag: str, words: Callable[[str], Words], shown: _Shown | None, report: Callable[[str], None]
    ) -> bool:
        subscriptions = stored.subscriptions(self._database)
        if subscriptions and shown:
            others = [pair for pair in self._showing.items() if pair[0] != tag]
            # If one must make room, it is not a request.
            others.sort(key=lambda pair: pair[1].kind == "needs_you")
            self._remember(dict([*others, (tag, shown)][-_MAX_SHOWING:]))
        for each in subscriptions:
            attempt = partial(self._send, each.device, tag, "high", partial(_notification, tag, words, shown=shown))
            self._courier.post(f"{each.device} {tag}", attempt, report)
        return bool(subscriptions)

    async def _send(
        self, device: str, topic: str, urgency: Urgency, notification: Callable[[str], dict[str, Any]] | None
    ) -> None:
        """Every message says how things stand as it is sent, so a lost or a late one does no harm."""
        subscription = stored.subscription_of(self._database, device)
        if subscription is None:
            raise Undelivered(EXPIRED, "The phone has turned notifications off, or was revoked.")
        counts = wording.count_states(self._hub.snapshot().overview)
        message = {
            "at": self._clock() // 1000,
            "notification": notification and notification(subscription.language),
            "summary": wording.summary_text(counts, subscription.language) if subscription.summary else None,
            "waiting": counts.get(State.NEEDS_YOU, 0),
            "keep": list(self._showing),
        }
        self._told[device] = (counts, self._clock())
        self._owed.discard(device)
        try:
            await self._push.send(
                subscription, msgspec.json.encode(message), topic=topic, ttl_s=_TTL_S, urgency=urgency
            )
        except Undelivered as error:
            if error.cause == EXPIRED:
                stored.unsubscribe(self._database, subscription)
            raise

    def _review_in(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if self._timer is None or self._timer.when() > loop.time() + seconds:
            if self._timer:
                self._timer.cancel()
            self._timer = loop.call_later(seconds, self._review)

    def _review(self) -> None:
        self._timer = None
        try:
            subscriptions = stored.subscriptions(self._database)
            self._withdraw_what_is_over(subscriptions)
            self._update_summaries([each.device for each in subscriptions if each.summary])
        except StoreError as error:
            self._database.note(error)
            log.error("The database failed: %s", error)

    def _withdraw_what_is_over(self, subscriptions: list[Subscription]) -> None:
        holding = {tag: shown for tag, shown in self._showing.items() if self._holds(shown)}
        for tag in self._showing.keys() - holding.keys():
            for each in subscriptions:
                self._courier.recall(f"{each.device} {tag}")
                self._owed.add(each.device)
        self._remember(holding)

    def _update_summaries(self, devices: list[str]) -> None:
        """A browser must show something for each push. So only where there is a summary can one go out silently."""
        if not devices:
            return
        overview, now_us = self._hub.snapshot().overview, self._clock()
        counts = wording.count_states(overview)
        for device in devices:
            told, told_us = self._told.get(device, (None, 0))
            wait_s = _BETWEEN_SUMMARIES_S - abs(now_us - told_us) / SECOND_US
            if device in self._owed or (counts != told and wait_s <= 0):
                self._told[device] = (counts, now_us)
                attempt = partial(self._send, device, _SUMMARY, "normal", None)
                self._courier.post(f"{device} {_SUMMARY}", attempt, lambda outcome: None)
            elif counts != told:
                self._review_in(wait_s)
        if overview.stale_at_us:
            self._review_in((overview.stale_at_us - now_us) / SECOND_US + _SETTLE_S)

    def _holds(self, shown: _Shown) -> bool:
        if shown.kind is None:
            return any(each.id == shown.subject and not each.online for each in self._hub.snapshot().machines)
        conversation = self._hub.conversation(shown.subject)
        return conversation is not None and is_current(shown.kind, conversation)

    def _remember(self, showing: dict[str, _Shown]) -> None:
        if showing != self._showing:
            self._database.set_meta_record(_SHOWING, showing)
            self._showing = showing


def _notification(
    tag: str, words: Callable[[str], Words], language: str, shown: _Shown | None = None
) -> dict[str, Any]:
    """One that is `tracked` is taken away once its tag is missing from a later message's `keep`."""
    key, kind = (shown.subject, shown.kind) if shown and shown.kind else (None, None)
    return {"tag": tag, "key": key, "kind": kind, "tracked": shown is not None} | words(language)._asdict()
