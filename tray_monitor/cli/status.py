"""`tray-monitor status`."""

from datetime import UTC, datetime

import click

from tray_monitor.cli.output import print_json, tell
from tray_monitor.cli.status_table import Listing, table_for_output
from tray_monitor.cli.terminal import print_lines
from tray_monitor.cli.worded import Command
from tray_monitor.core.messages import Message
from tray_monitor.system.control import Client
from tray_monitor.system.home import Home
from tray_monitor.system.settings_file import settings_in_force
from tray_monitor.web.document_parts import Document


@click.command(cls=Command, help="help_status")
@click.option("--json", "as_json", is_flag=True, help="help_json")
@click.option("--all", "include_ended", is_flag=True, help="help_all")
@click.option("--watch", "keep_watching", is_flag=True, help="help_watch")
def status(as_json: bool, include_ended: bool, keep_watching: bool) -> None:
    home = Home.locate()
    client, path = Client(home, english=as_json), "/api/v1/conversations" + "?all=1" * include_ended
    none_listed = Message("status_none" if include_ended else "status_none_open")
    if keep_watching:
        from tray_monitor.cli.watch import watch

        watch(client, path, none_listed, as_json=as_json)
    elif as_json:
        print_json(client.request("GET", path))
    elif conversations := client.request("GET", path)["conversations"]:
        print_conversations(client, conversations, hide_text=settings_in_force(home).hide_text)
    else:
        tell(none_listed)


def print_conversations(client: Client, conversations: list[Document], *, hide_text: bool = False) -> None:
    listing = Listing(conversations, client.request("GET", "/api/v1/me")["machine_id"], hide_text)
    print_lines(table_for_output(listing, datetime.now(UTC)))
