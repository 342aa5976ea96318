"""The public JSON document of usage and cost."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from heapq import nlargest

from tray_monitor.core.frontend import Snapshot
from tray_monitor.core.records import SECOND_US, Conversation, ImportProgress
from tray_monitor.core.sync import LIVE
from tray_monitor.core.usage import NOTHING, Figures, added, expense
from tray_monitor.core.usage_query import Grouping, UsageQuery, bucket_start
from tray_monitor.store import usage
from tray_monitor.store.database import Database
from tray_monitor.store.limits import newest_limits
from tray_monitor.store.usage import Cell, Days
from tray_monitor.store.waits import waits_by_day
from tray_monitor.web.calendars import Calendar, calendars
from tray_monitor.web.costing import Costing, conversation_by_model
from tray_monitor.web.document_parts import Document, View, as_stored, import_document, limit_document

_Groups = Mapping[str | None, Sequence[Figures]]


def usage_document(
    database: Database, query: UsageQuery, now_us: int, view: View = as_stored, server: Snapshot | None = None
) -> Document:
    """`server` is the present state of the server whose database this is."""
    with usage.one_moment(database):
        today, machines = calendars(database, now_us, server.machines if server else None)
        costing, by = Costing(database, _days(query, machines)), query.by
        cells = costing.cells(by if by in ("agent", "model", "project") else "day", query.bucket)
        waits = _waits(database, query, machines, now_us, view)
        by_name, by_bucket = _grouped(cells, query)
        if by == "conversation":
            by_key = costing.cells(by, query.bucket)
            rows, row_count = _conversation_rows(database, by_key, query.limit), len(by_key)
        else:
            rows, row_count = _rows(by_name, by), len(by_name)
        first_day, limits = usage.first_day(database), newest_limits(database)
        importing = server.importing if server else database.meta_record("import_progress", ImportProgress)
    waits_by_bucket: Counter[str] = Counter()
    for day, waited_us in waits.items():
        waits_by_bucket[bucket_start(day, query.bucket)] += waited_us
    totals = {
        start: added([part for parts in groups.values() for part in parts]) for start, groups in by_bucket.items()
    }
    # A machine that is behind or ahead of today widens the range only if it has something to show there.
    shown, first = costing.days_in_use | waits.keys(), query.first_day(today)
    return {
        "by": by,
        "step": query.bucket,
        "from": first and min([str(first), *shown]),
        "to": str(query.until) if query.until else max([str(max(today, first or today)), *shown]),
        "today": str(today),
        "first_day": first_day,
        "rows": rows,
        "row_count": row_count,
        "total": _figures(added(list(totals.values())), {}),
        "days": [
            {
                "day": start,
                "rows": _rows(by_bucket.get(start, {}), by),
                "total": _figures(totals.get(start, NOTHING), {}),
                "waited_s": waits_by_bucket[start] // SECOND_US,
            }
            for start in sorted(by_bucket.keys() | waits_by_bucket.keys())
        ],
        "waited_s": waits.total() // SECOND_US,
        "unpriced_models": costing.unpriced_models,
        "import": import_document(importing),
        "limits": [limit_document(limit, now_us) for limit in limits if limit.is_current(now_us)],
    }


def conversation_usage(database: Database, key: str) -> Document:
    with usage.one_moment(database):
        by_model, unpriced_models = conversation_by_model(database, key)
    total = added([part for parts in by_model.values() for part in parts])
    return {"rows": _rows(by_model, "model"), "total": _figures(total, {}), "unpriced_models": unpriced_models}


def _days(query: UsageQuery, machines: Sequence[Calendar]) -> Days:
    """The last so many days are each machine's own. They have no end: a PC flown west has usage after its today."""
    firsts = {each.machine_id or "": str(query.first_day(each.today) or "") for each in machines}
    earliest = min(firsts.values())
    return Days(earliest, str(query.until or date.max), {id: day for id, day in firsts.items() if day > earliest})


def _waits(
    database: Database, query: UsageQuery, machines: Sequence[Calendar], now_us: int, view: View
) -> Counter[str]:
    def known_until_us(conversation: Conversation) -> int:
        """Now, or when an offline machine was last heard from, on the conversation's own clock."""
        shown = view(conversation)
        until_us = now_us if shown.state in LIVE else shown.since_us
        return until_us - (shown.started_us - conversation.started_us)

    waits: Counter[str] = Counter()
    for machine_id, zone, today in machines:
        waits.update(waits_by_day(database, zone, machine_id, (query.first_day(today), query.until), known_until_us))
    return waits


def _grouped(cells: Mapping[Cell, Figures], query: UsageQuery) -> tuple[_Groups, Mapping[str, _Groups]]:
    """By each row's name, and the same within each bucket of days."""

    @cache
    def place_of(day: str) -> tuple[str, str | None]:
        period = {"day": day, "week": bucket_start(day, "week"), "month": day[:7]}.get(query.by)
        return bucket_start(day, query.bucket), period

    by_name: defaultdict[str | None, list[Figures]] = defaultdict(list)
    by_bucket: defaultdict[str, defaultdict[str | None, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    for (day, name), figures in cells.items():
        start, period = place_of(day)
        by_name[period or name].append(figures)
        by_bucket[start][period or name].append(figures)
    return by_name, by_bucket


def _rows(groups: _Groups, by: Grouping) -> list[Document]:
    names: list[str | None] = [*sorted(name for name in groups if name is not None), *[None] * (None in groups)]
    return [_figures(added(groups[name]), {by: name}) for name in names]


def _conversation_rows(database: Database, cells: Mapping[Cell, Figures], limit: int | None) -> list[Document]:
    ranked = nlargest(limit or len(cells), cells.items(), key=lambda cell: (expense(cell[1]), cell[0]))
    shown = {key or "": figures for (_, key), figures in ranked}
    return [_figures(shown[named["conversation"]], named) for named in usage.names_of(database, list(shown))]


def _figures(figures: Figures, row: Document) -> Document:
    """Returns the row, with the figures added."""
    responses, input, cache_write, cache_read, output, picodollars, unpriced, at_least = figures
    cost_usd = None if picodollars is None else (picodollars + 500_000) // 1_000_000 / 1_000_000
    prompt = (input or 0) + (cache_write or 0) + (cache_read or 0)
    row["input"], row["cache_write"], row["cache_read"], row["output"] = input, cache_write, cache_read, output
    row["responses"], row["cost_usd"], row["priced_cost_usd"] = responses, None if unpriced else cost_usd, cost_usd
    row["lower_bound"] = bool(unpriced or at_least)
    row["cache_share"] = cache_read * 1_000_000 // prompt / 1_000_000 if cache_read is not None and prompt else None
    return row
