"""Moves the write-ahead log into the database. That waits for the disk, so it must not fall to a hook's commit."""

import asyncio
import sqlite3
from contextlib import closing, suppress

from tray_monitor.store import scrubbing
from tray_monitor.store.database import LOG_BYTES, Database, connect_existing

# The log begins anew only if nothing was written during the last pass. Each has less to do than the one before.
_PASSES = 3
_SCRUBBING_TRIES = 20
_SCRUBBING_PAUSE_S = 0.02


class Checkpoints:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._changes = 0

    async def run_if_due(self) -> None:
        """Run a checkpoint if the log is large. A failure loses nothing, and the next commit meets the same cause."""
        with suppress(OSError, sqlite3.Error):
            if self._changes != self._database.changes and self._database.home.database_log.stat().st_size > LOG_BYTES:
                await asyncio.to_thread(self._run)

    async def scrub(self) -> None:
        """Take deleted text out of the log and the automatic copies. What a reader holds up waits for a later call."""
        keeps = scrubbing.may_keep_copies(self._database)
        removed = keeps or await asyncio.to_thread(scrubbing.remove_automatic_copies, self._database.home)
        for _ in range(_SCRUBBING_TRIES):
            is_whole = await asyncio.to_thread(self._run)
            # With nothing left to move, emptying the log does not wait for the disk.
            if is_whole and self._changes == self._database.changes and self._database.checkpointing.acquire(False):
                if keeps and not scrubbing.may_keep_copies(self._database):  # Something was deleted meanwhile.
                    removed = False
                try:
                    scrubbing.empty_log(self._database, copies_removed=removed)
                finally:
                    self._database.checkpointing.release()
                if not (removed and scrubbing.needs_scrubbing(self._database)):
                    return
            await asyncio.sleep(_SCRUBBING_PAUSE_S)

    def _run(self) -> bool:
        """Move the log into the database, and return whether all of it was moved. This blocks."""
        with (
            self._database.checkpointing,
            closing(connect_existing(self._database.home, "rw")) as connection,
            closing(connect_existing(self._database.home, "ro")) as reader,
        ):
            for _ in range(_PASSES):
                self._changes = self._database.changes
                # Before 3.51.3, SQLite loses commits if the log begins anew as a checkpoint starts ("the WAL-reset
                # bug", sqlite.org/wal.html). A reader holds off the new log, or else the checkpoint.
                reader.executescript("BEGIN; PRAGMA user_version")
                _, logged, moved = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
                reader.rollback()
                if self._changes == self._database.changes:
                    return bool(logged == moved)
        return False
