"""The ledger: one row for each model response, which counts once however often, and in whatever order, it is read.

Rows have no text, and outlive `keep_days`: only by their ids is a response known to have been counted.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import msgspec

from tray_monitor.core.pricing import size_band
from tray_monitor.core.records import MINUTE_US, Response
from tray_monitor.core.sync import machine_of
from tray_monitor.store import deleted_responses, forgetting, old_sums
from tray_monitor.store.database import Database
from tray_monitor.store.usage import summed_together
from tray_monitor.system.local_time import local_day

# What was bought, as against by whom and when.
PURCHASE = (
    "model, band, input, cache_write, cache_read, output, cache_write_1h, web_searches, provider, tier, region, "
    "partial, count"
)
NEW_PURCHASE = "excluded." + PURCHASE.replace(", ", ", excluded.")
# Every time zone's midnight falls on one of these.
_QUARTER_US = 15 * MINUTE_US

_IS_ORIGINAL = "(copied AND NOT excluded.copied)"
_IS_OWN = f"(conversation = excluded.conversation OR {_IS_ORIGINAL})"
_OUTRANKS = """(count OR NOT excluded.partial) AND
    (NOT excluded.partial, excluded.at_us, coalesce(excluded.output, 0)) >= (NOT partial, at_us, coalesce(output, 0))"""
# A fork's copy may have been stamped anew, but can still tell the terms of a response whose own transcript is gone.
# The row then counts as copied, so that any reading of the original replaces it.
_TELLS_TERMS = "partial AND count AND NOT excluded.partial AND excluded.output >= output"
_ADD = f"""
    INSERT INTO responses (seq, machine_id, agent, conversation, id, copied, at_us, day, {PURCHASE})
    VALUES ({"?, " * 20} 1)
    ON CONFLICT DO UPDATE SET seq = excluded.seq, ({PURCHASE}) = ({NEW_PURCHASE}),
        conversation = iif({_IS_OWN}, excluded.conversation, conversation),
        at_us = iif({_IS_OWN}, excluded.at_us, at_us), day = iif({_IS_OWN}, excluded.day, day),
        copied = iif({_IS_OWN}, copied AND excluded.copied, 1)
    WHERE {_IS_ORIGINAL} OR (at_us, {PURCHASE}) IS NOT (excluded.at_us, {NEW_PURCHASE})
        AND iif(conversation = excluded.conversation, {_OUTRANKS}, {_TELLS_TERMS})
"""
_NOTHING = """count = 0, input = NULL, cache_write = NULL, cache_read = NULL, output = NULL,
    cache_write_1h = 0, web_searches = 0"""
# Under another conversation, only if it is plainly the same response: a gateway may give them all one id.
_VOID = f"""
    UPDATE responses SET seq = ?, {_NOTHING}
    WHERE machine_id = ? AND agent = ? AND (conversation = ? OR (at_us, output) = (?, ?)) AND id = ?
        AND partial AND count
"""


def add_responses(database: Database, agent: str, key: str, responses: Iterable[Response]) -> None:
    """Count responses under their conversation, unless the user has deleted them. Call this in a transaction."""
    best: dict[str, Response] = {}
    for each in _countable(database, agent, key, responses):
        if each.id not in best or _rank(each) >= _rank(best[each.id]):
            best[each.id] = each
    owner = (machine_of(key), agent, key)
    day_of = cache(lambda quarter: local_day(quarter * _QUARTER_US))
    rows = [
        (database.next_seq(), *owner, each.id, each.copied, each.at_us, day_of(each.at_us // _QUARTER_US), *_of(each))
        for each in best.values()
    ]
    with summed_together(database):
        database.execute_many(_ADD, rows)
    voided = [
        (database.next_seq(), *owner, each.at_us, each.usage.output, each.supersedes)
        for each in best.values()
        if each.supersedes and each.supersedes not in best
    ]
    database.execute_many(_VOID, voided)
    old_sums.settle(database, key)
    old_sums.reclaim(database, agent, key, list(best))


def disown(database: Database, agent: str, key: str, responses: Iterable[Response]) -> set[str]:
    """Take a deleted conversation's responses from the forks that copied them. Returns the keys of those forks.

    It may have been deleted before these were read.
    """
    deleted_us = forgetting.deletions(database, key)[0]
    own = [each for each in responses if each.at_us <= deleted_us and not each.copied]
    forks = borrowers(database, agent, key, own)
    # Noted as copies: where forks bear no mark, these may be the rows of an original that the user has kept.
    deleted_responses.note(database, [(agent, each.id, True) for each in own])
    database.execute_many(
        f"UPDATE responses SET seq = ?, {_NOTHING} WHERE (machine_id, agent, id) = (?, ?, ?) AND copied AND count",
        [(database.next_seq(), machine_of(key), agent, each.id) for each in own if forks],
    )
    return forks


def take_back(database: Database, agent: str, key: str, final: Response) -> str | None:
    """Give a conversation what a fork with no marks was counted for, and return that fork's key.

    The import reads the newer file first. It is the fork if it holds this one's final response, and goes on from there.
    """
    row = database.execute(
        """SELECT conversation FROM responses AS held JOIN imports USING (conversation)
           WHERE (machine_id, agent, id) = (?1, ?2, ?3) AND conversation != ?4 AND NOT copied AND at_us = ?5
               AND EXISTS (SELECT 1 FROM responses WHERE conversation = held.conversation AND at_us > ?5)""",
        (machine_of(key), agent, final.id, key, final.at_us),
    ).fetchone()
    if row is None or final.copied or old_sums.latest_us(database, row[0]) >= 0:
        return None
    fork: str = row[0]
    copies = database.execute(
        "SELECT seq FROM responses WHERE conversation = ? AND at_us > ? AND at_us <= ?",
        (fork, forgetting.deletions(database, key)[0], final.at_us),
    ).fetchall()
    moves = [(database.next_seq(), key, seq) for (seq,) in copies]
    database.execute_many("UPDATE responses SET seq = ?, conversation = ? WHERE seq = ?", moves)
    old_sums.settle(database, key)
    return fork


def borrowers(database: Database, agent: str, key: str, responses: Sequence[Response]) -> set[str]:
    """The keys of forks that were read first, and hold some of this conversation's own responses."""
    ids = msgspec.json.encode([response.id for response in responses if not response.copied]).decode()
    rows = database.execute(
        """SELECT DISTINCT conversation FROM responses
           WHERE machine_id = ? AND agent = ? AND id IN (SELECT value FROM json_each(?)) AND copied""",
        (machine_of(key), agent, ids),
    )
    return {fork for (fork,) in rows} - {key}


def _countable(database: Database, agent: str, key: str, responses: Iterable[Response]) -> Iterator[Response]:
    """Yield the responses that were not deleted, and cannot be copies of what an old sum holds."""
    own_us, any_us = forgetting.deletions(database, key)
    summed_us, unnoted_us = old_sums.latest_us(database), deleted_responses.unnoted_us(database)
    for each in responses:
        if each.copied and each.at_us <= unnoted_us:
            continue
        if each.copied and each.at_us <= summed_us and old_sums.may_hold(database, agent, each.at_us):
            continue
        if each.at_us > any_us or (each.at_us > own_us and not deleted_responses.has(database, agent, each)):
            yield each


def _rank(response: Response) -> tuple[bool, bool, int, int]:
    """Rank the readings of one response. The highest is the truest."""
    return (not response.copied, not response.terms.partial, response.at_us, response.usage.output or 0)


def _of(response: Response) -> tuple[object, ...]:
    """The columns of `PURCHASE`, but for the count."""
    usage, terms = response.usage, response.terms
    return (
        *(response.model or "", size_band(response), usage.input, usage.cache_write, usage.cache_read, usage.output),
        *(response.cache_write_1h, response.web_searches),
        *(terms.provider or "", terms.tier or "", terms.region or "", terms.partial),
    )
