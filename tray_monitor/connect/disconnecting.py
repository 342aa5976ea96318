"""Disconnects agents without losing what waits in the spool, and leaves no event there after the last agent."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

from tray_monitor.connect.registration.connections import any_connected
from tray_monitor.core.messages import Message, UserError, os_cause
from tray_monitor.hook import spool
from tray_monitor.hook.deploy import deploy_hook, hook_kind
from tray_monitor.hook.envelope import is_from_newer_version
from tray_monitor.store.database import StoreError
from tray_monitor.system.home import Home

log = logging.getLogger(__name__)

_STALLED_S = 10  # How long a running app may take no event at all before it is given up.
_LOOK_EVERY_S = 0.25


def close_spool_if_unused(home: Home, take_in: Callable[[], object] | None) -> list[Message]:
    """Close and erase the spool if no agent is connected any more, and return what went wrong.

    `take_in` stores the events that came last. It is None if storing has just failed.
    """
    if not home.root.is_dir() or any_connected(home):
        return []
    problems = []
    try:
        spool.close(home)
        if hook_kind(home):
            deploy_hook(home)  # The hook of an earlier version would go on spooling.
    except OSError as error:
        problems.append(Message("spool_not_closed", folder=home.spool, cause=os_cause(error)))
    spool.finish_drafts(home, older_than_s=0)
    if take_in:
        take_in()
    if left := len(spool.spooled(home)):
        problems.append(Message("spooled_events_lost", count=left))
    try:
        spool.erase(home)
    except OSError as error:
        problems.append(Message("spool_not_erased", folder=home.spool, cause=os_cause(error)))
    return problems


def take_in(home: Home, store_here: Callable[[], bool], wake_app: Callable[[], None]) -> bool:
    """Have every readable event in the spool stored, and return False if the store or the running app failed."""
    try:
        waiting, deadline_s = set(spool.spooled(home)), None
        while any(map(_can_be_read, waiting)) and not store_here():
            if deadline_s is None:
                wake_app()
            time.sleep(_LOOK_EVERY_S)
            before, waiting = waiting, waiting.intersection(spool.spooled(home))
            if deadline_s is None or waiting != before:
                deadline_s = time.monotonic() + _STALLED_S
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
