"""`tray-monitor open`."""

import click

from tray_monitor.cli.output import tell
from tray_monitor.core.messages import Message
from tray_monitor.desktop.browser import open_app_window
from tray_monitor.system.control import Client
from tray_monitor.system.home import Home


@click.command()
@click.option("--print", "only_print", is_flag=True, help="Print the one-time link instead.")
def open(only_print: bool) -> None:
    """Open the dashboard."""
    link = Client(Home.locate()).request("POST", "/api/v1/link")["link"]
    if only_print:
        click.echo(link)
    elif not open_app_window(link):
        tell(Message("open_found_no_browser", link=link))
