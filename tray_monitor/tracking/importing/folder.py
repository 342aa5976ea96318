"""What is remembered of one folder between looks, and when the next is due. None of it need survive a restart."""

import time
from concurrent.futures import Future

from tray_monitor.tracking.importing.one_pass import Undone
from tray_monitor.tracking.importing.sources import Source
from tray_monitor.tracking.importing.survey import Survey

# A look costs about 40 µs for each file, so a larger folder is looked at less often.
_WAIT_S_PER_FILE = 0.3
_SOONEST_S = 30.0
_LATEST_S = 1800.0
# Each look costs a wsl.exe, and must not keep the distribution from stopping, as it does 15 s after its last use.
_SOONEST_IN_WSL_S = 120.0
_RETRY_S = 3.0
_SILENCE_TOLD_AFTER_S = 60.0


class Folder:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.due_s = 0.0
        self.settled: int | None = None  # The digest of the last survey, if that left nothing to do.
        self.surveying: Future[Survey] | None = None
        self.undone = Undone()  # By the last pass.
        self.has_hung: set[str] = set()  # These files come last, or one of them could hold up all the older ones.
        self._unfinished_since_s: float | None = None
        self._failures = 0  # Passes in a row that have met an unreadable file.

    @property
    def is_unfinished(self) -> bool:
        """Its drive did not answer, or the store failed."""
        return self._unfinished_since_s is not None

    @property
    def is_busy(self) -> bool:
        """A thread still waits for its drive."""
        return self.surveying is not None or (self.undone.hanging is not None and not self.undone.hanging.done())

    def unreadable(self) -> list[str]:
        """Nothing after a single failure, since a virus scanner may hold a file for a moment."""
        since_s = self._unfinished_since_s
        if since_s is not None and time.monotonic() - since_s >= _SILENCE_TOLD_AFTER_S:
            return [str(self.source.folder)]
        return self.undone.unreadable if self._failures > 1 else []

    def note_stopped(self) -> None:
        self.undone, self._unfinished_since_s = Undone(is_stopped=True), None
        self._wait(_SOONEST_IN_WSL_S)

    def note_unfinished(self, *, may_pass_soon: bool = True) -> None:
        self._unfinished_since_s = self._unfinished_since_s or time.monotonic()
        if not may_pass_soon:  # The user is told at once.
            self._unfinished_since_s -= _SILENCE_TOLD_AFTER_S
        self._wait(_RETRY_S if may_pass_soon else _LATEST_S)

    def note_pass(self, found: Survey, undone: Undone) -> None:
        undone.unreadable += found.refused
        self.undone, self._failures = undone, self._failures + 1 if undone.unreadable else 0
        self.settled = found.digest if undone == Undone() else None
        if undone.hung:
            self.has_hung.add(undone.hung)
            self.note_unfinished()
        else:
            self._unfinished_since_s = None
        if self._failures == 1:
            self._wait(_RETRY_S)
        elif found.digest is None:
            self._wait(_LATEST_S)
        else:
            self._wait(max(_SOONEST_IN_WSL_S if self.source.wsl else _SOONEST_S, found.count * _WAIT_S_PER_FILE))

    def _wait(self, seconds: float) -> None:
        self.due_s = time.monotonic() + min(seconds, _LATEST_S)
