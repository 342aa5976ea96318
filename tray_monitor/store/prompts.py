"""The prompts that are kept, for each turn's heading and for search. They are forwarded with the timeline."""

import unicodedata
from collections.abc import Iterable, Sequence

from tray_monitor.core.timeline import Prompt
from tray_monitor.store.database import Database

# Whether a row of `conversations` has a prompt with this folded text in it.
HAS_TERM = "EXISTS (SELECT 1 FROM prompts WHERE conversation = key AND NOT by_timer AND instr(prompts.words, ?))"
_SELECT = "SELECT at_us, text, turn_us, queue_us, by_timer FROM prompts WHERE conversation = ?"
_LONGEST_QUEUE = 32


def folded(text: str) -> str:
    """Remove the differences of case, of full and half width, and of composed and decomposed Hangul."""
    return unicodedata.normalize("NFKC", text).casefold()


def of_user(database: Database, key: str, from_us: int = 0, until_us: int = 2**62) -> list[Prompt]:
    """Return what the user sent from that time to just before the other, oldest first."""
    query = f"{_SELECT} AND at_us >= ? AND at_us < ? AND NOT by_timer ORDER BY at_us"
    return [Prompt(*row[:3]) for row in database.execute(query, (key, from_us, until_us))]


def around(database: Database, key: str, from_us: int, until_us: int) -> list[Prompt]:
    """Return the prompts of that span, and the last ones before it, which may still have been queued."""
    earlier = database.execute(f"{_SELECT} AND at_us < ? ORDER BY at_us DESC LIMIT {_LONGEST_QUEUE}", (key, from_us))
    rows = earlier.fetchall()[::-1]
    rows += database.execute(f"{_SELECT} AND at_us BETWEEN ? AND ? ORDER BY at_us", (key, from_us, until_us))
    return [Prompt(at_us, text, turn_us, queue_us, bool(by_timer)) for at_us, text, turn_us, queue_us, by_timer in rows]


def best_match(database: Database, key: str, terms: Sequence[str]) -> str | None:
    """Return the latest of the prompts with the most of these folded terms, or None if none has any."""
    query = f"""SELECT text, {" + ".join(["(instr(words, ?) > 0)"] * len(terms))} AS hits FROM prompts
                WHERE conversation = ? AND NOT by_timer AND hits ORDER BY hits DESC, at_us DESC LIMIT 1"""
    row = database.execute(query, (*terms, key)).fetchone()
    return row[0] if row else None


def put(database: Database, key: str, prompts: Iterable[Prompt]) -> None:
    rows = [
        (key, each.at_us, each.turn_us, each.queue_us, each.by_timer, folded(each.text), each.text) for each in prompts
    ]
    database.execute_many("INSERT OR REPLACE INTO prompts VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def delete(database: Database, key: str, prompts: Iterable[Prompt]) -> None:
    rows = [(key, each.at_us) for each in prompts]
    database.execute_many("DELETE FROM prompts WHERE conversation = ? AND at_us = ?", rows)


def delete_before(database: Database, before_us: int) -> bool:
    """Delete every conversation's prompts from before then, and return whether there were any."""
    return database.execute("DELETE FROM prompts WHERE at_us < ?", (before_us,)).rowcount > 0


def delete_span(database: Database, key: str, from_us: int, until_us: int = 2**62) -> None:
    query = "DELETE FROM prompts WHERE conversation = ? AND at_us >= ? AND at_us < ?"
    database.execute(query, (key, from_us, until_us))
