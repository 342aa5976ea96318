"""The public JSON document of usage and cost."""

from datetime import date, timedelta

from msgspec.structs import asdict

from tray_monitor.core.records import SECOND_US, Conversation
from tray_monitor.core.sync import LIVE
from tray_monitor.core.usage import Grouping, PricedSlice, UsageTotal, sum_usage
from tray_monitor.store import usage
from tray_monitor.store.database import Database
from tray_monitor.store.limits import newest_limits
from tray_monitor.store.waits import waits_by_day
from tray_monitor.system.local_time import local_day, start_of_day_us
from tray_monitor.web.document_parts import Document, View, as_stored, limit_document
from tray_monitor.web.prices import Prices

_PRICES = Prices()


def usage_document(
    database: Database, by: Grouping, now_us: int, days: int | None = None, view: View = as_stored
) -> Document:
    def known_until_us(conversation: Conversation) -> int:
        """Now, or when an offline machine was last heard from, on the conversation's own clock."""
        shown = view(conversation)
        until_us = now_us if shown.state in LIVE else shown.since_us
        return until_us - (shown.started_us - conversation.started_us)

    today = date.fromisoformat(local_day(now_us))
    first = today - timedelta(days=days - 1) if days else None
    from_day = first.isoformat() if first else None
    priced = _PRICES.apply(database, usage.slices(database, by, from_day=from_day))
    waits = waits_by_day(database, start_of_day_us(first) if first else 0, known_until_us)
    by_day: dict[str, list[PricedSlice]] = {day: [] for day in waits}
    for pair in priced:
        by_day.setdefault(pair[0].day, []).append(pair)
    rows, total = sum_usage(priced)
    return {
        "by": by,
        "from": from_day,
        "to": today.isoformat(),
        "rows": _rows(rows, by),
        "total": _figures(total),
        "days": [
            {"day": day, "rows": _rows(sum_usage(by_day[day])[0], by), "waited_s": waits.get(day, 0) // SECOND_US}
            for day in sorted(by_day)
        ],
        "waited_s": sum(waits.values()) // SECOND_US,
        "limits": [limit_document(limit, now_us) for limit in newest_limits(database) if limit.is_current(now_us)],
    }


def conversation_usage(database: Database, key: str) -> Document:
    rows, total = sum_usage(_PRICES.apply(database, usage.slices(database, "model", key=key)))
    return {"rows": _rows(rows, "model"), "total": _figures(total)}


def _rows(totals: list[UsageTotal], by: Grouping) -> list[Document]:
    return [{by: total.name} | _figures(total) for total in totals]


def _figures(total: UsageTotal) -> Document:
    costs = {"cost_usd": total.cost_usd, "priced_cost_usd": total.priced_cost_usd}
    return asdict(total.usage) | {"responses": total.responses} | costs
