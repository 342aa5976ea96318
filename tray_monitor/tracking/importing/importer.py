"""Looks at each folder that is due, and runs a pass over whatever has changed."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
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
from tray_monitor.system.background import ends_within, in_background
from tray_monitor.system.memory import give_back
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.importing.folder import Folder
from tray_monitor.tracking.importing.one_pass import Pass, Undone
from tray_monitor.tracking.importing.reach import Reach
from tray_monitor.tracking.importing.sources import connections_stamp, sources
from tray_monitor.tracking.importing.storing import Storing
from tray_monitor.tracking.importing.survey import Survey, Transcript, survey
from tray_monitor.tracking.importing.tally import Tally
from tray_monitor.tracking.watcher import Watcher

log = logging.getLogger(__name__)

_TICK_S = 2.0
_LONGEST_SLEEP_S = 30.0  # A command that was killed does not say that it connected a folder.
_PATIENCE_S = 2.0


class Importer:
    """For the collector's thread, except that any thread may read `progress` and `problem`."""

    def __init__(
        self,
        database: Database,
        conversations: Conversations,
        watcher: Watcher,
        checkpoints: Checkpoints,
        settings: Callable[[], Settings],
        changed: Changed,
        clock: Clock,
    ) -> None:
        self.problem: Message | None = None
        self._database = database
        self._home = database.home
        self._conversations = conversations
        self._changed = changed
        self._woken = asyncio.Event()
        self._tally = Tally(database, changed)
        self._storing = Storing(
            database, conversations, watcher.is_lull, checkpoints, self._tally, changed, clock, self._listed_from_us
        )
        self._settings = settings
        self._clock = clock
        self._folders: list[Folder] = []
        self._connections: object = None
        self._made_ns = time.time_ns()
        self._is_starting = False  # Until the first look of `run`.
        if database.set_aside:  # The rescue may have lost responses of files that are noted as read.
            imported.forget_all_files(database)

    @property
    def progress(self) -> ImportProgress | None:
        return self._tally.shown

    def wake(self) -> None:
        """Look at once for folders that have been connected or disconnected."""
        self._woken.set()

    def note_hooks(self, keys: Iterable[str]) -> None:
        """A hook from a distribution shows that it runs again."""
        for folder in self._folders:
            if folder.undone.is_stopped:
                hooked = filter(None, map(self._conversations.tracked.get, keys))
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
            if due and not self._database.failure:
                await self._look_until_connections_change(due)
            else:
                next_s = min((each.due_s - now_s for each in self._folders), default=_LONGEST_SLEEP_S)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), min(max(next_s, _TICK_S), _LONGEST_SLEEP_S))

    async def look(self) -> None:
        """At every folder, whether or not it is due. Raises StoreError."""
        self._follow_connections()
        await self._look(self._folders)

    def _follow_connections(self) -> None:
        if (stamp := connections_stamp(self._home)) != self._connections:
            known, self._connections = {each.source: each for each in self._folders}, stamp
            self._folders = [known.get(source) or Folder(source) for source in sources(self._home)]
            for folder in self._folders:
                folder.due_s = 0

    async def _look_until_connections_change(self, due: Sequence[Folder]) -> None:
        """A folder that is disconnected during a long pass is read no further, and a new one does not wait."""
        looking = asyncio.create_task(self._look(due))
        try:
            while not looking.done() and connections_stamp(self._home) == self._connections:
                await asyncio.wait([looking], timeout=_TICK_S)
        finally:
            looking.cancel()
            [error] = await asyncio.gather(looking, return_exceptions=True)
        if isinstance(error, Exception):
            self._note_failure(error, due)

    def _note_failure(self, error: BaseException, folders: Sequence[Folder]) -> None:
        self._database.note(error)
        may_pass_soon = may_pass(error) or may_pass(error.__cause__)
        if not may_pass_soon:
            log.error("The import failed", exc_info=error)
        for folder in folders:
            folder.note_unfinished(may_pass_soon=may_pass_soon)
        if not may_pass_soon:
            self.problem = self._name_unreadable()
            self._changed()

    async def _look(self, folders: Sequence[Folder]) -> None:
        reach = Reach(self._home)
        surveys = await self._survey(folders, reach)
        due, undone = _newest_first(surveys), {}
        if due:
            self._tally.begin(sum(each.unread_bytes for each in due))
            undone = await Pass(due, self._storing, reach, self._clock).run()
            imported.free_cache(self._database)
            give_back()
        for folder, found in surveys.items():
            if found.gone:
                with self._database.transaction():
                    imported.forget_files(self._database, folder.source.folder, found.gone)
            folder.note_pass(found, undone.get(folder.source) or Undone())
        imported.save_unreadable_count(self._database, sum(len(each.unreadable()) for each in self._folders))
        problem, self.problem = self.problem, self._name_unreadable()
        if due or self._tally.shown or problem != self.problem:
            self._tally.end(is_complete=not any(each.is_unfinished for each in self._folders))

    async def _survey(self, folders: Sequence[Folder], reach: Reach) -> dict[Folder, Survey]:
        """Of the folders that answer in time. Another's survey goes on, and is taken up by a later look."""
        running = []
        for folder in folders:
            if not await reach.is_running(folder.source):
                folder.note_stopped()
                continue
            running.append(folder)
            if not folder.is_busy:
                job = partial(survey, self._home, folder.source, self._listed_from_us(), folder.settled)
                folder.surveying = in_background(job)
        deadline_s, surveys = time.monotonic() + _PATIENCE_S, {}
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
        """A file that was written while the app started is left to the next look, for its hook may be on its way."""
        if not self._is_starting:
            return found
        due = [each for each in found.due if not self._made_ns < each.modified_ns <= time.time_ns()]
        return found if due == found.due else replace(found, due=due, digest=0)

    def _name_unreadable(self) -> Message | None:
        paths = [path for each in self._folders for path in each.unreadable()]
        if not paths:
            return None
        code = "transcripts_unreadable" if len(paths) > 1 else "transcript_unreadable"
        return Message(code, path=printable(paths[0]), count=len(paths) - 1)

    def _listed_from_us(self) -> int:
        """By whole days, as retention goes."""
        days = self._settings().keep_days
        return max(0, self._clock() // DAY_US - days) * DAY_US if days else 0


def _newest_first(surveys: dict[Folder, Survey]) -> list[Transcript]:
    has_hung = {path for folder in surveys for path in folder.has_hung}
    due = (each for found in surveys.values() for each in found.due)
    return sorted(due, key=lambda each: (each.path in has_hung, -each.modified_ns))
