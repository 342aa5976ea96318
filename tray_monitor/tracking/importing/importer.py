"""Looks at each folder that is due, and runs a pass over whatever has changed."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tray_monitor.connect.registration.hooks_file import printable
from tray_monitor.core.messages import Message
from tray_monitor.core.parts import Changed, Clock
from tray_monitor.core.records import DAY_US, ImportProgress
from tray_monitor.core.settings import Settings
from tray_monitor.store import imported
from tray_monitor.store.checkpoints import Checkpoints
from tray_monitor.store.database import Database, may_pass
from tray_monitor.system.background import ends_within, in_background, is_set_within
from tray_monitor.system.memory import give_back
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.importing.folder import Folder
from tray_monitor.tracking.importing.history_writer import HistoryWriter
from tray_monitor.tracking.importing.lookups import Lookups
from tray_monitor.tracking.importing.one_pass import Leftovers, Pass
from tray_monitor.tracking.importing.progress_meter import ProgressMeter
from tray_monitor.tracking.importing.sources import connections_stamp, sources
from tray_monitor.tracking.importing.storing import StepWriter
from tray_monitor.tracking.importing.survey import Survey, Transcript, survey
from tray_monitor.tracking.watcher import Watcher

log = logging.getLogger(__name__)

TICK_S = 2.0
_LONGEST_SLEEP_S = 30.0  # A command that was killed does not say that it connected a folder.
_SURVEY_TIMEOUT_S = 2.0


@dataclass
class Importer:
    """Runs the import on the app's thread. Any thread may read `progress` and `problem`."""

    database: Database
    conversations: Conversations
    watcher: Watcher
    checkpoints: Checkpoints
    settings: Callable[[], Settings]
    changed: Changed
    clock: Clock
    problem: Message | None = None
    _connections: object = None
    _is_starting = False  # Until the first look of `run`.

    def __post_init__(self) -> None:
        self._woken, self._made_ns = asyncio.Event(), time.time_ns()
        self._folders: list[Folder] = []
        self._meter = ProgressMeter(self.database, self.changed)
        history, is_lull = HistoryWriter(self.database, self.conversations), self.watcher.is_lull
        self._writer = StepWriter(
            history, is_lull, self.checkpoints, self._meter, self.changed, self.clock, self._listed_from_us
        )
        if self.database.set_aside:  # The rescue may have lost responses of files that are noted as read.
            imported.forget_all_files(self.database)

    @property
    def progress(self) -> ImportProgress | None:
        return self._meter.shown

    def wake(self) -> None:
        """Look at once for folders that have been connected or disconnected."""
        self._woken.set()

    def note_hooks(self, keys: Iterable[str]) -> None:
        """Look again at a stopped WSL distribution's folders if a hook shows that the distribution runs again."""
        for folder in self._folders:
            if folder.leftovers.is_stopped:
                hooked = filter(None, map(self.conversations.tracked.get, keys))
                if any(each.record.wsl == folder.source.wsl for each in hooked):
                    folder.due_s = 0
                    self.wake()

    async def run(self) -> None:
        self._is_starting = True
        while True:
            self._woken.clear()
            self._follow_connections()
            now_s = time.monotonic()
            due = [each for each in self._folders if each.due_s <= now_s]
            if due and not self.database.failure:
                await self._look_until_connections_change(due)
            else:
                next_s = min((each.due_s - now_s for each in self._folders), default=_LONGEST_SLEEP_S)
                await is_set_within(self._woken, min(max(next_s, TICK_S), _LONGEST_SLEEP_S))

    async def look(self) -> None:
        """Look at every folder, whether or not it is due. Raises StoreError."""
        self._follow_connections()
        await self._look(self._folders)

    def _follow_connections(self) -> None:
        if (stamp := connections_stamp(self.database.home)) != self._connections:
            known, self._connections = {each.source: each for each in self._folders}, stamp
            self._folders = [known.get(source) or Folder(source) for source in sources(self.database.home)]
            for folder in self._folders:
                folder.due_s = 0

    async def _look_until_connections_change(self, due: Sequence[Folder]) -> None:
        """Look at the folders, but stop if one is connected or disconnected, so that the change counts at once."""
        looking = asyncio.create_task(self._look(due))
        try:
            while not looking.done() and connections_stamp(self.database.home) == self._connections:
                await asyncio.wait([looking], timeout=TICK_S)
        finally:
            looking.cancel()
            [error] = await asyncio.gather(looking, return_exceptions=True)
        if isinstance(error, Exception):
            self._note_failure(error, due)

    def _note_failure(self, error: BaseException, folders: Sequence[Folder]) -> None:
        self.database.note(error)
        may_pass_soon = may_pass(error) or may_pass(error.__cause__)
        if not may_pass_soon:
            log.error("The import failed", exc_info=error)
        for folder in folders:
            folder.note_unfinished(may_pass_soon=may_pass_soon)
        if not may_pass_soon:
            self.problem = self._unreadable_problem()
            self.changed()

    async def _look(self, folders: Sequence[Folder]) -> None:
        lookups = Lookups(self.database.home)
        surveys = await self._survey(folders, lookups)
        due, leftovers = _newest_first(surveys), {}
        if due:
            self._meter.begin(sum(each.unread_bytes for each in due))
            leftovers = await Pass(due, self._writer, lookups, self.clock).run()
            give_back()
        for folder, found in surveys.items():
            if found.gone:
                with self.database.transaction():
                    imported.forget_files(self.database, folder.source.folder, found.gone)
            folder.note_pass(found, leftovers.get(folder.source) or Leftovers())
        imported.save_unreadable_count(self.database, sum(len(each.unreadable()) for each in self._folders))
        problem, self.problem = self.problem, self._unreadable_problem()
        if due or self._meter.shown or problem != self.problem:
            self._meter.end(is_complete=not any(each.is_unfinished for each in self._folders))

    async def _survey(self, folders: Sequence[Folder], lookups: Lookups) -> dict[Folder, Survey]:
        """Survey the folders, and return those that answer in time. A later look takes up a slower survey."""
        running = []
        for folder in folders:
            if not await lookups.is_running(folder.source):
                folder.note_stopped()
                continue
            running.append(folder)
            if not folder.is_busy:
                job = partial(survey, self.database.home, folder.source, self._listed_from_us(), folder.settled)
                folder.surveying = in_background(job)
        deadline_s, surveys = time.monotonic() + _SURVEY_TIMEOUT_S, {}
        for folder in running:
            found = folder.surveying
            if found is None or not await ends_within(found, deadline_s - time.monotonic()):
                folder.note_unfinished()
                continue
            folder.surveying = None
            if error := found.exception():
                self._note_failure(error, [folder])
            else:
                surveys[folder] = self._without_the_newest(found.result())
        self._is_starting = False
        return surveys

    def _without_the_newest(self, found: Survey) -> Survey:
        """Leave a file that was written while the app started to the next look: its hook may be on its way."""
        if not self._is_starting:
            return found
        due = [each for each in found.due if not self._made_ns < each.modified_ns <= time.time_ns()]
        return found if due == found.due else replace(found, due=due, digest=0)

    def _unreadable_problem(self) -> Message | None:
        paths = [path for each in self._folders for path in each.unreadable()]
        if not paths:
            return None
        code = "transcripts_unreadable" if len(paths) > 1 else "transcript_unreadable"
        return Message(code, path=printable(paths[0]), count=len(paths) - 1)

    def _listed_from_us(self) -> int:
        """Return the time from which conversations are listed in the history. Like retention, it counts whole days."""
        days = self.settings().keep_days
        return max(0, self.clock() // DAY_US - days) * DAY_US if days else 0


def _newest_first(surveys: dict[Folder, Survey]) -> list[Transcript]:
    has_hung = {path for folder in surveys for path in folder.has_hung}
    due = (each for found in surveys.values() for each in found.due)
    return sorted(due, key=lambda each: (each.path in has_hung, -each.modified_ns))
