"""`tray-monitor connect` and `disconnect`."""

import asyncio
import socket
from contextlib import suppress

import click

from tray_monitor.cli.output import tell
from tray_monitor.cli.worded import Command
from tray_monitor.core.messages import Message
from tray_monitor.core.sharing import Sharing
from tray_monitor.link import pairing
from tray_monitor.system.control import Client, NotRunning
from tray_monitor.system.credentials import token_file
from tray_monitor.system.home import Home
from tray_monitor.system.language import user_language
from tray_monitor.system.settings_file import settings_in_force


@click.command(cls=Command, help="help_connect")
@click.argument("url")
@click.argument("code")
@click.option("--allow-http", is_flag=True, help="help_allow_http")
def connect(url: str, code: str, allow_http: bool) -> None:
    home = Home.locate()
    settings = settings_in_force(home)
    # The server renames the device after its machine with the first batch.
    name = "PC" if settings.sharing is Sharing.NAMELESS else settings.machine_name or socket.gethostname()
    paired = asyncio.run(
        pairing.connect(home, url, code, name, settings.proxy, user_language(home), allow_http=allow_http)
    )
    kept = Message(f"token_kept_in_{paired.token_in}", file=token_file(home, pairing.TOKEN_NAME))
    tell((Message("machine_paired", url=paired.url), kept))
    try:
        Client(home).request("POST", "/api/v1/server/reload")
    except NotRunning:
        tell(Message("forwarding_begins_at_start"))


@click.command(cls=Command, help="help_disconnect")
def disconnect() -> None:
    home = Home.locate()
    with suppress(NotRunning):
        click.echo(Client(home).request("POST", "/api/v1/server/disconnect")["message"])
        return
    tell(asyncio.run(pairing.disconnect(home, settings_in_force(home).proxy, user_language(home))))
