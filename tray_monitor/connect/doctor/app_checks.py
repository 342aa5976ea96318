"""Our own parts: the collector, the database, the hook and the spool."""

import tempfile
from collections.abc import Iterator

from tray_monitor.connect.doctor.findings import Finding, Status
from tray_monitor.connect.doctor.running import Diagnostics
from tray_monitor.core.messages import UserError
from tray_monitor.hook.deploy import hook_kind, hook_path
from tray_monitor.store import damage
from tray_monitor.store.database import Database, cannot_write
from tray_monitor.store.hook_events import last_hook_events
from tray_monitor.system.home import Home
from tray_monitor.text import say

_SUBJECT = "Tray Monitor"


def check_collector(home: Home, diagnostics: Diagnostics | None) -> Iterator[Finding]:
    yield from _check_running(home, diagnostics)
    yield from _check_folder(home)
    yield from _check_database(home)


def _check_running(home: Home, diagnostics: Diagnostics | None) -> Iterator[Finding]:
    if diagnostics is None:
        fix = "Start it with `tray-monitor`. If it hangs, end its process first."
        yield Finding(Status.FAILURE, _SUBJECT, "collector", "It is not running, or does not answer.", fix)
        return
    yield Finding(Status.OK, _SUBJECT, "collector", f"Running, with its data in {home.root}.")
    if diagnostics.lost:
        message = f"Events lost because the spool was full or unwritable: {diagnostics.lost}."
        yield Finding(Status.WARNING, _SUBJECT, "lost", message, "Keep Tray Monitor running while agents work.")
    if diagnostics.unusable:
        causes = "; ".join(f"{cause} ({count})" for cause, count in diagnostics.unusable.items())
        fix = f"If a status was wrong, report it with the log in {home.logs}."
        yield Finding(Status.WARNING, _SUBJECT, "unusable", f"Some input could not be used: {causes}.", fix)


def _check_folder(home: Home) -> Iterator[Finding]:
    try:
        for folder in filter(lambda each: each.exists(), (home.root, home.spool)):
            with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
                file.write(bytes(4096))
    except OSError as error:
        fix = "Make room, or allow writing. A running Tray Monitor then catches up by itself."
        yield Finding(Status.FAILURE, _SUBJECT, "folder", say(cannot_write(home, error)), fix)


def _check_database(home: Home) -> Iterator[Finding]:
    """The only place that reads all of it. One that cannot be read at all is reported with the agents' last events."""
    if aside := damage.kept_aside(home):
        message = f"A damaged database was set aside, and some history may be missing: {', '.join(map(str, aside))}."
        yield Finding(Status.WARNING, _SUBJECT, "set_aside", message, "Delete it once you no longer want it.")
    try:
        last_hook_events(home)
    except UserError:
        return
    try:
        with Database.reading(home) as database:
            database.check_pages()
    except UserError as error:
        yield unreadable_database(say(error))


def unreadable_database(cause: str) -> Finding:
    fix = "Restart Tray Monitor, which upgrades an old database and sets a damaged one aside."
    return Finding(Status.FAILURE, _SUBJECT, "database", cause, fix)


def check_hook(home: Home, any_connected: bool) -> Iterator[Finding]:
    path, kind = hook_path(home), hook_kind(home)
    if kind is not None:
        yield Finding(
            Status.OK, _SUBJECT, "hook", f"The {'C' if kind == 'native' else 'Python'} hook is in use: {path}."
        )
    elif any_connected:
        message = f"The hook is missing from {path}. An antivirus program may have removed it."
        fix = f"Allow {home.bin} in your antivirus, then run `tray-monitor doctor --repair`."
        yield Finding(Status.FAILURE, _SUBJECT, "hook", message, fix, repairable=True)
    if not any_connected:
        fix = "Follow what is said for each agent, or run `tray-monitor hooks install`."
        yield Finding(Status.FAILURE, _SUBJECT, "agents", "No agent is connected.", fix)


def check_spool(waiting: int, collector_runs: bool) -> Finding:
    if not waiting:
        return Finding(Status.OK, _SUBJECT, "spool", "The spool is empty.")
    fix = "If they are still there in a minute, restart Tray Monitor." if collector_runs else "Start Tray Monitor."
    return Finding(Status.WARNING, _SUBJECT, "spool", f"Events waiting in the spool: {waiting}.", fix)
