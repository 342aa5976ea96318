"""The settings in force, which follow edits of the file without ever failing open."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from msgspec.structs import replace

from tray_monitor.core.loosening import with_quieter_alerts, without_loosening
from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.records import SECOND_US
from tray_monitor.core.settings import Settings
from tray_monitor.core.sharing import Sharing
from tray_monitor.system import settings_file
from tray_monitor.system.background import in_background
from tray_monitor.system.clock import system_clock
from tray_monitor.system.home import Home

log = logging.getLogger(__name__)

SETTLE_S = 3
_BETWEEN_LOOKS_S = 0.1
_WAIT_S, _WAIT_AT_START_S = 0.02, 2
_UNREAD = Settings(phone="never")


class LiveSettings:
    """For any thread. While the file is empty, missing or mistaken, the last good settings stay; `problem` says why.

    An editor or a sync tool may write the file in pieces, so a loosening applies only once the file has settled.
    """

    def __init__(
        self, home: Home, clock: Callable[[], int] = system_clock, on_edit: Callable[[], None] = lambda: None
    ) -> None:
        """`on_edit` is called on whichever thread notices an edit."""
        self.problem: Message | None = None
        self._on_edit = on_edit
        self.attempted_sharing = Sharing.EXCERPTS  # What a mistaken file seems to ask for.
        self._home = home
        self._clock = clock
        self._lock = threading.RLock()
        self._writer = ThreadPoolExecutor(1, "settings")  # Saving waits for the disk, and must keep its order.
        self._last_good = settings_file.read_last_good(home)
        self._stand_in: Settings | None = None  # While the file has a mistake.
        self._unsettled: Settings | None = None
        self._written_us = 0
        self._file = _FileWatch(home)

    def __call__(self) -> Settings:
        with self._lock:
            self._follow_file()
            if self._unsettled and abs(self._clock() - self._written_us) >= SETTLE_S * SECOND_US:
                self._adopt(self._unsettled)
                self._unsettled = None
                self._on_edit()
            return self._stand_in or self._last_good or _UNREAD

    @property
    def is_known(self) -> bool:
        """False if the file has had a mistake since before this version first read it."""
        self()
        return self._last_good is not None

    @property
    def is_settled(self) -> bool:
        return self._unsettled is None

    async def change(self, values: dict[str, object]) -> None:
        """A change made in the app is meant, and applies at once. Raises UserError."""

        def save() -> None:
            settings_file.change_settings(self._home, values)
            with self._lock:
                self._adopt(settings_file.with_values(self(), values))
            self._on_edit()

        if values:
            await asyncio.get_running_loop().run_in_executor(self._writer, save)

    def close(self) -> None:
        """Waits until the last good settings are on the disk."""
        self._writer.submit(lambda: None).result()

    def _follow_file(self) -> None:
        seen = self._file.look()
        if seen is None:
            return
        self._written_us, self._unsettled = min(self._clock(), seen.written_us), None
        before, self.problem = self.problem, seen.problem
        self._stand_in = None
        self.attempted_sharing = seen.guessed.sharing if seen.guessed else Sharing.EXCERPTS
        if seen.settings:
            self._adopt(without_loosening(self._last_good, seen.settings) if self._last_good else seen.settings)
            self._unsettled = None if seen.settings == self._last_good else seen.settings
        elif seen.guessed and self._last_good:
            self._stand_in = with_quieter_alerts(self._last_good, seen.guessed)
        elif seen.guessed:
            self._stand_in = replace(seen.guessed, phone="never")  # The mistaken line may be one that mutes a project.
        else:
            self._adopt(self._last_good or Settings())
            self.problem = None if self._last_good == Settings() else self.problem
        if self.problem and self.problem != before:
            log.warning("%s", self.problem)
        self._on_edit()

    def _adopt(self, settings: Settings) -> None:
        if settings != self._last_good:
            self._last_good = settings
            self._writer.submit(self._remember)

    def _remember(self) -> None:
        try:
            settings_file.save_last_good(self._home, self._last_good or Settings())
        except OSError as error:
            log.error("Cannot keep a copy of the settings: %s", error)


class _Seen(NamedTuple):
    """With neither `settings` nor `guessed`, the file is empty or missing."""

    written_us: int
    settings: Settings | None = None
    problem: Message | None = None
    guessed: Settings | None = None  # What a file with a mistake seems to ask for.


class _FileWatch:
    """The watch is asked for each event, so it never waits long for another drive. Use it on one thread at a time."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stamp: object = "unread"
        self._looking: Future[_Seen | None] | None = None
        self._looked_s = float("-inf")

    def look(self) -> _Seen | None:
        """None unless the file has changed. A link may lead to a drive that stalls, and is followed on a thread."""
        if self._looking is None:
            if not self._home.settings.is_symlink():
                return self._read_if_changed()
            if time.monotonic() - self._looked_s < _BETWEEN_LOOKS_S:
                return None
            wait_s = _WAIT_AT_START_S if self._stamp == "unread" else _WAIT_S
            self._looking, self._looked_s = in_background(self._read_if_changed), time.monotonic()
            wait([self._looking], wait_s)
        if not self._looking.done():
            return None
        looked, self._looking = self._looking, None
        return looked.result()

    def _read_if_changed(self) -> _Seen | None:
        try:
            status = self._home.settings.stat()
            stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        except OSError:
            stamp = None
        if stamp == self._stamp:
            return None
        self._stamp = stamp
        written_us = max(stamp[:2]) // 1000 if stamp else 0  # A copy may keep an old modification time.
        try:
            return _Seen(written_us, settings_file.read_written(self._home))
        except settings_file.BlankSettings as error:
            return _Seen(written_us, problem=error.message)
        except UserError as error:
            return _Seen(written_us, problem=error.message, guessed=settings_file.guess_settings(self._home))
