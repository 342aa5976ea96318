"""`tray-monitor usage`."""

import time
from typing import get_args

import click
from msgspec.structs import replace

from tray_monitor.cli.output import local_time, print_json, print_table
from tray_monitor.core.records import Conversation, State
from tray_monitor.core.sync import LIVE
from tray_monitor.core.usage import Grouping
from tray_monitor.store.database import Database
from tray_monitor.system.control import Client
from tray_monitor.system.home import Home
from tray_monitor.web.document_parts import Document, as_stored
from tray_monitor.web.spreadsheet import usage_csv
from tray_monitor.web.usage_document import usage_document

_COUNTS = ("input", "cache_write", "cache_read", "output")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--by", type=click.Choice(get_args(Grouping)), default="day", show_default=True, help="One row for each.")
def usage(as_json: bool, as_csv: bool, by: Grouping) -> None:
    """Sum the tokens, with an estimate of their cost at list prices."""
    if as_json and as_csv:
        raise click.UsageError("Choose --json or --csv, not both.")
    home = Home.locate()
    view = as_stored if Client(home).is_running() else _unwatched
    with Database.reading(home) as database:
        document = usage_document(database, by, time.time_ns() // 1000, view=view)
    if as_json:
        print_json(document)
    elif as_csv:
        click.echo(usage_csv(document), nl=False)
    else:
        _print_text(document)


def _unwatched(conversation: Conversation) -> Conversation:
    """With no app running, a wait is known to have lasted only until the conversation was last heard from."""
    if conversation.state not in LIVE:
        return conversation
    return replace(conversation, state=State.UNKNOWN, since_us=conversation.updated_us)


def _print_text(document: Document) -> None:
    by = document["by"]
    rows = [_row(row[by], row) for row in document["rows"]]
    if rows:
        header = (by.upper(), "INPUT", "CACHE WRITE", "CACHE READ", "OUTPUT", "EST. COST")
        print_table(header, [*rows, _row("total", document["total"])])
    else:
        click.echo("No usage yet.")
    for limit in document["limits"]:
        agent = f"{limit['agent']} ({limit['account']})" if limit.get("account") else limit["agent"]
        resets = f", resets {local_time(limit['resets_at'])}" if limit["resets_at"] else ""
        click.echo(f"{agent}: {limit['used_percent']:g}% of the {limit['window_minutes'] / 60:g} h limit{resets}")


def _row(name: str | None, row: Document) -> tuple[object, ...]:
    cost = "unknown" if row["priced_cost_usd"] is None else f"${row['priced_cost_usd']:,.2f}"
    if row["cost_usd"] is None and row["priced_cost_usd"] is not None:
        cost += " + unknown"
    return (name, *(None if row[each] is None else f"{row[each]:,}" for each in _COUNTS), cost)
