"""On the server, the rows that two copies of one data folder have both sent. server/kin.py decides who keeps them."""

from collections.abc import Sequence

from tray_monitor.core import sync
from tray_monitor.core.records import Change, Conversation
from tray_monitor.core.timeline import Prompt
from tray_monitor.store import prompts, tracking
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode


def record_of(database: Database, key: str) -> Conversation | None:
    row = database.execute("SELECT record FROM conversations WHERE key = ? AND record IS NOT NULL", (key,)).fetchone()
    return decode(row[0], Conversation) if row else None


def thinned_us(database: Database, key: str) -> int:
    """Return the time up to which only the conversation's totals are left, or -1 if it has all its detail."""
    query = "SELECT coalesce(max(at_us), -1) FROM tombstones WHERE conversation = ? AND deleted_us IS NULL"
    return int(database.execute(query, (key,)).fetchone()[0])


def is_stored(database: Database, key: str) -> bool:
    return database.has("conversations WHERE key = ?", key)


def has_timeline(database: Database, key: str) -> bool:
    return database.has("changes WHERE conversation = ?", key)


def has_change(database: Database, key: str, change: Change) -> bool:
    return database.has("changes WHERE (conversation, at_us, state) = (?, ?, ?)", key, change.at_us, change.state)


def has_prompt(database: Database, key: str, prompt: Prompt) -> bool:
    return database.has("prompts WHERE (conversation, at_us) = (?, ?)", key, prompt.at_us)


def has_response(database: Database, machine_id: str, record: sync.ResponseRecord) -> bool:
    return database.has("responses WHERE (machine_id, agent, id) = (?, ?, ?)", machine_id, record.agent, record.id)


def has_usage(database: Database, key: str, until_us: int) -> bool:
    has_sums = database.has("old_sums WHERE conversation = ?", key)
    return has_sums or database.has("responses WHERE conversation = ? AND at_us <= ?", key, until_us)


def has_alert(database: Database, uid: str) -> bool:
    return database.has("alerts WHERE uid = ?", uid)


def has_answer(database: Database, key: str, id: str) -> bool:
    return database.has("answers WHERE (conversation, id) = (?, ?)", key, id)


def delete_changes(database: Database, key: str, changes: Sequence[Change], up_to_us: int) -> None:
    """Delete these changes of a conversation, and all of its changes up to `up_to_us`."""
    database.execute("DELETE FROM changes WHERE conversation = ? AND at_us <= ?", (key, up_to_us))
    rows = [(key, each.at_us, each.state.value) for each in changes]
    database.execute_many("DELETE FROM changes WHERE (conversation, at_us, state) = (?, ?, ?)", rows)


def delete_prompts(database: Database, key: str, sent: Sequence[Prompt], up_to_us: int) -> None:
    """Delete these prompts of a conversation, and all of its prompts up to `up_to_us`."""
    prompts.delete_span(database, key, 0, up_to_us + 1)
    prompts.delete(database, key, sent)


def delete_answer(database: Database, key: str, id: str) -> None:
    database.execute("DELETE FROM answers WHERE (conversation, id) = (?, ?)", (key, id))


def take_response(database: Database, from_id: str, to_id: str, record: sync.ResponseRecord) -> None:
    """Move a response to another machine and conversation. A trigger moves the daily totals with it."""
    database.execute(
        "UPDATE OR IGNORE responses SET machine_id = ?, conversation = ? WHERE (machine_id, agent, id) = (?, ?, ?)",
        (to_id, record.key, from_id, record.agent, record.id),
    )


def take_alert(database: Database, uid: str, record: sync.AlertRecord) -> None:
    """Move an alert to its twin. The row is renamed and not deleted, so that the alert is not taken for a new one."""
    query = "UPDATE OR REPLACE alerts SET uid = ?, conversation = ? WHERE uid = ?"
    database.execute(query, (record.uid, record.key, uid))


def hand_over(database: Database, key: str, heir: str, up_to_us: int) -> None:
    """Give a twin the alerts, the answers, and those state changes and prompts up to that time that it lacks."""
    database.execute(
        """UPDATE changes SET conversation = ?2 WHERE conversation = ?1 AND at_us <= ?3
           AND (at_us, state) NOT IN (SELECT at_us, state FROM changes WHERE conversation = ?2)""",
        (key, heir, up_to_us),
    )
    query = "UPDATE OR IGNORE prompts SET conversation = ?2 WHERE conversation = ?1 AND at_us <= ?3"
    database.execute(query, (key, heir, up_to_us))
    database.execute("UPDATE alerts SET conversation = ?2 WHERE conversation = ?1", (key, heir))
    database.execute(
        """UPDATE OR IGNORE answers SET conversation = ?2,
               record = CAST(json_set(CAST(record AS TEXT), '$.key', ?2) AS BLOB) WHERE conversation = ?1""",
        (key, heir),
    )


def withdrawn_while_live(database: Database, machine_id: str) -> list[tuple[str, int]]:
    """List the keys that `keep_only_totals` withdrew while they were live, each with its `active_us`."""
    query = "SELECT key, since_us FROM conversations WHERE NOT ended AND record IS NULL AND substr(key, 1, ?) = ?"
    return database.execute(query, (len(machine_id), machine_id)).fetchall()


def keep_only_totals(database: Database, conversation: Conversation, active_us: int) -> None:
    """Withdraw a twin. Its row stays for the responses that only this copy has, and for `withdrawn_while_live`."""
    tracking.put_row(database, conversation, None, hidden=True)
    database.execute(
        "UPDATE conversations SET ended = ?, since_us = ?, words = '', record = NULL WHERE key = ?",
        (conversation.state not in sync.LIVE, active_us, conversation.key),
    )
    for table in ("changes", "prompts", "alerts", "answers"):
        database.execute(f"DELETE FROM {table} WHERE conversation = ?", (conversation.key,))
