"""Disconnects agents without losing what waits in the spool, and leaves no event there after the last agent."""

import logging
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from tray_monitor.connect.registration.connected import any_connected
from tray_monitor.core.messages import UserError
from tray_monitor.hook import spool
from tray_monitor.hook.deploy import deploy_hook, hook_kind, hook_path
from tray_monitor.hook.endpoint import CollectorLock, withdraw_endpoint
from tray_monitor.hook.envelope import is_from_newer_version
from tray_monitor.store.database import StoreError
from tray_monitor.system.home import Home
from tray_monitor.system.launch import NO_WINDOW

log = logging.getLogger(__name__)

# How long a running app may take no event at all before it is given up.
_PATIENCE_S = 10
_LOOK_EVERY_S = 0.25

_Result = TypeVar("_Result")


def disconnect(
    home: Home, remove_hooks: Callable[[], _Result], take_in: Callable[[Home], None] | None = None
) -> tuple[_Result, list[str]]:
    """Take the spool in, call `remove_hooks`, and if no agent is connected any more, close and erase the spool.

    Returns the result of `remove_hooks`, and a sentence for each thing that went wrong with the spool. Blocks, so
    never call it on the collector's thread. The app may be running or not.
    """
    # First, because a transcript is read only while its folder or distribution is known.
    taken = _take_in(home, take_in)
    result = remove_hooks()
    if not home.root.is_dir() or any_connected(home):
        return result, []
    problems = []
    try:
        spool.close(home)
        if hook_kind(home):
            deploy_hook(home)  # The hook of an earlier version would go on spooling.
    except OSError as error:
        problems.append(f"An agent that is still running may go on writing to {home.spool}: {error.strerror}.")
    spool.finish_drafts(home, older_than_s=0)
    if taken:
        _take_in(home, take_in)
    if left := len(spool.spooled(home)):
        problems.append(f"Events that could not be taken in from the spool, and are lost: {left}.")
    try:
        spool.erase(home)
    except OSError as error:
        problems.append(f"Some events stay in {home.spool}: {error.strerror}. Delete that folder.")
    return result, problems


def _take_in(home: Home, take_in: Callable[[Home], None] | None) -> bool:
    """Store all that can be read. False if the store or the running app failed."""
    try:
        waiting, deadline_s = set(spool.spooled(home)), None
        while any(map(_can_be_read, waiting)):
            if take_in and (lock := CollectorLock.acquire(home, _LOOK_EVERY_S)):
                try:
                    withdraw_endpoint(home)  # A crash may have left it, and hooks believe it while the lock is held.
                    take_in(home)
                finally:
                    lock.release()
                break
            if not take_in:
                time.sleep(_LOOK_EVERY_S)
            if deadline_s is None:
                _wake_the_app(home)
            before, waiting = waiting, waiting.intersection(spool.spooled(home))
            if deadline_s is None or waiting != before:
                deadline_s = time.monotonic() + _PATIENCE_S
            if time.monotonic() > deadline_s:
                return False
    except (OSError, UserError, StoreError) as error:
        log.warning("The spool could not be taken in: %s", error)
        return False
    return True


def _can_be_read(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return not is_from_newer_version(file.readline(100))
    except OSError:
        return False


def _wake_the_app(home: Home) -> None:
    """An idle app looks at the spool twice a minute, and after any event, even a test event."""
    with suppress(OSError, subprocess.TimeoutExpired):
        probe = b'{"tray_monitor_probe":"wake"}'
        subprocess.run(
            [hook_path(home)], input=probe, capture_output=True, timeout=_PATIENCE_S, creationflags=NO_WINDOW
        )
