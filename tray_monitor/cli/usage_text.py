"""The usage document as a table and a few notes, for a person to read."""

from collections.abc import Iterator

from tray_monitor.cli.output import column_names, local_time, print_table, tell
from tray_monitor.core.excerpts import plain
from tray_monitor.core.limits import window_length
from tray_monitor.core.messages import Message
from tray_monitor.text.columns import clipped
from tray_monitor.web.document_parts import Document

_COUNTS = ("input", "cache_write", "cache_read", "output")
_FIGURES = (*_COUNTS, "cache_share", "cost")
_TITLE_COLUMNS, _PROJECT_COLUMNS = 40, 24


def print_usage(document: Document, *, is_running: bool, hide_text: bool) -> None:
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
