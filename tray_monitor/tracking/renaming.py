"""Keeps the stored conversations in step with their projects' names, in steps so short that no hook waits for them."""

import asyncio
from functools import partial
from pathlib import PureWindowsPath

from msgspec.structs import replace

from tray_monitor.agents.place import is_local, look_up
from tray_monitor.core.events import Place
from tray_monitor.core.parts import Changed
from tray_monitor.store import imported, projects, scrubbing
from tray_monitor.store.database import Database, read_aside
from tray_monitor.system.background import ends_within, in_background
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.steps import in_steps

_DRIVE_TIMEOUT_S = 2
_PAUSE_S = 0.25  # An import finds projects in bursts, and each round reads the whole history.


class Renaming:
    """Renames on the app's thread. What is left to do is read from the store, so a kill loses nothing."""

    def __init__(self, database: Database, conversations: Conversations, changed: Changed) -> None:
        self.namesakes: tuple[str, ...] = ()  # For any thread.
        self._database = database
        self._conversations = conversations
        self._changed = changed
        self._one_at_a_time = asyncio.Lock()
        self._has_placed_all = False
        self._may_have_spare_paths = True
        self._is_behind = True

    async def run(self) -> None:
        while True:
            await self.catch_up()
            await self._conversations.projects.changed.wait()
            await asyncio.sleep(_PAUSE_S)

    async def catch_up(self) -> None:
        async with self._one_at_a_time:
            changed = self._conversations.projects.changed
            self._is_behind |= changed.is_set()
            changed.clear()
            if not self._has_placed_all:
                await self._place_earlier_conversations()
                self._has_placed_all = True
            if self._is_behind:
                self._may_have_spare_paths = True
                await self._spread_names()
                self._is_behind = False

    async def forget_paths(self, *, after_erasing: bool) -> None:
        """Remove the projects that have no conversation left, and cut the paths of those that have only totals."""
        database = self._database
        await self.catch_up()
        if not (after_erasing or self._may_have_spare_paths):
            return
        # An import needs whole paths until it has seen every project, or the names would depend on its order.
        is_importing = imported.progress(database) is not None
        self._may_have_spare_paths = True
        ids = await read_aside(database.home, projects.without_records)
        async for some in in_steps(ids):
            with database.transaction():
                for known in filter(None, (projects.find(database, id) for id in some)):
                    projects.remove_if_empty(database, known)
                    if projects.find(database, known.id) is None:
                        self._is_behind = True
                        scrubbing.note_deletion(database)
        async for some in in_steps([] if is_importing else ids):
            with database.transaction():
                for known in filter(None, (projects.find(database, id) for id in some)):
                    if projects.cut_path(database, known):
                        scrubbing.note_tidying(database)
        await self.catch_up()
        self._may_have_spare_paths = is_importing

    async def _spread_names(self) -> None:
        home, conversations = self._database.home, self._conversations
        keys, namesakes = await read_aside(home, lambda reader: (projects.misnamed(reader), projects.namesakes(reader)))
        async for some in in_steps(keys):
            with conversations.changing() as changed:
                for key in some:
                    conversations.follow_project(key)
            if changed:
                self._changed(changed)
        if keys or namesakes != self.namesakes:
            self.namesakes = namesakes
            self._changed()

    async def _place_earlier_conversations(self) -> None:
        """Assign projects to the conversations of format 1, which stored a folder and a bare name but no root."""
        database, conversations = self._database, self._conversations
        by_place: dict[tuple[Place, str | None], list[str]] = {}
        for key, folder, name, branch, worktree, wsl in await read_aside(database.home, projects.unplaced):
            by_place.setdefault((Place(folder, name, branch, worktree), wsl), []).append(key)
        stalled: set[str] = set()
        for (stored, wsl), keys in by_place.items():
            place = await _with_root(stored, stalled)
            async for some in in_steps(keys):
                with conversations.changing() as changed:
                    for key in some:
                        if projects.awaits_place(database, key):
                            project = conversations.projects.assign(key, place, wsl)
                            conversations.name_project(key, project.name, project.paths)
                if changed:
                    self._changed(changed)


async def _with_root(stored: Place, stalled: set[str]) -> Place:
    """Add the root from the disk, if that still gives the stored name. A drive in `stalled` is not asked again."""
    drive = PureWindowsPath(stored.folder).drive or "/".join(stored.folder.split("/")[:3])
    if not is_local(stored.folder) or drive in stalled:
        return stored
    looking = in_background(partial(look_up, stored))
    if not await ends_within(looking, _DRIVE_TIMEOUT_S):
        stalled.add(drive)
        return stored
    found = looking.result()
    is_same = found.project == stored.project
    return replace(stored, root=found.root, in_repository=found.in_repository) if is_same else stored
