"""Finds conversations by their names and prompts. By substring, since Japanese has no spaces between words."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from tray_monitor.core.records import Conversation
from tray_monitor.store import prompts
from tray_monitor.store.database import Database
from tray_monitor.store.prompts import folded
from tray_monitor.store.shapes import decode

AGENTS_ID = "json_extract(CAST(conversations.record AS TEXT), '$.id')"
_MAX_TERMS = 16
_QUOTES = "\"'“”‘’「」『』"
# Long enough to be no accident, and not a plain word such as the "session" with which an id may begin.
_START_OF_AN_ID = re.compile(r"[0-9a-f]{8}.*|(?=.*[0-9]).{8,}")

Condition = tuple[str, tuple[object, ...]]  # SQL, and the values of its placeholders.


class Query(Struct, frozen=True):
    q: Annotated[str, Meta(max_length=200)] = ""
    agent: str = ""
    project: str = ""
    machine: str = ""
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    after: Annotated[str, Meta(pattern=r"^([0-9]{1,18}-\w+)?$")] = ""


def searched_text(record: Conversation) -> tuple[str | None, ...]:
    return (record.title, record.project, record.branch, record.worktree, record.last_reply, record.model)


def words_of(record: Conversation) -> str:
    return folded("\n".join(filter(None, searched_text(record))))


def all_of(conditions: list[Condition]) -> Condition:
    sql = " AND ".join(f"({each})" for each, _ in conditions) or "1"
    return sql, tuple(value for _, values in conditions for value in values)


def matching(text: str) -> list[Condition]:
    """Return what a row of `conversations` must meet to have every word of the text, each in any of its parts."""
    return [_has_term(term) for term in _terms(text)]


def find(database: Database, query: Query) -> tuple[list[Conversation], str | None]:
    """A page of those with every word of `q`, newest first, and the next page's `after`."""
    filters = {"agent": query.agent, "project": query.project, "machine": query.machine}
    conditions: list[Condition] = [(f"{column} = ?", (value,)) for column, value in filters.items() if value]
    if query.after:
        since_us, key = query.after.split("-")
        conditions.append(("(since_us, key) < (?, ?)", (int(since_us), key)))
    wanted, values = all_of(conditions + matching(query.q))
    rows = database.execute(
        f"""SELECT record FROM conversations WHERE record IS NOT NULL AND NOT hidden AND {wanted}
            ORDER BY since_us DESC, key DESC LIMIT ?""",
        (*values, query.limit + 1),
    )
    found = [decode(record, Conversation) for (record,) in rows]
    page = found[: query.limit]
    return page, f"{page[-1].since_us}-{page[-1].key}" if len(found) > len(page) else None


def matched_prompt(database: Database, conversation: Conversation, text: str) -> str | None:
    """Return the prompt that best explains a match: the latest with the most of the words that the title lacks."""
    title = folded(conversation.title or "")
    terms = [term for term in _terms(text) if term not in title]
    return prompts.best_match(database, conversation.key, terms) if terms else None


def _terms(text: str) -> list[str]:
    """Quotes around words are dropped: people type them out of habit, and the text seldom has them."""
    return [word.strip(_QUOTES) or word for word in folded(text).split()[:_MAX_TERMS]]


def _has_term(term: str) -> Condition:
    """An id counts only whole or by a clear start, because any UUID has words such as "add" and "face" inside it."""
    places = ["instr(conversations.words, ?)", prompts.HAS_TERM]
    if term.isascii():
        id = f"lower({AGENTS_ID})"
        places += [f"instr({id}, ?) = 1" if _START_OF_AN_ID.fullmatch(term) else f"{id} = ?", "key = ?"]
    return " OR ".join(places), (term,) * len(places)
