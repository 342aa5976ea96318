"""Remembers what the import found in one folder, and when the next look is due. Nothing here outlives a restart."""

import time
from concurrent.futures import Future

from tray_monitor.tracking.importing.one_pass import Leftovers
from tray_monitor.tracking.importing.sources import Source
from tray_monitor.tracking.importing.survey import Survey

# A look costs about 40 µs for each file, so a larger folder is looked at less often.
_WAIT_S_PER_FILE = 0.3
SOONEST_S = 30.0
_LATEST_S = 1800.0
# Each look costs a wsl.exe, and must not keep the distribution from stopping, as it does 15 s after its last use.
_SOONEST_IN_WSL_S = 120.0
_RETRY_S = 3.0
_WARN_AFTER_S = 60.0


class Folder:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.due_s = 0.0
        self.settled: int | None = None  # The digest of the last survey, if that left nothing to do.
        self.surveying: Future[Survey] | None = None
        self.leftovers = Leftovers()  # By the last pass.
        self.has_hung: set[str] = set()  # These files come last, or one of them could hold up all the older ones.
        self._unfinished_since_s: float | None = None
        self._failures = 0  # Passes in a row that have met an unreadable file.

    @property
    def is_unfinished(self) -> bool:
        """Whether the last look was cut short, because the drive did not answer or the store failed."""
        return self._unfinished_since_s is not None

    @property
    def is_busy(self) -> bool:
        """Whether a thread of an earlier look still waits for the folder's drive."""
        return self.surveying is not None or (self.leftovers.hanging is not None and not self.leftovers.hanging.done())

    def unreadable(self) -> list[str]:
        """Return the paths to warn of. One failure is not enough: a virus scanner may hold a file for a moment."""
        since_s = self._unfinished_since_s
        if since_s is not None and time.monotonic() - since_s >= _WARN_AFTER_S:
            return [str(self.source.folder)]
        return self.leftovers.unreadable if self._failures > 1 else []

    def note_stopped(self) -> None:
        self.leftovers, self._unfinished_since_s = Leftovers(is_stopped=True), None
        self._due_in(_SOONEST_IN_WSL_S)

    def note_unfinished(self, *, may_pass_soon: bool = True) -> None:
        self._unfinished_since_s = self._unfinished_since_s or time.monotonic()
        if not may_pass_soon:  # The user is told at once.
            self._unfinished_since_s -= _WARN_AFTER_S
        self._due_in(_RETRY_S if may_pass_soon else _LATEST_S)

    def note_pass(self, found: Survey, leftovers: Leftovers) -> None:
        leftovers.unreadable += found.refused
        self.leftovers, self._failures = leftovers, self._failures + 1 if leftovers.unreadable else 0
        self.settled = found.digest if leftovers == Leftovers() else None
        if leftovers.hung:
            self.has_hung.add(leftovers.hung)
            self.note_unfinished()
        else:
            self._unfinished_since_s = None
        if self._failures == 1:
            self._due_in(_RETRY_S)
        elif found.digest is None:
            self._due_in(_LATEST_S)
        else:
            self._due_in(max(_SOONEST_IN_WSL_S if self.source.wsl else SOONEST_S, found.count * _WAIT_S_PER_FILE))

    def _due_in(self, seconds: float) -> None:
        self.due_s = time.monotonic() + min(seconds, _LATEST_S)
