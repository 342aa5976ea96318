"""Takes a live hook's envelope, and sets off whatever follows from it."""

from collections.abc import Callable
from dataclasses import dataclass

from tray_monitor.agents.payload import Payload
from tray_monitor.core.parts import Changed
from tray_monitor.tracking.importing.importer import Importer
from tray_monitor.tracking.intake import Intake
from tray_monitor.tracking.interpreter import Interpreter
from tray_monitor.tracking.watcher import Watcher


@dataclass
class Receiver:
    intake: Intake
    interpreter: Interpreter
    watcher: Watcher
    importer: Importer
    changed: Changed

    async def take(self, envelope: bytes, acknowledge: Callable[[], None] = lambda: None) -> bool:
        """Store the envelope, call `acknowledge`, and apply it. If this returns False, the hook must keep it."""
        return self.receive(envelope, acknowledge, await self.interpreter.find_original(envelope))

    def receive(
        self, envelope: bytes, acknowledge: Callable[[], None] = lambda: None, original: Payload | None = None
    ) -> bool:
        return self.intake.receive(envelope, acknowledge, self._applied, original)

    def _applied(self, keys: set[str]) -> None:
        self.watcher.note_hooks(keys)
        self.importer.note_hooks(keys)
        self.changed(keys)
