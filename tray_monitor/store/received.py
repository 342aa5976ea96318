"""The server's writes: machines, and the records that they send."""

import msgspec

from tray_monitor.core import sync
from tray_monitor.core.delivery import PUSH, status_of
from tray_monitor.core.records import Conversation
from tray_monitor.store import forgetting, old_sums, prompts, timelines, tracking
from tray_monitor.store.database import Database
from tray_monitor.store.history import decode_trace, encode_trace
from tray_monitor.store.responses import NEW_PURCHASE, PURCHASE
from tray_monitor.store.shapes import StoredMachine, decode


def load_machines(database: Database) -> list[StoredMachine]:
    return [decode(row, StoredMachine) for (row,) in database.execute("SELECT record FROM machines")]


def save_machine(database: Database, machine: StoredMachine) -> None:
    database.execute("INSERT OR REPLACE INTO machines VALUES (?, ?)", (machine.id, msgspec.json.encode(machine)))


def rename_device(database: Database, device: str, name: str) -> None:
    database.execute("UPDATE devices SET name = ?2 WHERE id = ?1 AND name != ?2", (device, name))


def current_conversations(database: Database, since_us: int) -> list[Conversation]:
    """Those that are open, or have changed state since then."""
    rows = database.execute(
        """SELECT record FROM conversations WHERE NOT ended AND NOT hidden
           UNION SELECT record FROM conversations WHERE record IS NOT NULL AND since_us > ? AND NOT hidden""",
        (since_us,),
    )
    return [decode(record, Conversation) for (record,) in rows]


def keys_of(database: Database, machine_id: str) -> list[str]:
    query = "SELECT key FROM conversations WHERE key GLOB ? AND record IS NOT NULL"
    return [key for (key,) in database.execute(query, (f"{machine_id}*",))]


def put_conversation(database: Database, conversation: Conversation, *, hidden: bool) -> bool:
    """False if it was deleted, and comes from an old copy of its machine's database, or has expired here."""
    if conversation.updated_us <= forgetting.tombstones(database, conversation.key)[0]:
        query = "UPDATE conversations SET project = ? WHERE key = ? AND record IS NULL"
        database.execute(query, (conversation.project, conversation.key))  # Its usage follows a new name.
        return False
    tracking.put_row(database, conversation, None, hidden=hidden)
    return True


def put_stretch(database: Database, record: sync.StretchRecord) -> None:
    forgotten_us = forgetting.tombstones(database, record.key)[0]
    until_us = sync.LATEST_US + 1 if record.until_us is None else record.until_us
    query = "DELETE FROM changes WHERE conversation = ? AND at_us >= ? AND at_us < ?"
    database.execute(query, (record.key, record.from_us, until_us))
    timelines.insert_changes(database, record.key, [each for each in record.changes if each.at_us > forgotten_us])
    prompts.delete_span(database, record.key, record.from_us, until_us)
    prompts.put(database, record.key, [each for each in record.prompts if each.at_us > forgotten_us])


def put_owner(database: Database, machine: str, record: sync.OwnerRecord) -> None:
    """The server may keep a conversation longer than its machine does, and then only takes the project's name."""
    if record.at_us > forgetting.deletions(database, record.key)[0]:
        database.execute(
            """INSERT INTO conversations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, 1, 1, 0, '', NULL, NULL)
               ON CONFLICT DO UPDATE SET project = ?5,
                   record = CAST(json_set(CAST(record AS TEXT), '$.project', ?5) AS BLOB) WHERE project IS NOT ?5""",
            (record.key, database.next_seq(), record.agent, machine, record.project, record.at_us),
        )


def put_response(database: Database, record: sync.ResponseRecord) -> None:
    """Replaces the one with its id, if any."""
    if record.at_us <= forgetting.deletions(database, record.key)[0]:
        return
    terms = record.terms
    database.execute(
        f"""INSERT INTO responses (seq, machine_id, agent, id, conversation, copied, at_us, day, {PURCHASE})
            VALUES (?, ?, ?, ?, ?, 0 {", ?" * 15})
            ON CONFLICT DO UPDATE SET (conversation, at_us, day, {PURCHASE}) =
                (excluded.conversation, excluded.at_us, excluded.day, {NEW_PURCHASE})""",
        (
            *(database.next_seq(), sync.machine_of(record.key), record.agent, record.id, record.key),
            *(record.at_us, record.day, record.model, record.band, *msgspec.structs.astuple(record.usage)),
            *(record.cache_write_1h, record.web_searches),
            *(terms.provider or "", terms.tier or "", terms.region or "", terms.partial, not record.void),
        ),
    )


def leave_to_another_machine(database: Database, record: sync.ResponseRecord) -> bool:
    """True if one has it: people bring an agent's folder to a new PC, or sync it, and each PC then imports it.

    The sender's own earlier reading then goes, which had another time if the response was still being written.
    """
    own = (sync.machine_of(record.key), record.agent, record.id)
    query = """SELECT 1 FROM responses WHERE machine_id IN (SELECT id FROM machines WHERE id != ?)
               AND agent = ? AND id = ? AND at_us = ?"""
    if database.execute(query, (*own, record.at_us)).fetchone() is None:
        return False
    database.execute("DELETE FROM responses WHERE (machine_id, agent, id) = (?, ?, ?)", own)
    return True


def put_old_sum(database: Database, record: sync.OldSumRecord) -> None:
    if record.until_us > forgetting.deletions(database, record.key)[0]:
        old_sums.put(database, record)


def put_alert(database: Database, record: sync.AlertRecord) -> tuple[bool, bool]:
    """Whether the alert is new here, and whether its release to the phone is."""
    if record.key and record.at_us <= forgetting.tombstones(database, record.key)[0]:
        return False, False
    known = database.execute("SELECT phone_us, channels FROM alerts WHERE uid = ?", (record.uid,)).fetchone()
    trace = record.channels
    if known and status_of(own := decode_trace(known[1]).get(PUSH, "")) != "pending":
        trace = trace | {PUSH: own}  # The machine only repeats what it was told, perhaps before another phone had it.
    database.execute(
        """INSERT INTO alerts (uid, conversation, agent, kind, at_us, channels, phone_us, runs)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET channels = json_patch(channels, excluded.channels),
               phone_us = coalesce(phone_us, excluded.phone_us), runs = excluded.runs""",
        (
            *(record.uid, record.key, record.agent, record.kind, record.at_us),
            *(encode_trace(trace), record.phone_us, record.runs),
        ),
    )
    return known is None, record.phone_us is not None and (known is None or known[0] is None)


def put_deletion(database: Database, record: sync.DeletionRecord) -> bool:
    """False if it, or a later one, has been carried out before."""
    if record.at_us <= forgetting.deletions(database, record.key)[0]:
        return False
    forgetting.delete(database, record.key, record.at_us)
    return True
