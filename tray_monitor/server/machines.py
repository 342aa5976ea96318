"""The machines: which device may speak for each, and when it was last heard from."""

import hashlib
import hmac
from collections.abc import Callable

from msgspec import Struct, field
from msgspec.structs import replace

from tray_monitor.core import sync
from tray_monitor.core.records import SECOND_US
from tray_monitor.store import received
from tray_monitor.store.database import Database
from tray_monitor.store.devices import Devices
from tray_monitor.store.shapes import StoredMachine


class NotYourMachine(Exception):
    pass


class Machine(Struct):
    stored: StoredMachine
    last_seen_us: int
    online: bool
    at_pc: bool = False
    hushed: bool = False
    behind_us: int = 0  # Its clock, compared with ours.
    deliveries: list[sync.Delivery] = field(default_factory=list)  # For its next receipt.

    @property
    def status(self) -> sync.MachineStatus:
        return sync.MachineStatus(self.stored.id, self.stored.name, self.online, self.last_seen_us, self.at_pc)

    def hear(self, batch: sync.Batch, now_us: int) -> bool:
        """Whether it is now shown differently."""
        before = (self.online, self.at_pc, self.behind_us)
        self.last_seen_us, self.online, self.at_pc, self.hushed = now_us, not batch.leaving, batch.at_pc, batch.hushed
        self.behind_us = sync.steady_offset_us(self.behind_us, now_us - batch.now_us)
        return before != (self.online, self.at_pc, self.behind_us)


class Machines:
    def __init__(self, database: Database, devices: Devices, clock: Callable[[], int]) -> None:
        self._database = database
        self._devices = devices
        self._clock = clock
        self._started_us = clock()
        self.by_id = {
            each.id: Machine(
                each,
                each.last_seen_us,
                online=not each.has_left and self._is_recent(each.last_seen_us),
                behind_us=each.behind_us,
            )
            for each in received.load_machines(database)
        }

    def ids_of(self, device: str) -> list[str]:
        """More than one if its database was started afresh."""
        return [id for id, each in self.by_id.items() if each.stored.device == device]

    def statuses(self) -> tuple[sync.MachineStatus, ...]:
        paired = {each.id for each in self._devices.all()}
        current = (each for each in self.by_id.values() if not each.stored.retired)
        return tuple(each.status for each in current if each.stored.device in paired)

    def claim(self, device: str, secret: str, batch: sync.Batch) -> tuple[Machine, list[str]]:
        """The batch's machine, and the ids that it retires. Raises NotYourMachine.

        An id is its first device's. Another device takes it over only with the same secret: it was paired again.
        """
        secret_hash = hashlib.sha256(secret.encode(errors="replace")).hexdigest() if secret else ""
        machine = self.by_id.get(batch.machine_id)
        known = machine.stored if machine else StoredMachine(batch.machine_id, batch.machine, device, sync.Mark(), 0)
        if known.device != device and not (secret and hmac.compare_digest(secret_hash, known.secret_hash)):
            raise NotYourMachine
        claimed = replace(known, device=device, secret_hash=secret_hash, retired=False)
        if machine and claimed == known:
            return machine, []
        replaced = known.device if known.device != device and not known.retired else None
        others = [each for each in self.by_id.values() if each is not machine]
        earlier = [each for each in others if each.stored.device in (device, replaced)]
        retired = [replace(each.stored, device=device, retired=True, has_left=True) for each in earlier]
        with self._database.transaction():
            for stored in (claimed, *retired):
                received.save_machine(self._database, stored)
            if replaced:
                self._devices.revoke(replaced)
        for each, stored in zip(earlier, retired, strict=True):
            each.stored, each.online, each.at_pc = stored, False, False
        self.by_id[claimed.id] = Machine(claimed, self._clock(), online=False)
        return self.by_id[claimed.id], [each.id for each in retired]

    def notice_silence(self) -> list[Machine]:
        """Those that have just gone offline. None could be heard while the server was down."""
        online = (each for each in self.by_id.values() if each.online)
        silent = [each for each in online if not self._is_recent(max(each.last_seen_us, self._started_us))]
        for each in silent:
            each.online = each.at_pc = False
        return silent

    def save_last_seen(self) -> None:
        """Heartbeats are not written as they come."""
        with self._database.transaction():
            for machine in self.by_id.values():
                if machine.last_seen_us != machine.stored.last_seen_us:
                    machine.stored = replace(
                        machine.stored, last_seen_us=machine.last_seen_us, behind_us=machine.behind_us
                    )
                    received.save_machine(self._database, machine.stored)

    def _is_recent(self, seen_us: int) -> bool:
        return self._clock() - seen_us < sync.OFFLINE_AFTER_S * SECOND_US
