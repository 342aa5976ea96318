"""`tray-monitor quit`."""

import time

import click

from tray_monitor.cli.output import tell
from tray_monitor.core.messages import Message, UserError
from tray_monitor.hook.endpoint import CollectorLock
from tray_monitor.system.control import Client, NotRunning
from tray_monitor.system.home import Home

_TIMEOUT_S = 20


@click.command()
def quit() -> None:
    """Stop the running app, and wait until it has stopped."""
    home = Home.locate()
    deadline, asked = time.monotonic() + _TIMEOUT_S, False
    while home.lock.exists():
        if lock := CollectorLock.acquire(home, patience_s=0.1):
            lock.release()
            break
        if time.monotonic() > deadline:
            raise UserError("app_did_not_stop", seconds=_TIMEOUT_S)
        try:
            if not asked:
                Client(home).request("POST", "/api/v1/quit")
                asked = True
        except NotRunning:
            continue  # It is still starting, or already stopping.
    tell(Message("app_has_stopped" if asked else "app_was_not_running"))
