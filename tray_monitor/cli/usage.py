"""`tray-monitor usage`."""

import gc
import time
from collections.abc import Iterator
from typing import get_args

import click
from msgspec.structs import replace

from tray_monitor.cli.output import column_names, local_time, print_json, print_table, tell
from tray_monitor.cli.worded import Command
from tray_monitor.core.excerpts import plain
from tray_monitor.core.limits import window_length
from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.records import Conversation, State
from tray_monitor.core.sync import LIVE
from tray_monitor.core.usage_query import MAX_DAYS, Grouping, UsageQuery, read_date
from tray_monitor.store.database import Database
from tray_monitor.store.imported import unreadable_count
from tray_monitor.system.control import Client
from tray_monitor.system.home import Home
from tray_monitor.system.language import phrase, say
from tray_monitor.system.settings_file import settings_in_force
from tray_monitor.text.columns import clipped
from tray_monitor.web.document_parts import Document, as_stored
from tray_monitor.web.spreadsheet import usage_csv
from tray_monitor.web.usage_document import usage_document

_COUNTS = ("input", "cache_write", "cache_read", "output")
_FIGURES = (*_COUNTS, "cache_share", "cost")
_TITLE_COLUMNS, _PROJECT_COLUMNS = 40, 24


@click.command(cls=Command, help="help_usage")
@click.option("--json", "as_json", is_flag=True, help="help_json")
@click.option("--csv", "as_csv", is_flag=True, help="help_csv")
@click.option("--by", type=click.Choice(get_args(Grouping)), default="day", show_default=True, help="help_by")
@click.option("--since", metavar="DATE", help="help_since")
@click.option("--until", metavar="DATE", help="help_until")
@click.option("--days", type=click.IntRange(1, MAX_DAYS), metavar="N", help="help_days")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="help_limit")
def usage(
    as_json: bool, as_csv: bool, by: Grouping, since: str | None, until: str | None, days: int | None, limit: int | None
) -> None:
    if as_json and as_csv:
        raise click.UsageError(phrase("json_or_csv"))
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
        _print_usage(document, is_running=is_running, hide_text=settings_in_force(home).hide_text)


def _unwatched(conversation: Conversation) -> Conversation:
    """With no app running, a wait is known to have lasted only until the conversation was last heard from."""
    if conversation.state not in LIVE:
        return conversation
    return replace(conversation, state=State.UNKNOWN, since_us=conversation.updated_us)


def _print_usage(document: Document, *, is_running: bool, hide_text: bool) -> None:
    by, rows = document["by"], document["rows"]
    if rows:
        names = ("conversation", "project", "agent") if by == "conversation" else (by,)
        lines = [(*_names(row, by, number, hide_text), *_figures(row)) for number, row in enumerate(rows, 1)]
        count = document["row_count"]
        total = Message("usage_total" if len(rows) == count else "usage_total_of_all", count=count)
        lines.append((total, *[""] * (len(names) - 1), *_figures(document["total"])))
        print_table(column_names(*names, *_FIGURES), lines, numbers=len(_FIGURES))
    else:
        tell(Message("usage_none_on_those_days" if document["first_day"] else "usage_none", day=document["first_day"]))
    for note in (*_notes(document, is_running), *(_limit(each, hide_text) for each in document["limits"])):
        tell(note)


def _names(row: Document, by: str, number: int, hide_text: bool) -> tuple[object, ...]:
    if by == "project" and hide_text:
        return (row[by] and Message("numbered_project", number=number),)
    if by != "conversation":
        return (row[by],)
    if hide_text:
        return Message("numbered_conversation", number=number), None, row["agent"]
    title, project = plain(row["title"] or row["id"]), plain(row["project"])
    return title and clipped(title, _TITLE_COLUMNS), project and clipped(project, _PROJECT_COLUMNS), row["agent"]


def _figures(row: Document) -> tuple[object, ...]:
    counts = [None if row[each] is None else f"{row[each]:,}" for each in _COUNTS]
    share = None if row["cache_share"] is None else f"{row['cache_share']:.0%}"
    usd = row["priced_cost_usd"]
    return (*counts, share, Message("usage_cost_unknown") if usd is None else f"{'≥ ' * row['lower_bound']}${usd:,.2f}")


def _notes(document: Document, is_running: bool) -> Iterator[Message]:
    total = document["total"]
    if progress := document["import"]:
        percent = min(99, 100 * progress["done_bytes"] // max(progress["total_bytes"], 1))
        yield Message("usage_import_runs" if is_running else "usage_import_waits", percent=percent)
    if total["lower_bound"] and total["priced_cost_usd"] is not None:
        yield Message("usage_lower_bound")
    if models := document["unpriced_models"]:
        yield Message("usage_unpriced", models=", ".join(plain(each) or "?" for each in models))
    elif total["responses"] and total["cost_usd"] is None:
        yield Message("usage_unreported")


def _limit(limit: Document, hide_text: bool) -> Message:
    agent = f"{limit['agent']} ({limit['account']})" if limit["account"] and not hide_text else limit["agent"]
    unit, count = window_length(limit["window_minutes"])
    line = Message(f"alert_limit_{unit}", agent=plain(agent), percent=f"{limit['used_percent']:g}", length=count)
    for code, at in (("usage_limit_resets", limit["resets_at"]), ("usage_limit_reached", limit["reached_at"])):
        if at:
            line = Message(code, limit=line, time=local_time(at))
    return line
