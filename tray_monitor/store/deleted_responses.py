"""Digests of the ids of deleted responses. A fork's file holds copies of them, which must not count in their place.

Nothing else tells them apart: a copy's mark does not say that its original was deleted, and older agents mark none.
"""

import hashlib
from collections.abc import Iterable

from tray_monitor.core.records import Response
from tray_monitor.store.database import Database


def note(database: Database, responses: Iterable[tuple[str, str, bool]]) -> None:
    """Note deleted responses, each as agent, id and whether it is a fork's copy. A copy's original still counts."""
    database.execute_many(
        "INSERT INTO deleted_responses VALUES (?, ?) ON CONFLICT DO UPDATE SET copied = copied AND excluded.copied",
        [(_digest(agent, id), copied) for agent, id, copied in responses],
    )


def unnoted_us(database: Database) -> int:
    """The time of the last deletion under format 1, which noted no ids; -1 for none."""
    return int(database.meta("unnoted_deletion_us") or -1)


def has(database: Database, agent: str, response: Response) -> bool:
    digest = _digest(agent, response.id)
    return database.has("deleted_responses WHERE digest = ? AND copied <= ?", digest, response.copied)


def _digest(agent: str, id: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{agent}/{id}".encode(), digest_size=8).digest(), signed=True)
