"""The ledger: one row for each model response, which counts once however often it is read."""

from collections.abc import Iterable, Sequence

import msgspec

from tray_monitor.core.records import Conversation, Response
from tray_monitor.core.usage import size_band
from tray_monitor.store.database import Database
from tray_monitor.system.local_time import local_day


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
