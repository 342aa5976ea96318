"""All machines' conversations and fresh alerts, as they are now."""

from collections import deque
from collections.abc import Callable
from typing import Protocol

from msgspec.structs import replace

from tray_monitor.core import sync
from tray_monitor.core.describe import opaque_key
from tray_monitor.core.frontend import Snapshot
from tray_monitor.core.overview import group_of, make_overview
from tray_monitor.core.records import DAY_US, MINUTE_US, Alert, Change, Conversation, State
from tray_monitor.core.settings import Settings
from tray_monitor.core.sharing import Sharing, shared
from tray_monitor.server.ingest import Ingested, ingest
from tray_monitor.server.machines import Machines, NotYourMachine
from tray_monitor.store import forgetting, history, received, timelines, usage
from tray_monitor.store.database import Database

_FRESH_US = MINUTE_US
_MAX_PEER_CONVERSATIONS = 200
_MAX_UNSENT_DELIVERIES = 100
_SETTINGS = Settings()


class Observer(Protocol):
    """Called on the event loop, after the commit. Nothing here may block."""

    def changed(self) -> None: ...

    def for_phone(self, record: sync.AlertRecord, alert: Alert) -> None:
        """A machine has just released this alert to the phone. Answer with `Hub.report_delivery`."""

    def went_silent(self, machine: sync.MachineStatus, at_work: list[Conversation]) -> None:
        """A machine stopped sending while these were working or waiting."""


class Hub:
    def __init__(self, database: Database, machines: Machines, clock: Callable[[], int]) -> None:
        self.observers: list[Observer] = []
        self._database = database
        self._machines = machines
        self._clock = clock
        self._conversations = {each.key: each for each in received.current_conversations(database, clock() - DAY_US)}
        self._limits = usage.newest_limits(database)
        self._alerts: deque[Alert] = deque(maxlen=100)

    def receive(self, device: str, secret: str, batch: sync.Batch) -> tuple[bool, sync.Receipt]:
        """Whether the batch was stored, and the answer. Raises NotYourMachine."""
        machine, retired = self._machines.claim(device, secret, batch)
        stored = replace(machine.stored, name=batch.machine, last_seen_us=self._clock(), has_left=batch.leaving)
        stored = replace(stored, behind_us=sync.steady_offset_us(machine.behind_us, self._clock() - batch.now_us))
        restarts = batch.start == sync.Mark(batch.start.epoch) and batch.start.epoch > stored.mark.epoch
        accepted, result = restarts or batch.start == stored.mark, Ingested()
        says_more = batch.records or batch.to != batch.start or batch.leaving != machine.stored.has_left
        if accepted and (restarts or says_more or retired):
            stored, own = replace(stored, mark=batch.to), self._machines.ids_of(device)
            with self._database.transaction():
                closed = self._close(own if restarts else retired, status_only=batch.status_only)
                result = ingest(self._database, batch, [id for id in own if id != stored.id])
                received.save_machine(self._database, stored)
            result.conversations = closed | result.conversations
            result.deleted |= restarts and batch.status_only
            machine.stored = stored
        looks_different = machine.hear(batch, self._clock())
        self._take_in(result)
        self._pass_on_alerts(result, batch.now_us)
        if batch.records or restarts or looks_different:
            self._changed()
        deliveries, machine.deliveries = tuple(machine.deliveries), []
        return accepted, sync.Receipt(machine.stored.mark, tuple(result.rejected), deliveries)

    def held_keys(self, device: str) -> list[str]:
        return [key for id in self._machines.ids_of(device) for key in received.keys_of(self._database, id)]

    def delete(self, device: str, deletions: list[sync.DeletionRecord]) -> None:
        """For conversations that their machine no longer has, and so cannot forward. Raises NotYourMachine."""
        own = tuple(self._machines.ids_of(device))
        if not all(each.key.startswith(own) for each in deletions):
            raise NotYourMachine
        with self._database.transaction():
            deleted = [each.key for each in deletions if received.put_deletion(self._database, each)]
        self._take_in(Ingested(dict.fromkeys(deleted), deleted=True))
        self._changed()

    def report_delivery(self, uid: str, channel: str, outcome: str) -> None:
        """Add to an alert's trace, here and, with its next answer, on its machine."""
        history.record_delivery_by_uid(self._database, uid, channel, outcome)
        machine = next(each for id, each in self._machines.by_id.items() if uid.startswith(id))
        machine.deliveries = [*machine.deliveries, sync.Delivery(uid, channel, outcome)][-_MAX_UNSENT_DELIVERIES:]

    def notice_silence(self) -> None:
        """Call it every few seconds."""
        for machine in self._machines.notice_silence():
            own = (each for each in self._conversations.values() if each.machine_id == machine.stored.id)
            at_work = [each for each in own if each.state in sync.LIVE and not each.provisional]
            self._changed()
            for observer in self.observers if at_work else ():
                observer.went_silent(machine.status, at_work)

    def tidy(self) -> None:
        before_us = self._clock() - DAY_US
        self._conversations = {
            key: each for key, each in self._conversations.items() if not each.ended or each.updated_us > before_us
        }

    def forget(self, key: str) -> None:
        """It has been thinned out. One that never ended would otherwise stay in memory."""
        self._conversations.pop(key, None)

    def view(self, conversation: Conversation) -> Conversation:
        """As it is shown: on our clock, and not live while its machine is offline. For any thread."""
        machine = self._machines.by_id.get(conversation.machine_id)
        if machine is None:
            return conversation
        shown = sync.on_other_clock(conversation, machine.behind_us)
        return shown if machine.online else sync.while_offline(shown, machine.last_seen_us)

    def conversation(self, key: str) -> Conversation | None:
        """As it is shown. None once it has been deleted, or closed for a day."""
        return self.view(self._conversations[key]) if key in self._conversations else None

    def would_be_missed(self, machine_id: str) -> bool:
        """By its own settings, such as a pause or quiet hours, when it last spoke."""
        return not self._machines.by_id[machine_id].hushed

    def snapshot(self) -> Snapshot:
        now_us = self._clock()
        overview = make_overview(map(self.view, self._conversations.values()), now_us, _SETTINGS.finished_counts_for_s)
        limits = tuple(limit for limit in self._limits if limit.is_current(now_us))
        return Snapshot(now_us, overview, _SETTINGS, limits=limits, machines=self._machines.statuses())

    def peers(self) -> sync.Peers:
        snapshot = self.snapshot()
        keys = [key for row in snapshot.overview.rows for key in row.keys][:_MAX_PEER_CONVERSATIONS]
        conversations = tuple(self.view(self._conversations[key]) for key in keys)
        alerts = tuple(alert for alert in self._alerts if snapshot.now_us - alert.at_us < _FRESH_US)
        return sync.Peers(snapshot.now_us, snapshot.machines, conversations, alerts)

    def _close(self, machine_ids: list[str], *, status_only: bool) -> dict[str, Conversation | None]:
        """A machine that starts over sends again all that it knows. It may never speak of its other conversations."""
        closed: dict[str, Conversation | None] = {}
        for key, each in self._conversations.items():
            if each.machine_id in machine_ids:
                state = State.UNKNOWN if each.state in sync.LIVE else each.state
                record = replace(each, ended=True, state=state, request=None)
                closed[key] = shared(record, Sharing.STATUS) if status_only else record
                if record != each:
                    received.put_conversation(self._database, record, hidden=False)
                if state != each.state:  # Or its last turn, and the time that it waited, would grow for ever.
                    timelines.add_changes(self._database, key, [Change(state, max(each.updated_us, each.since_us + 1))])
        for id in machine_ids if status_only else ():
            received.drop_excerpts(self._database, id)
        return closed

    def _take_in(self, result: Ingested) -> None:
        for key, conversation in result.conversations.items():
            if conversation:
                self._conversations[key] = conversation
            else:
                self._conversations.pop(key, None)
        if result.limits_changed:
            self._limits = usage.newest_limits(self._database)
        if result.deleted:
            kept = (
                each for each in self._alerts if not each.conversation or each.conversation.key in self._conversations
            )
            self._alerts = deque(kept, self._alerts.maxlen)
            forgetting.scrub(self._database)

    def _pass_on_alerts(self, result: Ingested, machine_now_us: int) -> None:
        for record in result.new_alerts:
            if alert := self._if_news(record, machine_now_us - record.at_us):
                self._alerts.append(alert)
        for record in result.for_phone:
            if alert := self._if_news(record, machine_now_us - (record.phone_us or 0)):
                for observer in self.observers:
                    observer.for_phone(record, alert)
            else:
                self.report_delivery(record.uid, "push", "suppressed: no longer news")

    def _if_news(self, record: sync.AlertRecord, age_us: int) -> Alert | None:
        """Its age is by its own machine's clock, which may be wrong."""
        conversation = self._conversations.get(record.key or "")
        still_waits = record.kind == "needs_you" and conversation is not None and conversation.since_us <= record.at_us
        if abs(age_us) >= _FRESH_US and not still_waits:
            return None
        if record.limit:
            group = opaque_key(record.agent, str(record.limit.window_minutes))
            return Alert(0, record.kind, self._clock(), group, limit=record.limit)
        if conversation is None or conversation.state != (State.WORKING if record.kind == "quiet" else record.kind):
            return None
        return Alert(0, record.kind, self._clock(), opaque_key(*group_of(conversation)), self.view(conversation))

    def _changed(self) -> None:
        for observer in self.observers:
            observer.changed()
