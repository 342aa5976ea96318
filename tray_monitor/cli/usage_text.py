"""The usage document as a table and a few notes, for a person to read."""

from collections.abc import Iterator

import click

from tray_monitor.cli.output import clipped, local_time, print_table
from tray_monitor.core.excerpts import plain
from tray_monitor.core.limits import window_name
from tray_monitor.web.document_parts import Document

_COUNTS = ("input", "cache_write", "cache_read", "output")
_FIGURES = ("INPUT", "CACHE WRITE", "CACHE READ", "OUTPUT", "CACHED", "EST. COST")
_TITLE_COLUMNS, _PROJECT_COLUMNS = 40, 24


def print_usage(document: Document, *, is_running: bool, hide_text: bool) -> None:
    by, rows = document["by"], document["rows"]
    if rows:
        names = ("CONVERSATION", "PROJECT", "AGENT") if by == "conversation" else (by.upper(),)
        lines = [(*_names(row, by, number, hide_text), *_figures(row)) for number, row in enumerate(rows, 1)]
        total = "total" if len(rows) == document["row_count"] else f"total of all {document['row_count']:,}"
        lines.append((total, *[""] * (len(names) - 1), *_figures(document["total"])))
        print_table((*names, *_FIGURES), lines, numbers=len(_FIGURES))
    else:
        click.echo(
            f"No usage on those days. The first was on {first}."
            if (first := document["first_day"])
            else "No usage yet."
        )
    for note in (*_notes(document, is_running), *(_limit(each, hide_text) for each in document["limits"])):
        click.echo(note)


def _names(row: Document, by: str, number: int, hide_text: bool) -> tuple[str | None, ...]:
    if by == "project" and hide_text:
        return (row[by] and f"Project #{number}",)
    if by != "conversation":
        return (row[by],)
    if hide_text:
        return f"Conversation #{number}", None, row["agent"]
    title, project = plain(row["title"] or row["id"]), plain(row["project"])
    return title and clipped(title, _TITLE_COLUMNS), project and clipped(project, _PROJECT_COLUMNS), row["agent"]


def _figures(row: Document) -> tuple[str | None, ...]:
    counts = [None if row[each] is None else f"{row[each]:,}" for each in _COUNTS]
    share = None if row["cache_share"] is None else f"{row['cache_share']:.0%}"
    usd = row["priced_cost_usd"]
    return (*counts, share, "unknown" if usd is None else f"{'≥ ' * row['lower_bound']}${usd:,.2f}")


def _notes(document: Document, is_running: bool) -> Iterator[str]:
    total = document["total"]
    if progress := document["import"]:
        percent = min(99, 100 * progress["done_bytes"] // max(progress["total_bytes"], 1))
        goes_on = "is still running" if is_running else "goes on when Tray Monitor next runs"
        yield f"The import of past usage {goes_on} ({percent}% read), so these figures will grow."
    if total["lower_bound"] and total["priced_cost_usd"] is not None:
        yield "≥ marks a lower bound: some responses have no price, or not all of their terms are known."
    if models := document["unpriced_models"]:
        yield f"No price for {', '.join(plain(each) or '?' for each in models)}."
        yield "Try `tray-monitor prices update`, or give a price of your own with `tray-monitor prices set`."
    elif total["responses"] and total["cost_usd"] is None:
        yield "Some responses have no price, because their agent did not report the model or the counts."


def _limit(limit: Document, hide_text: bool) -> str:
    agent = f"{limit['agent']} ({limit['account']})" if limit["account"] and not hide_text else limit["agent"]
    line = f"{plain(agent)}: {limit['used_percent']:g}% of the {window_name(limit['window_minutes'])} limit"
    line += f", resets {local_time(limit['resets_at'])}" if limit["resets_at"] else ""
    return line + (f"; at this pace it is reached {local_time(at)}" if (at := limit["reached_at"]) else "")
