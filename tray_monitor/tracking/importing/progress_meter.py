"""Measures the import's progress for the front ends, and stores it for the command line and the next start."""

import asyncio
import time

from tray_monitor.core.parts import Changed
from tray_monitor.core.records import ImportProgress
from tray_monitor.store import imported
from tray_monitor.store.database import Database

# A smaller pass is shown only if it turns out to be slow, or the progress would flicker.
_SHOWN_AT_ONCE_BYTES = 32 * 1024 * 1024
_SHOWN_AFTER_S = 1.0
_ANNOUNCED_EVERY_S = 0.25


class ProgressMeter:
    """Counts the bytes that were read, on the app's thread. Any thread may read `shown`."""

    def __init__(self, database: Database, changed: Changed) -> None:
        self.shown = imported.progress(database)
        self._database = database
        self._changed = changed
        self._done = self._total = 0
        self._began_s = self._shown_s = 0.0

    def begin(self, unread_bytes: int) -> None:
        """Start to count a pass. The figure of an import that was cut short goes on from where it was."""
        self._done = max(0, self.shown.total - unread_bytes) if self.shown else 0
        self._total, self._began_s = self._done + unread_bytes, time.monotonic()
        if self.shown or unread_bytes >= _SHOWN_AT_ONCE_BYTES:
            self._show(ImportProgress(self._done, self._total))
            self._changed()

    def add(self, read_bytes: int) -> None:
        """Count more bytes as read. This may be called in a transaction, since the change is announced later."""
        self._done, now_s = min(self._total, self._done + read_bytes), time.monotonic()
        if now_s - self._shown_s >= _ANNOUNCED_EVERY_S and (self.shown or now_s - self._began_s >= _SHOWN_AFTER_S):
            self._show(ImportProgress(self._done, self._total))
            asyncio.get_running_loop().call_soon(self._changed)

    def end(self, *, is_complete: bool) -> None:
        """End the pass. While a drive does not answer, the import is still shown as unfinished."""
        if is_complete:
            self._show(None)
        elif self._done < self._total:
            self._show(ImportProgress(self._done, self._total))
        self._changed()

    def _show(self, progress: ImportProgress | None) -> None:
        if progress != self.shown:
            imported.save_progress(self._database, progress)
        self.shown, self._shown_s = progress, time.monotonic()
