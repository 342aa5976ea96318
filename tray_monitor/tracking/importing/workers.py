"""Reads transcripts in a short-lived process, so that parsing takes neither the app's interpreter nor its memory."""

import logging
import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec

from tray_monitor.system.background import in_background
from tray_monitor.system.launch import NO_WINDOW, console_words
from tray_monitor.tracking.importing import pipe
from tray_monitor.tracking.importing.read_job import Job, Result, read

log = logging.getLogger(__name__)

_NICENESS = 10

if sys.platform == "win32":
    _FLAGS = NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
else:
    _FLAGS = 0


class Worker:
    """Runs one `read` at a time, in its process or else on the calling thread. Any thread may call `close`."""

    def __init__(self, *, has_process: bool) -> None:
        self._wants_process = has_process
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def read(self, jobs: Sequence[Job], take: Callable[[Result], None]) -> None:
        """Give `take` each job's result as it comes, in order. This blocks for as long as a file's drive does."""
        left = deque(jobs)
        if self._wants_process and left:
            try:
                self._ask(left, take)
            except (OSError, ValueError, EOFError, msgspec.DecodeError) as error:
                self._end_process()
                self._wants_process = False
                if not self._is_closed:
                    log.warning("The import goes on without its worker process: %r", error)
        while left and not self._is_closed:
            take(read(left.popleft()))

    def close(self) -> None:
        self._is_closed = True
        self._end_process()

    def _ask(self, left: deque[Job], take: Callable[[Result], None]) -> None:
        process = self._process = self._process or start_process()
        if self._is_closed:  # While the process was being started.
            raise EOFError
        assert process.stdin
        assert process.stdout
        pipe.send(process.stdin, list(left))
        while left:
            take(pipe.receive(process.stdout, Result))
            left.popleft()

    def _end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            in_background(lambda: _reap(process), "import")  # On a stalled drive, even dying can take long.


def start_process() -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [*console_words(), "read-past"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=_FLAGS,
    )
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
    return process


def _reap(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        pass
