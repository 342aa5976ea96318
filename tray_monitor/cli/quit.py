"""`tray-monitor quit`."""

import time

import click

from tray_monitor.core.messages import UserError
from tray_monitor.hook.endpoint import CollectorLock
from tray_monitor.system.control import Client, NotRunning
from tray_monitor.system.home import Home

_PATIENCE_S = 20


@click.command()
def quit() -> None:
    """Stop the running app, and wait until it has stopped."""
    home = Home.locate()
    deadline, asked = time.monotonic() + _PATIENCE_S, False
    while home.lock.exists():
        if lock := CollectorLock.acquire(home, patience_s=0.1):
            lock.release()
            break
        if time.monotonic() > deadline:
            raise UserError(f"Tray Monitor did not stop within {_PATIENCE_S} seconds.")
        try:
            if not asked:
                Client(home).request("POST", "/api/v1/quit")
                asked = True
        except NotRunning:
            continue  # It is still starting, or already stopping.
    click.echo("Tray Monitor has stopped." if asked else "Tray Monitor was not running.")
