"""Works through the spool's files, and remembers those that cannot be dealt with."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from tray_monitor.hook import spool
from tray_monitor.hook.envelope import MAX_ENVELOPE_BYTES, is_from_newer_version
from tray_monitor.store.database import Database
from tray_monitor.system.home import Home

log = logging.getLogger(__name__)

_BATCH = 50


class Backlog:
    def __init__(self, home: Home, database: Database) -> None:
        self.lost = 0
        self._home = home
        self._database = database
        self._left: dict[Path, str] = {}  # With the reason.
        self._stored: set[Path] = set()  # But not yet deleted.
        self._swept = False

    @property
    def problem(self) -> str | None:
        """For any thread."""
        reasons = sorted(set(self._left.copy().values()))
        return f"Some events stay in {self._home.spool}: {'; '.join(reasons)}." if reasons else None

    async def drain(self, store: Callable[[bytes], None]) -> None:
        """After a StoreError, whatever is not yet safely stored is still there."""
        paths = spool.spooled(self._home)
        self._stored.intersection_update(paths)
        self._left = {path: self._left[path] for path in paths if path in self._left}
        for start in range(0, len(paths), _BATCH):
            batch, taken = paths[start : start + _BATCH], []
            for path in batch:
                if path not in self._stored and (data := self._read(path)) is not None:
                    store(data)
                    taken.append(path)
            if taken:
                self._database.flush()
                self._stored.update(taken)
            for path in self._stored.intersection(batch):
                self._delete(path)
            await asyncio.sleep(0)
        if paths or not self._swept:
            self._swept = True
            spool.sweep(self._home)
        if lost := spool.take_losses(self._home):
            self.lost += lost
            log.warning("The spool was full or unwritable: up to %d events were lost", lost)

    def _read(self, path: Path) -> bytes | None:
        try:
            with path.open("rb") as file:
                data = file.read(MAX_ENVELOPE_BYTES)
        except FileNotFoundError:  # The doctor has taken its test event back.
            return None
        except OSError as error:
            self._leave(path, f"they cannot be read ({error.strerror})")
            return None
        if is_from_newer_version(data):
            self._leave(path, "they are from a newer version of Tray Monitor")
            return None
        return data

    def _delete(self, path: Path) -> None:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            self._leave(path, f"they have been read, but cannot be deleted ({error.strerror})")
        else:
            self._stored.remove(path)
            self._left.pop(path, None)

    def _leave(self, path: Path, reason: str) -> None:
        if reason not in self._left.values():
            log.warning("Events stay in the spool, such as %s: %s", path.name, reason)
        self._left[path] = reason
