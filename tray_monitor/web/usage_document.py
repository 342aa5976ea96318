"""The public JSON document of usage and cost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cache, partial
from typing import NamedTuple

from tray_monitor.core.frontend import Snapshot
from tray_monitor.core.records import SECOND_US, Conversation, ImportProgress
from tray_monitor.core.sync import LIVE, MachineStatus
from tray_monitor.core.usage import Figures, added
from tray_monitor.core.usage_query import Grouping, Step, UsageQuery, bucket_start
from tray_monitor.core.zones import Zone, likely_zone
from tray_monitor.store import received, usage
from tray_monitor.store.database import Database
from tray_monitor.store.limits import newest_limits
from tray_monitor.store.priced_sums import Cell
from tray_monitor.store.shapes import StoredMachine
from tray_monitor.store.usage import Days
from tray_monitor.store.waits import waits_by_day
from tray_monitor.system.local_time import local_zone
from tray_monitor.web.costing import Costing, conversation_by_model
from tray_monitor.web.document_parts import Document, View, as_stored, import_document, limit_document

_DAYS_TO_GUESS_FROM = 30
_Named = Sequence[tuple[str | None, Figures]]


class Calendar(NamedTuple):
    """Whose days a report counts in: a PC's own, and on a server each machine's. The server's zone plays no part."""

    machine_id: str | None  # None for every machine.
    zone: Zone
    today: date


def usage_document(
    database: Database,
    query: UsageQuery,
    now_us: int,
    view: View = as_stored,
    server: Snapshot | None = None,
    *,
    only_table: bool = False,
) -> Document:
    """`server` is the present state of the server whose database this is. `only_table` saves the days and waits."""
    by = query.by
    with usage.one_moment(database):
        today, machines = machine_calendars(database, now_us, server.machines if server else None)
        costing = Costing(database, _days(query, machines))
        cells = costing.by_day(by if by in ("agent", "model", "project") else "day", query.bucket)
        named = list(zip(_row_names(cells, by), cells.values(), strict=True))
        if by == "conversation":
            by_key, row_count = costing.by_conversation(query.limit)
            rows = [_figures(by_key[row["conversation"]], row) for row in usage.names_of(database, list(by_key))]
        else:
            row_count = len(rows := _rows(named, by))
        waits = {} if only_table else _waits(database, query, machines, partial(_known_until_us, now_us, view))
        first_day, limits = usage.first_day(database), newest_limits(database)
        importing = server.importing if server else database.meta_record("import_progress", ImportProgress)
    # A machine that is behind or ahead of today widens the range only if it has something to show there.
    shown, first = costing.days_in_use | waits.keys(), query.first_day(today)
    document = {
        "by": by,
        "step": query.bucket,
        "from": first and min([str(first), *shown]),
        "to": str(query.until) if query.until else max([str(max(today, first or today)), *shown]),
        "today": str(today),
        "first_day": first_day,
        "rows": rows,
        "row_count": row_count,
        "total": _figures(added(list(cells.values())), {}),
        "unpriced_models": costing.unpriced_models,
        "import": import_document(importing),
        "limits": [limit_document(limit, now_us) for limit in limits if limit.is_current(now_us)],
    }
    return document if only_table else document | _timeline(cells, named, waits, by, query.bucket)


def conversation_usage(database: Database, key: str) -> Document:
    with usage.one_moment(database):
        named, unpriced_models = conversation_by_model(database, key)
    return {"rows": _rows(named, "model"), "total": _total(named), "unpriced_models": unpriced_models}


def machine_calendars(
    database: Database, now_us: int, paired: Sequence[MachineStatus] | None
) -> tuple[date, list[Calendar]]:
    """The date to call today, and a calendar for each machine. `paired` is given by a running server.

    Where the machines' dates differ, today is the latest among those online, or that of the one last heard from.
    """
    machines = received.load_machines(database)
    if not machines:
        zone = local_zone(now_us) if paired is None else Zone()
        return zone.day_of(now_us), [Calendar(None, zone, zone.day_of(now_us))]
    own = {each.id: _calendar(database, each, now_us) for each in machines}
    last_heard = max(machines, key=lambda each: each.last_seen_us)
    online = (own[each.id].today for each in paired or () if each.online and each.id in own)
    today = max(online, default=own[last_heard.id].today)
    if len({(each.zone, each.today) for each in own.values()}) == 1:
        return today, [own[last_heard.id]._replace(machine_id=None)]
    return today, list(own.values())


def _calendar(database: Database, machine: StoredMachine, now_us: int) -> Calendar:
    """A PC of the first protocol does not name its zone."""
    zone = machine.zone or likely_zone(usage.latest_days(database, machine.id, _DAYS_TO_GUESS_FROM))
    return Calendar(machine.id, zone, zone.day_of(now_us - machine.behind_us))


def _days(query: UsageQuery, machines: Sequence[Calendar]) -> Days:
    """The last so many days are each machine's own. They have no end: a PC flown west has usage after its today."""
    firsts = {each.machine_id or "": str(query.first_day(each.today) or "") for each in machines}
    earliest = min(firsts.values())
    return Days(earliest, str(query.until or date.max), {id: day for id, day in firsts.items() if day > earliest})


def _known_until_us(now_us: int, view: View, conversation: Conversation) -> int:
    """Now, or when an offline machine was last heard from, on the conversation's own clock."""
    shown = view(conversation)
    until_us = now_us if shown.state in LIVE else shown.since_us
    return until_us - (shown.started_us - conversation.started_us)


def _waits(
    database: Database, query: UsageQuery, machines: Sequence[Calendar], known_until_us: Callable[[Conversation], int]
) -> dict[str, int]:
    waits: Counter[str] = Counter()
    for machine_id, zone, today in machines:
        waits.update(waits_by_day(database, zone, machine_id, (query.first_day(today), query.until), known_until_us))
    return waits


def _row_names(cells: Mapping[Cell, Figures], by: Grouping) -> list[str | None]:
    if by == "month":
        return [day[:7] for day, _ in cells]
    return [bucket_start(day, by) for day, _ in cells] if by in ("day", "week") else [name for _, name in cells]


def _timeline(
    cells: Mapping[Cell, Figures], named: _Named, waits: Mapping[str, int], by: Grouping, step: Step
) -> Document:
    start_of = cache(partial(bucket_start, step=step))
    buckets: defaultdict[str, list[tuple[str | None, Figures]]] = defaultdict(list)
    for (day, _), pair in zip(cells, named, strict=True):
        buckets[start_of(day)].append(pair)
    waited_us: Counter[str] = Counter()
    for day, day_us in waits.items():
        waited_us[start_of(day)] += day_us
    days = [
        {
            "day": start,
            "rows": _rows(buckets[start], by),
            "total": _total(buckets[start]),
            "waited_s": waited_us.get(start, 0) // SECOND_US,
        }
        for start in sorted(buckets.keys() | waited_us.keys())
    ]
    return {"days": days, "waited_s": waited_us.total() // SECOND_US}


def _rows(named: _Named, by: Grouping) -> list[Document]:
    """One for each name, in order, and last the one without."""
    groups: defaultdict[str | None, list[Figures]] = defaultdict(list)
    for name, figures in named:
        groups[name].append(figures)
    names: list[str | None] = [*sorted(name for name in groups if name is not None), *[None] * (None in groups)]
    return [_figures(added(groups[name]), {by: name}) for name in names]


def _total(named: _Named) -> Document:
    return _figures(added([figures for _, figures in named]), {})


def _figures(figures: Figures, row: Document) -> Document:
    """Returns the row, with the figures added."""
    responses, input, cache_write, cache_read, output, picodollars, unpriced, at_least = figures
    cost_usd = None if picodollars is None else (picodollars + 500_000) // 1_000_000 / 1_000_000
    prompt = (input or 0) + (cache_write or 0) + (cache_read or 0)
    row["input"], row["cache_write"], row["cache_read"], row["output"] = input, cache_write, cache_read, output
    row["responses"], row["cost_usd"], row["priced_cost_usd"] = responses, None if unpriced else cost_usd, cost_usd
    row["lower_bound"] = bool(unpriced or at_least)
    row["cache_share"] = cache_read / prompt if cache_read is not None and prompt else None
    return row
