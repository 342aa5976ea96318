"""Notices edits of settings.toml. It is asked for each event, so it never waits long for another drive."""

import time
from concurrent.futures import Future, wait
from typing import NamedTuple

from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.settings import Settings
from tray_monitor.system import settings_file
from tray_monitor.system.background import in_background
from tray_monitor.system.home import Home

_BETWEEN_LOOKS_S = 0.1
_WAIT_S = 0.02
_WAIT_AT_START_S = 2


class Seen(NamedTuple):
    """With neither `settings` nor `guessed`, the file is empty or missing."""

    written_us: int
    settings: Settings | None = None
    problem: Message | None = None
    guessed: Settings | None = None  # What a file with a mistake seems to ask for.


class SettingsWatch:
    """For one thread at a time."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stamp: object = "unread"
        self._looking: Future[Seen | None] | None = None
        self._looked_s = float("-inf")

    def look(self) -> Seen | None:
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

    def _read_if_changed(self) -> Seen | None:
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
            return Seen(written_us, settings_file.read_written(self._home))
        except settings_file.BlankSettings as error:
            return Seen(written_us, problem=error.message)
        except UserError as error:
            return Seen(written_us, problem=error.message, guessed=settings_file.guess_settings(self._home))
