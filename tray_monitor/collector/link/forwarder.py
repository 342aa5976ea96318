"""Sends the store's records to the server, batch by batch, so that none is lost or doubled."""

import logging
import secrets
import time
from collections import deque
from collections.abc import Callable
from itertools import islice

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.collector.link.client import LinkError, ServerClient
from tray_monitor.collector.monitor import Monitor
from tray_monitor.core import sync
from tray_monitor.core.sharing import Sharing
from tray_monitor.store import history, outbox
from tray_monitor.web.server_api import SECRET_HEADER

log = logging.getLogger(__name__)

_STATE = "forwarding"
_SECRET = "machine_secret"
# Half of what the server takes, which leaves room for one large record more.
_BATCH_BYTES = sync.MAX_BATCH_BYTES // 2
# Two copies of one data folder would make each other send everything again, without end.
_RESTARTS_OF_A_COPY = 5
_RESTARTS_WITHIN_S = 3600
_COPY_WAITS_S = 300
_COPY = "A copy of this data folder is forwarding too. On the copy, delete the folder and pair that machine afresh."


class _State(Struct, frozen=True):
    acknowledged: sync.Mark
    attempted: sync.Mark | None = None  # The end of a batch that the server may have stored.
    status_only: bool = False


class Forwarder:
    def __init__(self, monitor: Monitor, is_at_pc: Callable[[], bool]) -> None:
        self.rejected = 0
        self._monitor = monitor
        self._database = monitor.database
        self._is_at_pc = is_at_pc
        self._told_presence: tuple[bool, bool] | None = None
        self._limit = sync.MAX_BATCH_RECORDS
        self._restarted_s: deque[float] = deque(maxlen=_RESTARTS_OF_A_COPY)
        if self._database.meta(_SECRET) is None:  # Before any pairing, so that every copy of the database has it.
            self._database.set_meta(_SECRET, secrets.token_urlsafe(32))
        self._headers = {SECRET_HEADER: str(self._database.meta(_SECRET))}
        self._state = self._database.meta_record(_STATE, _State) or _State(sync.Mark(epoch=1))

    @property
    def sent_seq(self) -> int:
        return self._state.acknowledged.cursor

    def waiting(self) -> int:
        return outbox.waiting(self._database, self.sent_seq)

    def has_news(self) -> bool:
        return self._database.last_seq() > self.sent_seq or self._mode() != self._state.status_only

    def presence_has_changed(self) -> bool:
        return self._presence() != self._told_presence

    async def send(self, client: ServerClient, *, leaving: bool = False) -> None:
        """One batch, or a heartbeat if there is nothing to send. Raises LinkError."""
        if self._mode() != self._state.status_only:
            # A new epoch is what takes the excerpts off the server, or puts them back.
            self._save(_State(sync.Mark(self._state.acknowledged.epoch + 1), status_only=self._mode()))
        start = self._state.acknowledged
        # After a lost answer, a heartbeat first finds out whether that batch arrived.
        to, records = (start, []) if self._state.attempted else self._next_records(start)
        if to != start:
            self._database.pin_seq()
            self._save(replace(self._state, attempted=to))
        machine = self._monitor.conversations.machine
        at_pc, hushed = self._told_presence = self._presence()
        batch = sync.Batch(
            machine_id=machine.id,
            machine=self._monitor.disclosure.machine_name(machine),
            now_us=self._monitor.clock(),
            start=start,
            to=to,
            records=records,
            at_pc=at_pc,
            hushed=hushed,
            leaving=leaving,
            status_only=self._state.status_only,
        )
        self._take(await self._post(client, batch), to)

    async def _post(self, client: ServerClient, batch: sync.Batch) -> sync.Receipt:
        try:
            return await client.request("POST", sync.SYNC_PATH, batch, sync.Receipt, also=409, headers=self._headers)
        except LinkError as error:
            if error.status != 413 or not batch.records:
                raise
            if len(batch.records) > 1:  # A proxy has a lower limit than the server.
                self._limit = len(batch.records) // 2
                raise
        receipt = await self._post(client, replace(batch, records=[]))
        self._limit = sync.MAX_BATCH_RECORDS
        return replace(receipt, rejected=(f"a record of {len(batch.records[0])} bytes is too large",))

    def _presence(self) -> tuple[bool, bool]:
        return self._is_at_pc(), not self._monitor.phone.would_be_missed()

    def _mode(self) -> bool:
        return self._monitor.disclosure.sharing < Sharing.EXCERPTS

    def _next_records(self, start: sync.Mark) -> tuple[sync.Mark, list[msgspec.Raw]]:
        cursor, records, size = self._database.last_seq(), [], 0
        found = outbox.records_after(self._database, start.cursor, self._limit)
        for seq, record in islice(found, self._limit):
            records.append(msgspec.Raw(msgspec.json.encode(self._monitor.disclosure.for_server(record))))
            size += len(records[-1])
            if size > _BATCH_BYTES or len(records) == self._limit:
                cursor = seq
                break
        return (start if cursor <= start.cursor else sync.Mark(start.epoch, cursor, secrets.token_hex(8))), records

    def _take(self, receipt: sync.Receipt, to: sync.Mark) -> None:
        mark = receipt.mark
        if restarts := mark not in (to, self._state.attempted):
            log.warning("The server is at %s, not %s: sending everything again", mark, self._state.acknowledged)
            mark = sync.Mark(max(mark.epoch, to.epoch) + 1)
        self._save(replace(self._state, acknowledged=mark, attempted=None))
        if receipt.rejected:
            self.rejected += len(receipt.rejected)
            log.error("The server left out %d records: %s", len(receipt.rejected), receipt.rejected[0])
        for delivery in receipt.deliveries:
            history.record_delivery_by_uid(self._database, delivery.uid, delivery.channel, delivery.outcome)
        if restarts:
            times_s = self._restarted_s
            times_s.append(time.monotonic())
            if len(times_s) == _RESTARTS_OF_A_COPY and times_s[-1] - times_s[0] < _RESTARTS_WITHIN_S:
                raise LinkError(_COPY, retry_after_s=_COPY_WAITS_S)

    def _save(self, state: _State) -> None:
        if state != self._state:
            self._database.set_meta_record(_STATE, state)
            self._state = state
