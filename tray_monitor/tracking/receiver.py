"""Takes a live hook's envelope, and sets off whatever follows from it."""

import codecs
from dataclasses import dataclass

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

    async def take(self, envelope: bytes) -> bool:
        """Store the envelope, which is applied once its hook has been answered. If False, the hook must keep it."""
        # Only Windows PowerShell garbles a payload, and it adds a BOM. The others need not be parsed twice.
        original = await self.interpreter.find_original(envelope) if codecs.BOM_UTF8 in envelope else None
        return self.intake.receive(envelope, self._applied, original)

    def _applied(self, keys: set[str]) -> None:
        self.watcher.note_hooks(keys)
        self.importer.note_hooks(keys)
        self.changed(keys)
