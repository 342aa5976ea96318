"""Works through the spool's files, and remembers those that cannot be dealt with. Files are touched only on threads."""

import asyncio
import logging
import os
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from tray_monitor.connect.registration.connections import any_connected
from tray_monitor.core.messages import Message, os_cause
from tray_monitor.hook import losses, spool
from tray_monitor.hook.envelope import MAX_ENVELOPE_BYTES, is_from_newer_version
from tray_monitor.hook.losses import Gap
from tray_monitor.store import envelopes
from tray_monitor.store.database import Database
from tray_monitor.tracking.steps import in_steps

log = logging.getLogger(__name__)

# Each batch waits for the disk once, and is held in memory.
_BATCH_FILES = 500
_BATCH_BYTES = 2 * 1024 * 1024
_GROUP = 25  # A hook may have to wait while one group is stored.


class Backlog:
    def __init__(self, database: Database) -> None:
        self.lost = 0
        self._home = database.home
        self._database = database
        self._left: dict[Path, Message] = {}  # The files that stay in the spool, each with the reason.
        self._stored: set[Path] = set()  # The files that are stored, but not yet deleted.
        self._marks: list[Path] = []  # The hooks' marks of dropped events, as the last `drain` found them.
        self._noted_marks: set[Path] = set()
        self._has_started = False

    @property
    def problem(self) -> Message | None:
        """Say why events stay in the spool, if any do. Any thread may ask."""
        reasons = tuple(dict.fromkeys(self._left.copy().values()))
        return Message("events_stay_in_spool", folder=self._home.spool, reasons=reasons) if reasons else None

    async def drain(self, store: Callable[[list[bytes]], Awaitable[None]]) -> None:
        """Give `store` the spooled envelopes, a few at a time. A file is deleted only once it is safely stored."""
        if not (waiting := await asyncio.to_thread(self._survey)):
            return
        while waiting:
            batch = await asyncio.to_thread(self._read_batch, waiting)
            unstored = [data for data in batch.values() if data is not None]
            async for group in in_steps(unstored, _GROUP):
                await store(list(group))
            await asyncio.to_thread(self._delete_batch, batch)
        await asyncio.to_thread(spool.recount, self._home)

    async def take_gaps(self, note: Callable[[list[Gap]], set[str]]) -> set[str]:
        """Have `note` store the gaps that the last `drain` found, and return the keys that `note` has changed."""
        if not self._marks:
            return set()
        gaps = losses.read_gaps(path for path in self._marks if path not in self._noted_marks)
        # The app may have an event although the hook was never told so.
        gaps = [gap for gap in gaps if not envelopes.is_claimed(self._database, (gap.wall_us, gap.event_id))]
        changed = note(gaps) if gaps else set()
        self._noted_marks = set(self._marks)
        self.lost = max(self.lost, len(changed))  # A full disk may have had no room for the count.
        await asyncio.to_thread(self._delete_marks)
        return changed

    def _survey(self) -> deque[Path]:
        home = self._home
        spool.finish_drafts(home)
        if not self._has_started:
            self._has_started = True
            self._start()
        # Marks are listed before events, so that the conversation which a gap interrupts is known when it is noted.
        self._marks = losses.gap_marks(home)
        paths = spool.spooled(home)
        self._stored.intersection_update(paths)
        self._left = {path: self._left[path] for path in paths if path in self._left} if self._left else {}
        if lost := losses.take_losses(home):
            self.lost += lost
            log.warning("The spool was full or unwritable: up to %d events were lost", lost)
        return deque(paths)

    def _start(self) -> None:
        losses.mark_unmarked_gaps(self._home)
        if not spool.spooled(self._home):
            spool.recount(self._home)  # It may have been emptied by hand.
        # A hook entry may have come back by hand, or with a synced file.
        if spool.is_closed(self._home) and any_connected(self._home):
            with suppress(OSError):
                spool.reopen(self._home)

    def _read_batch(self, waiting: deque[Path]) -> dict[Path, bytes | None]:
        """Take the next files off `waiting` and read them. A file that only awaits deletion gets None for data."""
        batch: dict[Path, bytes | None] = {}
        size = 0
        while waiting and len(batch) < _BATCH_FILES and size < _BATCH_BYTES:
            path = waiting.popleft()
            if path in self._stored:
                batch[path] = None
            elif (data := self._read(path)) is not None:
                batch[path] = data
                size += len(data)
        return batch

    def _read(self, path: Path) -> bytes | None:
        try:
            with path.open("rb", buffering=0) as file:
                data = file.read(min(os.fstat(file.fileno()).st_size, MAX_ENVELOPE_BYTES))
        except FileNotFoundError:  # The doctor has taken its test event back.
            return None
        except OSError as error:
            self._leave(path, Message("spooled_unreadable", cause=os_cause(error)))
            return None
        if is_from_newer_version(data):
            self._leave(path, Message("spooled_newer"))
            return None
        return data

    def _delete_batch(self, batch: dict[Path, bytes | None]) -> None:
        try:
            if not self._stored.issuperset(batch):
                self._sync_store()
        except OSError as error:
            for path in batch:
                self._leave(path, Message("spooled_unsynced", cause=os_cause(error)))
            return
        spool.give_back(self._home, (len(data) for data in batch.values() if data))
        self._stored.update(batch)
        for path in batch:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                self._leave(path, Message("spooled_undeletable", cause=os_cause(error)))
            else:
                self._stored.remove(path)
                self._left.pop(path, None)

    def _delete_marks(self) -> None:
        with suppress(OSError):  # A mark that stays is not noted again.
            self._sync_store()
            for path in self._marks:
                path.unlink(missing_ok=True)

    def _sync_store(self) -> None:
        """Flush every commit to the disk, by syncing the write-ahead log.

        A commit that has left the log was synced on its way out. SQLite keeps no lock on the log that closing could
        undo.
        """
        descriptor = os.open(self._home.database_log, os.O_WRONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def _leave(self, path: Path, reason: Message) -> None:
        if reason not in self._left.values():
            log.warning("Events stay in the spool, such as %s: %s", path.name, reason)
        self._left[path] = reason
