"""Finds conversations by their text. By substring, since Japanese has no spaces between words."""

import unicodedata
from typing import Annotated

from msgspec import Meta, Struct

from tray_monitor.core.records import Conversation
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode

_MAX_TERMS = 16


class Query(Struct, frozen=True):
    q: Annotated[str, Meta(max_length=200)] = ""
    agent: str = ""
    project: str = ""
    machine: str = ""
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    after: Annotated[str, Meta(pattern=r"^([0-9]{1,18}-\w+)?$")] = ""


def searched_text(record: Conversation) -> tuple[str | None, ...]:
    return (record.title, record.project, record.branch, record.worktree, record.last_reply, record.model, record.id)


def words_of(record: Conversation) -> str:
    return _folded("\n".join(filter(None, searched_text(record))))


def _folded(text: str) -> str:
    """Remove the differences of case, of full and half width, and of composed and decomposed Hangul."""
    return unicodedata.normalize("NFKC", text).casefold()


def find(database: Database, query: Query) -> tuple[list[Conversation], str | None]:
    """A page of those with every word of `q`, newest first, and the next page's `after`."""
    conditions: list[tuple[str, tuple[object, ...]]] = [
        ("instr(words, ?)", (term,)) for term in _folded(query.q).split()[:_MAX_TERMS]
    ]
    filters = {"agent": query.agent, "project": query.project, "machine": query.machine}
    conditions += [(f"{column} = ?", (value,)) for column, value in filters.items() if value]
    if query.after:
        since_us, key = query.after.split("-")
        conditions.append(("(since_us, key) < (?, ?)", (int(since_us), key)))
    rows = database.execute(
        f"""SELECT record FROM conversations
            WHERE record IS NOT NULL AND NOT hidden {"".join(f" AND {condition}" for condition, _ in conditions)}
            ORDER BY since_us DESC, key DESC LIMIT ?""",
        [*(value for _, values in conditions for value in values), query.limit + 1],
    )
    found = [decode(record, Conversation) for (record,) in rows]
    page = found[: query.limit]
    return page, f"{page[-1].since_us}-{page[-1].key}" if len(found) > len(page) else None
