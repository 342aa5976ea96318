"""Runs the phone's policy: holds alerts while the user is at the PC, and releases them when it says so."""

import asyncio
import logging
from collections.abc import Callable
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from tray_monitor.alerts.channels.ntfy import Ntfy
from tray_monitor.alerts.raising import Alerting
from tray_monitor.core import phone
from tray_monitor.core.alerts import still_holds
from tray_monitor.core.describe import opaque_key
from tray_monitor.core.overview import group_of
from tray_monitor.core.parts import Changed, Clock
from tray_monitor.core.records import Alert, Conversation, State
from tray_monitor.core.settings import Settings
from tray_monitor.core.sync import MachineStatus
from tray_monitor.store import history
from tray_monitor.store import phone as stored
from tray_monitor.store.database import Database, StoreError
from tray_monitor.system.local_time import local_time
from tray_monitor.tracking.conversations import Conversations

log = logging.getLogger(__name__)

_LOOK_EVERY_S = 2
_MAX_WAITING = 20


class OtherMachines(Protocol):
    machines: tuple[MachineStatus, ...]
    conversations: tuple[Conversation, ...]


class _Waiting(NamedTuple):
    alert: Alert
    trace: str | None = None
    runs: int = 1  # With the earlier failures that it has taken over.


class Dispatch:
    def __init__(
        self,
        database: Database,
        conversations: Conversations,
        alerting: Alerting,
        ntfy: Ntfy,
        pc: phone.Pc | None,
        others: OtherMachines,
        has_server: Callable[[], bool],
        settings: Callable[[], Settings],
        changed: Changed,
        clock: Clock,
    ) -> None:
        self.pc = pc
        self.others = others
        self._changed = changed
        self.has_server = has_server
        self._ntfy = ntfy
        self._database = database
        self._conversations = conversations
        self._alerting = alerting
        self._settings = settings
        self._clock = clock
        self._waiting: dict[str, list[_Waiting]] = {}  # By group. Only scripted failures are more than one.
        self._summed_us: dict[str, int] = {}
        self._keeps_awake = False
        self._wake = asyncio.Event()
        self._resume()
        alerting.on_alert.append(self._take)

    @property
    def senses_presence(self) -> bool:
        return self.pc is not None and self._alerting.frontend is not None

    def is_here(self) -> bool:
        """Whether the user is at this very machine, and would see its toasts."""
        if self.pc and self.senses_presence:
            return phone.is_present(self.pc.presence(), self._settings())
        return False

    def would_be_missed(self) -> bool:
        """Whether the server should tell the phone if this machine fell silent now."""
        situation = self._situation(at_pc=False)
        return any(phone.would_miss(each, situation) for each in self._conversations.records())

    async def run(self) -> None:
        """The last input and the lock can only be asked for. So this asks, but only while something depends on it."""
        was_here = False
        try:
            while True:
                self._wake.clear()
                is_here, was_recorded = self.is_here(), self.review()
                if was_recorded or is_here != was_here:
                    self._changed()  # The link sends the news, or a heartbeat.
                was_here = is_here
                if self._has_reason_to_look():
                    await asyncio.sleep(_LOOK_EVERY_S)
                else:
                    await self._wake.wait()
        finally:
            await self._ntfy.close()

    def review(self) -> bool:
        """Judge whatever waits. Returns whether anything was written."""
        before = self._database.last_seq()
        try:
            if self._waiting:
                situation = self._situation(at_pc=self._is_at_any_pc())
                for group in list(self._waiting):
                    self._judge(group, situation)
            self._ntfy.clear_unless(self._holds)  # Last, so that what was just replaced is not cleared as well.
        except StoreError as error:
            log.error("Cannot record what goes to the phone: %s", error)
        return self._database.last_seq() != before

    def _resume(self) -> None:
        """Take up what was waiting, or showing on the phone, when the app last stopped."""
        for each in stored.latest_alerts(self._database):
            if record := history.conversation(self._database, each.key) if "phone" in each.channels else None:
                alert = Alert(each.id, each.kind, each.at_us, opaque_key(*group_of(record)), record)
                if (trace := each.channels["phone"]) in (phone.AT_THE_PC, phone.GATHERING):
                    self._waiting.setdefault(alert.group, []).append(_Waiting(alert, trace))
                else:
                    self._ntfy.recognise(alert, each.channels)

    def _take(self, alert: Alert) -> None:
        if self._ntfy.is_set_up or self.has_server():
            earlier = self._waiting.get(alert.group, []) if phone.is_scripted(alert) else []
            if phone.is_scripted(alert) and alert.kind != "failed":
                self._record(_Waiting(alert), phone.judge(alert, self._situation(at_pc=False)).trace)
            else:
                self._waiting[alert.group] = self._bounded([*earlier, _Waiting(alert)])

    def _bounded(self, waiting: list[_Waiting]) -> list[_Waiting]:
        """Each is looked at after every event. The first stays, since it says when the sum is due."""
        if len(waiting) > _MAX_WAITING:
            dropped = waiting.pop(1)
            self._record(dropped, phone.SUMMED_UP)
            waiting[1] = waiting[1]._replace(runs=waiting[1].runs + dropped.runs)
        return waiting

    def follow_change(self) -> None:
        self.review()
        if self._has_reason_to_look():
            self._wake.set()
        if self.pc:
            works = any(each.record.state is State.WORKING for each in self._conversations.tracked.values())
            if (wanted := works and self._settings().keep_awake) != self._keeps_awake:
                self._keeps_awake = wanted
                self.pc.keep_awake(wanted)

    def _has_reason_to_look(self) -> bool:
        if self._waiting:
            return True
        # Another machine's alerts wait on whether the user is here.
        since_us = self._clock() - phone.NEWS_FOR_US
        return self.pc is not None and any(
            each.state in (State.WORKING, State.NEEDS_YOU)
            or (each.state in (State.DONE, State.FAILED) and not each.seen and each.since_us > since_us)
            for each in (self.others.conversations if self.others else ())
        )

    def _judge(self, group: str, situation: phone.Situation) -> None:
        waiting = []
        for each in self._waiting[group]:
            if self._holds(each.alert) and not (each.trace and self._was_closed(each.alert)):
                waiting.append(each)
            elif each.trace != phone.AT_THE_PC:
                self._record(each, phone.DEALT_WITH)
        if not waiting:
            del self._waiting[group]
            return
        *earlier, newest = waiting
        scripted = phone.is_scripted(newest.alert)
        due_us = phone.sum_due_us(waiting[0].alert.at_us, self._summed_us.get(group)) if scripted else 0
        verdict = phone.judge(newest.alert, situation, trace=newest.trace, not_before_us=due_us)
        for each in earlier:
            self._record(each, phone.SUMMED_UP if verdict.sends else verdict.trace)
        if verdict.sends:
            self._release(newest.alert, verdict.trace, sum(each.runs for each in waiting))
        else:
            self._record(newest, verdict.trace)
        if verdict.waits:
            self._waiting[group] = [each._replace(trace=verdict.trace) for each in waiting]
        else:
            del self._waiting[group]

    def _release(self, alert: Alert, trace: str, runs: int) -> None:
        stored.release(self._database, alert.id, trace, self._clock(), runs)
        if phone.is_scripted(alert):
            self._summed_us[alert.group] = self._clock()
        if alert.conversation:  # Its last reply may have been read since.
            alert = replace(alert, conversation=self._now(alert.conversation))
        self._ntfy.show(alert, runs)

    def _record(self, waiting: _Waiting, trace: str) -> None:
        if trace != waiting.trace:
            history.record_delivery(self._database, waiting.alert.id, "phone", trace)

    def _holds(self, alert: Alert) -> bool:
        if alert.conversation is None:
            return True
        if tracked := self._conversations.tracked.get(alert.conversation.key):
            return still_holds(alert.kind, tracked.progress)
        record = self._now(alert.conversation)
        return record is not None and phone.is_current(alert.kind, record)

    def _now(self, conversation: Conversation) -> Conversation | None:
        """One that finished a while ago is no longer in memory."""
        tracked = self._conversations.tracked.get(conversation.key)
        if known := tracked.record if tracked else self._conversations.resting.get(conversation.key):
            return known
        return history.conversation(self._database, conversation.key)

    def _was_closed(self, alert: Alert) -> bool:
        """Whoever closes a conversation has seen how it ended. A script closes its own."""
        record = alert.conversation and self._now(alert.conversation)
        return record is not None and record.ended and not record.scripted

    def _is_at_any_pc(self) -> bool:
        return (
            any(each.online and each.at_pc for each in (self.others.machines if self.others else ())) or self.is_here()
        )

    def _situation(self, *, at_pc: bool) -> phone.Situation:
        now_us, paused = self._clock(), self._alerting.paused_until_us is not None
        local = local_time(now_us)
        return phone.Situation(now_us, local.tm_hour * 60 + local.tm_min, self._settings(), paused, at_pc)
