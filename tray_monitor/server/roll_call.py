"""Makes a machine send a heartbeat at once, to learn whether it still runs or to give it an answer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tray_monitor.server import stays
from tray_monitor.server.machines import Machine
from tray_monitor.store.shapes import StoredMachine
from tray_monitor.system.background import is_set_within

ROLL_CALL_S = 4


class RollCall:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._awaited: list[str] = []
        self._called: set[str] = set()
        self._old_streams: dict[Callable[[], None], str] = {}  # How to hang up on each, and its device.

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(sorted({*self._awaited, *self._called}))

    def call(self, machine: StoredMachine) -> None:
        """Ask until the machine is next heard from. A PC of the first protocol cannot be asked."""
        if machine.id not in self._called and not stays.is_old(machine):
            self._called.add(machine.id)
            self._changed()

    def hear(self, machine_id: str) -> None:
        self._called.discard(machine_id)

    @contextmanager
    def old_stream(self, device: str, hang_up: Callable[[], None]) -> Iterator[None]:
        """A PC of the first protocol knows no roll call, but sends a heartbeat when its stream of peers breaks."""
        self._old_streams[hang_up] = device
        try:
            yield
        finally:
            del self._old_streams[hang_up]

    async def is_answered_by(self, machine: Machine) -> bool:
        """Whether it is still running at its place. It would count as online for a while after being killed."""
        machine.heard.clear()
        self._awaited.append(machine.stored.id)
        self._changed()
        for hang_up, device in list(self._old_streams.items()):
            if device == machine.stored.device and stays.is_old(machine.stored):
                hang_up()
        try:
            return await is_set_within(machine.heard, ROLL_CALL_S)
        finally:
            self._awaited.remove(machine.stored.id)
