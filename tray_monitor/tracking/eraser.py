"""Deletes history on request and by age, in steps so short that no hook waits for them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tray_monitor.core.parts import Changed, Clock
from tray_monitor.core.records import DAY_US, HOUR_US, State
from tray_monitor.store import envelopes, forgetting, imported, scrubbing
from tray_monitor.store.checkpoints import Checkpoints
from tray_monitor.store.database import Database, StoreError, may_pass, read_aside
from tray_monitor.system.home import Home
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.plan_limits import PlanLimits
from tray_monitor.tracking.renaming import Renaming
from tray_monitor.tracking.steps import give_way, in_steps
from tray_monitor.tracking.watcher import Watcher

log = logging.getLogger(__name__)


@dataclass
class Eraser:
    database: Database
    conversations: Conversations
    limits: PlanLimits
    watcher: Watcher
    renaming: Renaming
    checkpoints: Checkpoints
    changed: Changed
    clock: Clock
    _trimmed_before_us = 0
    _compaction_failed_us = 0

    async def delete(self, key: str | None) -> None:
        """Delete one conversation with its usage. With None, delete every conversation, and the plan limits too."""
        database, now_us = self.database, self.clock()
        if key is None:
            self.limits.delete_all()  # First, because its time also keeps an import from adding anything older.
        keys = [key] if key else await read_aside(database.home, forgetting.all_keys)
        async for some in in_steps(keys):
            with database.transaction():
                for each in some:
                    tracked = self.conversations.tracked.get(each)
                    forgetting.note_timer_prompts(database, each, tracked.progress.scheduled if tracked else ())
                    forgetting.begin_deletion(database, each, self.clock())
                    imported.unmark(database, each)
            for each in some:
                self.conversations.drop(each)
                self.watcher.forget(each)
            self.changed(some)
            await self.checkpoints.run_if_due()
        if key is None:
            await self.forget_envelopes(now_us - HOUR_US)  # The tombstones now keep an old event out.
        await self.finish()

    async def forget_envelopes(self, before_us: int) -> None:
        while envelopes.forget_some(self.database, before_us):
            await self._pause()

    async def expire(self, before_us: int, sent_seq: int | None) -> None:
        """Keep only the daily totals of the time before then. What the server has yet to get loses only its text."""
        database, conversations = self.database, self.conversations
        while forgetting.begin_thinning(database, before_us, sent_seq):
            await self._pause()
        if conversations.take_earliest_added_us() >= before_us and before_us == self._trimmed_before_us:
            return
        self._trimmed_before_us, is_complete = 0, True
        forgetting.expire_limit_alerts(database, before_us)
        for key in await read_aside(database.home, lambda reader: forgetting.with_expired_start(reader, before_us)):
            if self.watcher.is_reading(key):
                is_complete = False
                continue
            is_unsent = sent_seq is not None and not forgetting.is_sent(database, key, sent_seq)
            with conversations.changing() as changed:
                conversations.trim(key, before_us, only_text=is_unsent)
            self.changed(changed)
            await self._pause()
        self._trimmed_before_us = before_us if is_complete else 0

    async def finish(self) -> None:
        """Purge and scrub whatever has been deleted, also by an earlier run."""
        database = self.database
        while forgetting.has_purges(database):
            with database.transaction():
                forgetting.purge_some(database)
            await self._pause()
        await self.renaming.forget_paths(after_erasing=scrubbing.needs_scrubbing(database))
        if scrubbing.needs_compacting(database) and self._may_compact():
            self._compact()
        if scrubbing.needs_scrubbing(database):
            await self.checkpoints.scrub()

    def _may_compact(self) -> bool:
        """Whether to compact now. The status stands still meanwhile, so a large database waits until no agent works."""
        if abs(self.clock() - self._compaction_failed_us) < DAY_US:
            return False
        records = self.conversations.records()
        return scrubbing.is_small(self.database) or all(each.state is not State.WORKING for each in records)

    def _compact(self) -> None:
        try:
            with _hooks_spooling(self.database.home):
                scrubbing.compact(self.database)
        except StoreError as error:
            if not may_pass(error):
                raise
            log.warning("The database cannot be compacted, which needs room for two copies of it: %s", error)
            self._compaction_failed_us = self.clock()
        self.watcher.wake()

    async def _pause(self) -> None:
        await self.checkpoints.run_if_due()
        await give_way()


@contextmanager
def _hooks_spooling(home: Home) -> Iterator[None]:
    """Hide the endpoint file for a while, so that hooks spool at once and do not wait for an answer."""
    aside = home.endpoint.with_suffix(".paused")
    try:
        home.endpoint.replace(aside)
    except OSError:  # There is none yet, or on Windows a hook is reading it.
        yield
        return
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            aside.replace(home.endpoint)
