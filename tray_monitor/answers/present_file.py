"""Reads what a write would replace, for the dashboard on this PC. The text is never stored, logged or sent."""

import os
import stat
import time
from concurrent.futures import Future
from pathlib import Path

from tray_monitor.agents.place import is_local
from tray_monitor.connect.wsl.distribution import recall
from tray_monitor.core.answers import Ask, PresentFile, Write, WriteOnPc
from tray_monitor.system.background import ends_within, in_background
from tray_monitor.system.home import Home

MAX_FILE_BYTES = 1024 * 1024
_MAX_LINKS = 16
_READ_S = 2
_NAME_SURROGATE = (
    0x20000000  # On Windows it marks a junction or a Linux link, but not a file that is kept in the cloud.
)
_UNREADABLE = PresentFile("unreadable")
# If it has become a pipe or a link since it was looked at, opening it must neither block nor follow.
_OPEN_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_BINARY", "O_NONBLOCK", "O_NOFOLLOW"))


class FileLook:
    """Keeps a write's request together with what its file last held. Only the app's thread may use it."""

    def __init__(self, ask: Ask, write: Write, home: Home, wsl: str | None) -> None:
        self.ask = ask
        self._named = ask.content.text_of(write.path) or ""
        self._home = home
        self._wsl = wsl
        self._reading: Future[PresentFile] | None = None
        self._give_up_s = 0.0

    async def renew(self) -> None:
        """Read the file again. A stalled drive makes it unreadable, holds only one thread, and is waited for once."""
        if self._reading is None or self._reading.done():
            self._reading, self._give_up_s = in_background(self._read), time.monotonic() + _READ_S
        reading = self._reading
        present = reading.result() if await ends_within(reading, self._give_up_s - time.monotonic()) else _UNREADABLE
        ask = WriteOnPc(self.ask.id, self.ask.key, self.ask.expires_us, self.ask.content, present)
        if ask != self.ask:  # Otherwise the same object stays, and with it the diff that was made of it.
            self.ask = ask

    def _read(self) -> PresentFile:
        try:
            path = self._locate()
            return _read_text(path) if path else _UNREADABLE
        except FileNotFoundError:
            return PresentFile("nothing")
        except (OSError, ValueError):
            return _UNREADABLE

    def _locate(self) -> Path | None:
        if self._wsl is None:
            return _without_links(Path(self._named), follow=True) if is_local(self._named) else None
        distribution = recall(self._home, self._wsl)
        if distribution is None or not os.path.isdir(distribution.share):  # The file would look new.
            return None
        path = distribution.file(self._named)
        # Windows cannot follow a Linux link.
        return _without_links(path, follow=False) if path and path.is_absolute() else None


def _without_links(path: Path, *, follow: bool) -> Path | None:
    """Follow links one at a time, because the system would follow one to a network path. Raises OSError."""
    for _ in range(_MAX_LINKS):
        link = next((each for each in (*reversed(path.parents), path) if _is_link(each)), None)
        if link is None:
            return path
        if not follow:
            return None
        target = str(link.readlink())
        is_drive = target.startswith("\\\\?\\") and target[5:6] == ":"  # How Windows spells a local target.
        path = link.parent / (target[4:] if is_drive else target) / path.relative_to(link)
        if not is_local(str(path)):
            return None
    return None


def _is_link(path: Path) -> bool:
    found = path.lstat()
    return stat.S_ISLNK(found.st_mode) or bool(getattr(found, "st_reparse_tag", 0) & _NAME_SURROGATE)


def _read_text(path: Path) -> PresentFile:
    if not stat.S_ISREG(path.lstat().st_mode):
        return _UNREADABLE
    with open(os.open(path, _OPEN_FLAGS), "rb") as file:
        found = os.fstat(file.fileno())
        if not stat.S_ISREG(found.st_mode):
            return _UNREADABLE
        if found.st_size > MAX_FILE_BYTES:
            return PresentFile("too_large")
        data = file.read(found.st_size)  # A file of the kernel has no size, and reading one can use it up.
    try:
        return PresentFile("not_text") if b"\0" in data else PresentFile("shown", data.decode())
    except UnicodeDecodeError:
        return PresentFile("not_text")
