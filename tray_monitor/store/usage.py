"""Token counts and plan limits."""

from collections.abc import Iterable, Sequence

import msgspec

from tray_monitor.core.records import Conversation, PlanLimit, Response, Usage
from tray_monitor.core.usage import Grouping, UsageSlice, size_band
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode
from tray_monitor.system.local_time import local_day

_SUMS = "sum(input), sum(cache_write), sum(cache_read), sum(output)"


def add_responses(database: Database, conversation: Conversation, responses: Iterable[Response]) -> None:
    """Each response counts once, with its latest figures, under the conversation that made it."""
    owner = (conversation.machine_id, conversation.agent, conversation.key)
    latest = {response.id: response for response in responses}
    rows = [
        (
            database.next_seq(),
            *owner,
            response.id,
            response.copied,
            response.at_us,
            local_day(response.at_us),
            response.model or conversation.model or "",
            size_band(response),
            *msgspec.structs.astuple(response.usage),
        )
        for response in latest.values()
    ]
    database.execute_many(
        """
        INSERT INTO responses (seq, machine_id, agent, conversation, id, copied, at_us, day, model, band,
                               input, cache_write, cache_read, output)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET seq = excluded.seq,
            (conversation, copied, at_us, day, model, band, input, cache_write, cache_read, output) =
            (excluded.conversation, excluded.copied, excluded.at_us, excluded.day, excluded.model, excluded.band,
             excluded.input, excluded.cache_write, excluded.cache_read, excluded.output)
        WHERE (copied AND NOT excluded.copied) OR (conversation = excluded.conversation AND at_us <= excluded.at_us)
        """,
        rows,
    )


def borrowers(database: Database, conversation: Conversation, responses: Sequence[Response]) -> set[str]:
    """The keys of forks that were read first, and hold some of this conversation's own responses."""
    ids = msgspec.json.encode([response.id for response in responses if not response.copied]).decode()
    rows = database.execute(
        """SELECT DISTINCT conversation FROM responses
           WHERE machine_id = ? AND agent = ? AND id IN (SELECT value FROM json_each(?)) AND copied""",
        (conversation.machine_id, conversation.agent, ids),
    )
    return {key for (key,) in rows} - {conversation.key}


def total_of(database: Database, key: str) -> Usage | None:
    usage = Usage(*database.execute(f"SELECT {_SUMS} FROM usage_days WHERE conversation = ?", (key,)).fetchone())
    return None if usage == Usage() else usage


def slices(
    database: Database, by: Grouping, *, from_day: str | None = None, key: str | None = None
) -> list[UsageSlice]:
    """As finely as prices and the grouping need. Each grouping is a column's name."""
    rows = database.execute(
        f"""SELECT day, nullif({by}, ''), nullif(model, ''), band, sum(responses), {_SUMS}
            FROM usage_days JOIN conversations INDEXED BY conversation_names ON key = conversation
            WHERE day >= :day {"AND conversation = :key" if key else ""} GROUP BY day, {by}, model, band""",
        {"day": from_day or "", "key": key},
    )
    return [
        UsageSlice(day, name, model, band, responses, Usage(input, cache_write, cache_read, output))
        for day, name, model, band, responses, input, cache_write, cache_read, output in rows
    ]


def models(database: Database) -> set[str]:
    return {model for (model,) in database.execute("SELECT DISTINCT model FROM usage_days WHERE model != ''")}


def load_limits(database: Database) -> list[tuple[PlanLimit, int]]:
    """Each with the percentage that it last alerted for."""
    rows = database.execute("SELECT record, alerted_percent FROM plan_limits")
    return [(decode(record, PlanLimit), percent) for record, percent in rows]


def newest_limits(database: Database) -> list[PlanLimit]:
    """One for each window: several machines may share a plan."""
    limits = sorted((limit for limit, _ in load_limits(database)), key=lambda limit: limit.at_us)
    return [limit for _, limit in sorted({each.window: each for each in limits}.items())]


def save_limit(database: Database, machine_id: str, limit: PlanLimit, alerted_percent: int) -> None:
    row = (machine_id, *limit.window, msgspec.json.encode(limit), alerted_percent)
    database.execute("INSERT OR REPLACE INTO plan_limits VALUES (?, ?, ?, ?, ?, ?, ?)", (database.next_seq(), *row))
