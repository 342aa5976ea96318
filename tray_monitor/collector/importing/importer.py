"""Decides when each folder is looked at, and runs a pass over whatever has changed."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec import Struct, field

from tray_monitor.collector.alerting import Alerting
from tray_monitor.collector.conversations import Clock, Conversations
from tray_monitor.collector.importing.one_pass import Outcome, Pass
from tray_monitor.collector.importing.pace import Pace
from tray_monitor.collector.importing.reach import Reach
from tray_monitor.collector.importing.sources import Source, connections_stamp, sources
from tray_monitor.collector.importing.survey import Survey, survey
from tray_monitor.collector.importing.tally import Tally
from tray_monitor.collector.watcher import Watcher
from tray_monitor.core.records import DAY_US, ImportProgress
from tray_monitor.core.settings import Settings
from tray_monitor.registration.hooks_file import printable
from tray_monitor.store import imported
from tray_monitor.store.database import Database, may_pass
from tray_monitor.system.background import ends_within, in_background

log = logging.getLogger(__name__)

_TICK_S = 2.0
_PATIENCE_S = 2.0
# A look costs about 20 µs for each file, so a larger folder is looked at less often.
_LOOK_AGAIN_S_PER_FILE = 0.1
_SOONEST_S = 30.0
_LATEST_S = 900.0
# Each look costs a wsl.exe, and must not keep the distribution from stopping, as it does 15 s after its last use.
_SOONEST_IN_WSL_S = 120.0
_RETRY_S = 4.0


class _Folder(Struct):
    due_s: float = 0.0
    settled: int | None = None  # The digest of the last survey, if that left nothing to do.
    surveying: Future[Survey] | None = None
    hanging: Future[Any] | None = None  # A read that its drive has not answered.
    is_stalled: bool = False
    is_stopped: bool = False  # Its WSL distribution was not running.
    unreadable: list[str] = field(default_factory=list)
    failures: int = 0  # Passes in a row that have left some unreadable.


class Importer:
    """For the collector's thread, except that any thread may read `progress` and `problem`."""

    def __init__(
        self,
        database: Database,
        conversations: Conversations,
        alerting: Alerting,
        watcher: Watcher,
        settings: Callable[[], Settings],
        clock: Clock,
    ) -> None:
        self.problem: str | None = None
        self._database = database
        self._home = database.home
        self._conversations = conversations
        self._pace = Pace(watcher)
        self._tally = Tally(database, partial(alerting.announce, ()))
        self._settings = settings
        self._clock = clock
        self._folders: dict[Source, _Folder] = {}
        self._connections: object = None
        if database.set_aside:  # The rescue may have lost responses of files that are noted as read.
            imported.forget_all_files(database)

    @property
    def progress(self) -> ImportProgress | None:
        return self._tally.shown

    def note_hooks(self, keys: Iterable[str]) -> None:
        """A hook from a distribution shows that it runs again."""
        for tracked in filter(None, map(self._conversations.tracked.get, keys)):
            for source, folder in self._folders.items() if tracked.record.wsl else ():
                if folder.is_stopped and source.wsl == tracked.record.wsl:
                    folder.is_stopped, folder.due_s = False, 0

    async def run(self) -> None:
        while True:
            self._follow_connections()
            now_s = time.monotonic()
            due = {source: each for source, each in self._folders.items() if each.due_s <= now_s}
            if due and not self._database.failure:
                await self._until_connections_change(due)
            else:
                await asyncio.sleep(_TICK_S)

    async def look(self) -> None:
        """At every folder, whether or not it is due. Raises StoreError."""
        self._follow_connections()
        await self._look(self._folders)

    def _follow_connections(self) -> None:
        if (stamp := connections_stamp(self._home)) != self._connections:
            self._connections = stamp
            self._folders = {source: self._folders.get(source) or _Folder() for source in sources(self._home)}
            for folder in self._folders.values():
                folder.due_s = 0

    async def _until_connections_change(self, due: dict[Source, _Folder]) -> None:
        """A folder that is disconnected during a long pass is read no further, and a new one does not wait."""
        looking = asyncio.create_task(self._look(due))
        try:
            while not looking.done() and connections_stamp(self._home) == self._connections:
                await asyncio.wait([looking], timeout=_TICK_S)
        finally:
            looking.cancel()
            with suppress(Exception):
                await asyncio.wait([looking])
        if not looking.cancelled() and (error := looking.exception()):
            self._database.note(error)
            if not may_pass(error):
                log.error("The import failed", exc_info=error)
            for folder in due.values():
                folder.due_s = time.monotonic() + (_RETRY_S if may_pass(error) else _LATEST_S)

    async def _look(self, folders: dict[Source, _Folder]) -> None:
        reach = Reach(self._home)
        surveys = await self._survey(folders, reach)
        due = [each for found in surveys.values() for each in found.due]
        outcome = Outcome()
        if due:
            self._tally.begin(sum(each.unread_bytes for each in due))
            arguments = (self._pace, self._tally, reach, self._clock, self._listed_from_us)
            outcome = await Pass(self._database, self._conversations, *arguments).run(due)
        for source, found in surveys.items():
            self._conclude(source, folders[source], found, outcome)
        problem, self.problem = self.problem, self._name_unreadable()
        if due or self._tally.shown or problem != self.problem:
            self._tally.end(is_complete=not any(each.is_stalled for each in self._folders.values()))

    async def _survey(self, folders: dict[Source, _Folder], reach: Reach) -> dict[Source, Survey]:
        """Of the folders that answer in time. Another's survey goes on, and is taken up by a later look."""
        for source, folder in folders.items():
            if folder.surveying is None and (folder.hanging is None or folder.hanging.done()):
                folder.is_stopped = not await reach.is_running(source)
                if not folder.is_stopped:
                    job = partial(survey, self._home, source, self._listed_from_us(), folder.settled)
                    folder.surveying = in_background(job)
        deadline_s, surveys = time.monotonic() + _PATIENCE_S, {}
        for source, folder in folders.items():
            if folder.is_stopped:
                folder.is_stalled, folder.due_s = False, time.monotonic() + _SOONEST_IN_WSL_S
            elif (found := folder.surveying) and await ends_within(found, deadline_s - time.monotonic()):
                folder.surveying = None
                surveys[source] = found.result()
            else:
                folder.is_stalled, folder.due_s = True, time.monotonic() + _RETRY_S
        return surveys

    def _conclude(self, source: Source, folder: _Folder, found: Survey, outcome: Outcome) -> None:
        if found.gone:
            with self._database.transaction():
                imported.forget_files(self._database, source.folder, found.gone)
        folder.hanging, folder.is_stopped = outcome.stalled.get(source), source in outcome.stopped
        folder.is_stalled = folder.hanging is not None
        folder.unreadable = [each.path for each in outcome.unreadable if each.source == source]
        folder.failures = folder.failures + 1 if folder.unreadable else 0
        folder.settled = None if folder.is_stalled or folder.is_stopped or folder.unreadable else found.digest
        wait_s = max(_SOONEST_IN_WSL_S if source.wsl else _SOONEST_S, found.count * _LOOK_AGAIN_S_PER_FILE)
        folder.due_s = time.monotonic() + (_RETRY_S if folder.failures == 1 else min(wait_s, _LATEST_S))

    def _name_unreadable(self) -> str | None:
        """Only after a second try, since a virus scanner may hold a file for a moment."""
        paths = [path for each in self._folders.values() if each.failures > 1 for path in each.unreadable]
        if not paths:
            return None
        others = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        return f"Cannot read {printable(paths[0])}{others}, so the usage shown may be too low."

    def _listed_from_us(self) -> int:
        """By whole days, as retention goes."""
        days = self._settings().keep_days
        return max(0, self._clock() // DAY_US - days) * DAY_US if days else 0
