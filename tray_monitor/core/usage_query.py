"""What a usage report is asked for: its rows and its dates."""

import re
import unicodedata
from datetime import date, timedelta
from typing import Literal

from msgspec import Struct

from tray_monitor.core.messages import Message, UserError

Step = Literal["day", "week", "month"]
Grouping = Literal["day", "week", "month", "project", "model", "agent", "conversation"]
MAX_DAYS = 3660

# Year first, which no country reads in two ways. A Japanese keyboard's minus key gives a long-vowel mark.
_DASHES = "‐‑–−ー-"
_DATE = rf"(\d{{4}})(\d\d)(\d\d)|(\d{{4}}) ?[/.年년{_DASHES}] ?(\d\d?) ?[/.月월{_DASHES}] ?(\d\d?) ?[.日일]?"


class UsageQuery(Struct, frozen=True):
    """Both dates are included. With neither, and no `days`, it is of all time. Raises UserError."""

    by: Grouping = "day"
    since: date | None = None
    until: date | None = None
    days: int | None = None  # Today and those before it.
    step: Step | None = None
    limit: int | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise UserError("since_after_until", since=self.since, until=self.until)
        if self.days and (self.since or self.until):
            raise UserError("conflicting_parameters", reason=Message("days_with_dates"))
        if self.limit and self.by != "conversation":
            raise UserError("conflicting_parameters", reason=Message("limit_without_conversations"))

    @property
    def bucket(self) -> Step:
        """How much of the calendar each of the report's `days` covers."""
        return self.step or ("week" if self.by == "week" else "month" if self.by == "month" else "day")

    def first_day(self, today: date) -> date | None:
        return today - timedelta(days=self.days - 1) if self.days else self.since


def read_date(name: str, typed: str | None) -> date | None:
    """Takes 2026-12-01, 2026/12/1, 20261201 and 2026年12月1日, in full-width characters too. Raises UserError."""
    if typed is None:
        return None
    found = re.fullmatch(_DATE, unicodedata.normalize("NFKC", typed).strip())
    if found is None:
        raise UserError("bad_date", reason=Message("date_not_understood", name=name, typed=repr(typed[:40])))
    year, month, day = map(int, filter(None, found.groups()))
    try:
        return date(year, month, day)
    except ValueError:
        reason = Message("date_does_not_exist", name=name, date=f"{year:04}-{month:02}-{day:02}")
        raise UserError("bad_date", reason=reason) from None


def bucket_start(day: str, step: Step) -> str:
    """The first date of the day's week or month. A week begins on Monday."""
    if step == "week":
        parsed = date.fromisoformat(day)
        return (parsed - timedelta(days=parsed.weekday())).isoformat()
    return f"{day[:7]}-01" if step == "month" else day
