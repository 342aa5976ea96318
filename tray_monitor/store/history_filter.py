"""Picks state changes, alerts and answers out of the whole history. SQL does the work, so a few rows come quickly."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from tray_monitor.core.answers import Answered
from tray_monitor.core.messages import UserError
from tray_monitor.core.records import DAY_US, State
from tray_monitor.core.zones import Zone, utc_midnight_us
from tray_monitor.store import search
from tray_monitor.store.database import Database
from tray_monitor.store.history import StoredAlert, decode_trace
from tray_monitor.store.prompts import folded
from tray_monitor.store.search import Condition, all_of
from tray_monitor.store.shapes import decode

_ALL = 2**62
# Up to this many conversations, reading each one's rows is quicker than going back in time until enough are found.
_FEW_CONVERSATIONS = 300
_FIRST_DAY, _LAST_DAY = date(1970, 1, 1), date(9000, 1, 1)  # Leaves room to add a zone's offset.
_OWNER = "SELECT {} FROM conversations WHERE key = conversation"


class HistoryQuery(Struct, frozen=True):
    """Both dates are included. `limit` keeps the newest of each kind of entry. Raises UserError."""

    limit: int | None = None
    agent: str = ""
    project: str = ""
    state: State | None = None
    since: date | None = None
    until: date | None = None
    text: str = ""  # As for a search: words of a conversation, or its id.

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise UserError("since_after_until", since=self.since, until=self.until)


class Subject(NamedTuple):
    """Whose an entry is. A plan limit's alert has only an agent."""

    agent: str
    id: str | None = None
    project: str | None = None
    title: str | None = None
    key: str | None = None


class HistoryFilter:
    """Each method lists its entries oldest first. `zones` has each machine's id, or None for all, and its zone."""

    def __init__(self, database: Database, query: HistoryQuery, zones: Sequence[tuple[str | None, Zone]]) -> None:
        self._database = database
        self._query = query
        self._subject = cache(self._read_subject)
        self._shared = [*self._of_conversations(), *self._on_days(zones)]

    def changes(self) -> list[tuple[Subject, str, int]]:
        conditions = [(f"NOT ({_OWNER.format('hidden')})", ()), *self._of_agent(), *self._in_state("state")]
        rows = self._newest("changes", "conversation, state, at_us", conditions)
        return [(self._subject(key), state, at_us) for key, state, at_us in rows]

    def alerts(self) -> list[tuple[Subject, StoredAlert]]:
        """An alert counts as the state that it told of."""
        conditions = self._in_state("kind")
        if self._query.agent:  # Its own column, since a plan limit's alert has no conversation.
            conditions.append(("agent = ?", (self._query.agent,)))
        rows = self._newest("alerts", "id, conversation, agent, kind, at_us, channels", conditions)
        found = []
        for _, key, agent, kind, at_us, trace in sorted(rows):
            subject = self._subject(key)._replace(agent=agent)
            found.append((subject, StoredAlert(agent, kind, at_us, decode_trace(trace))))
        return found

    def answers(self) -> list[tuple[Subject, Answered]]:
        """An answer counts as `needs_you`."""
        conditions = [(f"EXISTS ({_OWNER.format(1)})", ()), *self._of_agent(), *self._in_state("'needs_you'")]
        rows = self._newest("answers", "conversation, record", conditions)
        return [(self._subject(key), decode(record, Answered)) for key, record in rows]

    def _newest(self, table: str, columns: str, conditions: list[Condition]) -> list[Any]:
        wanted, values = all_of(self._shared + conditions)
        query = f"SELECT {columns} FROM {table} WHERE {wanted} ORDER BY at_us DESC, rowid DESC LIMIT ?"
        return self._database.execute(query, (*values, min(self._query.limit or _ALL, _ALL))).fetchall()[::-1]

    def _of_agent(self) -> list[Condition]:
        return [self._where([("agent = ?", (self._query.agent,))])] if self._query.agent else []

    def _in_state(self, column: str) -> list[Condition]:
        return [(f"{column} = ?", (self._query.state.value,))] if self._query.state else []

    def _of_conversations(self) -> list[Condition]:
        conditions = search.matching(self._query.text)
        if self._query.project:
            conditions.insert(0, _among("project", projects_named(self._database, self._query.project)))
        return [self._where(conditions)] if conditions else []

    def _where(self, conditions: list[Condition]) -> Condition:
        """Turn conditions on conversations into one on their entries."""
        wanted, values = all_of(conditions)
        keys = [key for (key,) in self._database.execute(f"SELECT key FROM conversations WHERE {wanted}", values)]
        # The plus sign keeps SQLite from using that column's index.
        return _among("conversation" if len(keys) <= _FEW_CONVERSATIONS else "+conversation", keys)

    def _on_days(self, zones: Sequence[tuple[str | None, Zone]]) -> list[Condition]:
        if not zones:
            return []
        spans = [
            (machine_id or "", *_span_us(zone, self._query.since, self._query.until)) for machine_id, zone in zones
        ]
        widest = (min(span[1] for span in spans), max(span[2] for span in spans))
        # A plan limit's alert has no conversation, and so counts in any machine's days.
        own = " OR ".join(["(coalesce(instr(conversation, ?), 1) = 1 AND at_us >= ? AND at_us < ?)"] * len(spans))
        return [("at_us >= ? AND at_us < ?", widest), (own, tuple(value for span in spans for value in span))]

    def _read_subject(self, key: str | None) -> Subject:
        query = f"""SELECT agent, {search.AGENTS_ID}, project, json_extract(CAST(record AS TEXT), '$.title'), key
                    FROM conversations WHERE key = ?"""
        return Subject(*self._database.execute(query, (key,)).fetchone() or [""])


def projects_named(database: Database, name: str) -> list[str]:
    """List the projects of this name, in any case. `frontend` also names `client-a/frontend`."""
    names = database.execute("SELECT DISTINCT project FROM conversations WHERE project IS NOT NULL")
    return [each for (each,) in names if folded(f"/{each}").endswith(folded(f"/{name}"))]


def _among(column: str, values: list[str]) -> Condition:
    return f"{column} IN (SELECT value FROM json_each(?))", (msgspec.json.encode(values).decode(),)


def _span_us(zone: Zone, since: date | None, until: date | None) -> tuple[int, int]:
    """Return when the first date begins in that zone, and when the last is over."""
    first, last = (min(max(each, _FIRST_DAY), _LAST_DAY) for each in (since or date.min, until or date.max))
    from_us, until_us = utc_midnight_us(first) - DAY_US, utc_midnight_us(last) - DAY_US
    while zone.day_of(from_us) < first:
        from_us = zone.same_day_until_us(from_us)
    while zone.day_of(until_us) <= last:
        until_us = zone.same_day_until_us(until_us)
    return from_us, until_us
