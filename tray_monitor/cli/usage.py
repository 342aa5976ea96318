"""`tray-monitor usage`."""

import gc
import time
from typing import get_args

import click
from msgspec.structs import replace

from tray_monitor.cli.output import print_json, say, tell
from tray_monitor.cli.usage_text import print_usage
from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.records import Conversation, State
from tray_monitor.core.sync import LIVE
from tray_monitor.core.usage_query import MAX_DAYS, Grouping, UsageQuery, read_date
from tray_monitor.store.database import Database
from tray_monitor.store.imported import unreadable_count
from tray_monitor.system.control import Client
from tray_monitor.system.home import Home
from tray_monitor.system.settings_file import settings_in_force
from tray_monitor.web.document_parts import as_stored
from tray_monitor.web.spreadsheet import usage_csv
from tray_monitor.web.usage_document import usage_document


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--by", type=click.Choice(get_args(Grouping)), default="day", show_default=True, help="One row for each.")
@click.option("--since", metavar="DATE", help="The first day to count, such as 2026-12-01.")
@click.option("--until", metavar="DATE", help="The last day to count.")
@click.option("--days", type=click.IntRange(1, MAX_DAYS), metavar="N", help="Only the last N days, with today.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the N most expensive conversations.")
def usage(
    as_json: bool, as_csv: bool, by: Grouping, since: str | None, until: str | None, days: int | None, limit: int | None
) -> None:
    """Sum the tokens, with an estimate of their cost at list prices. With no dates, of all time."""
    if as_json and as_csv:
        raise click.UsageError(say(Message("json_or_csv")))
    try:
        query = UsageQuery(by, read_date("--since", since), read_date("--until", until), days, limit=limit)
    except UserError as error:
        raise click.UsageError(say(error)) from error
    # The process ends in a moment. Looking for garbage, now and at its exit, would take a tenth of its time.
    gc.disable()
    gc.freeze()
    home = Home.locate()
    is_running = Client(home).is_running()
    view = as_stored if is_running else _unwatched
    with Database.reading(home) as database:
        document = usage_document(database, query, time.time_ns() // 1000, view, only_table=not as_json)
        if unreadable := unreadable_count(database):
            tell(Message("usage_may_be_low", count=unreadable), err=True)
    if as_json:
        print_json(document)
    elif as_csv:
        click.echo(usage_csv(document), nl=False)
    else:
        print_usage(document, is_running=is_running, hide_text=settings_in_force(home).hide_text)


def _unwatched(conversation: Conversation) -> Conversation:
    """With no app running, a wait is known to have lasted only until the conversation was last heard from."""
    if conversation.state not in LIVE:
        return conversation
    return replace(conversation, state=State.UNKNOWN, since_us=conversation.updated_us)
