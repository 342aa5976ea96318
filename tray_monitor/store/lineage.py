"""Where a data folder has been, and which machine's folder it was copied from."""

import secrets

from msgspec import Struct

from tray_monitor.store.database import Database

_MACHINE_ID = "machine_id"
_ORIGIN_ID = "origin_id"
_RESIDENCE = "residence"
_SECRET = "machine_secret"


class Residence(Struct, frozen=True):
    """Describes the data folder's stay at its present place."""

    id: str
    place: str
    path: str
    earlier: tuple[str, ...]  # The ids of its residences before.
    brought_us: int  # What happened up to this time, happened before it came here.
    is_copy: bool = False  # It has been found to be one, and has yet to take an id of its own.
    has_inherited: bool = False  # It has yet to close what was open when it came here.
    computer: str = ""


def machine_id(database: Database) -> str | None:
    stored = database.meta(_MACHINE_ID)
    return None if stored is None else str(stored)


def origin_id(database: Database) -> str | None:
    """In a copy, the id of the first machine that had this database. The second half of each key comes from it."""
    stored = database.meta(_ORIGIN_ID)
    return None if stored is None else str(stored)


def begin(database: Database, id: str) -> None:
    """Give the database a new identity. What a rescued database has kept of its old one is removed."""
    database.execute("DELETE FROM meta WHERE name IN (?, ?)", (_ORIGIN_ID, _RESIDENCE))
    database.set_meta(_MACHINE_ID, id)
    database.set_meta(_SECRET, secrets.token_urlsafe(32))


def secret(database: Database) -> str:
    """Return the secret that proves to the server that a database is this machine's, or a copy of it."""
    if database.meta(_SECRET) is None:
        database.set_meta(_SECRET, secrets.token_urlsafe(32))
    return str(database.meta(_SECRET))


def residence(database: Database) -> Residence | None:
    return database.meta_record(_RESIDENCE, Residence)


def save_residence(database: Database, present: Residence) -> None:
    database.set_meta_record(_RESIDENCE, present)


def latest_signal_us(database: Database) -> int:
    query = """SELECT max(max(since_us, coalesce((SELECT max(at_us) FROM signals WHERE conversation = key), 0)))
               FROM conversations"""
    return int(database.execute(query).fetchone()[0] or 0)


def change_machine_id(database: Database, old: str, new: str) -> None:
    """Rewrite the first half of every key. Call it inside a transaction."""

    def rekeyed(column: str) -> str:
        return f"{column} = :new || substr({column}, {len(old) + 1})"

    def update(table: str, change: str, condition: str = "1") -> None:
        database.execute(f"UPDATE {table} SET {change} WHERE {condition}", {"new": new})

    # The triggers would take each rewritten response for a corrected one.
    triggers = database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
    for name, _ in triggers:
        database.execute(f"DROP TRIGGER {name}")
    columns = database.execute(
        """SELECT tables.name, columns.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
           WHERE tables.type = 'table' AND columns.name IN ('key', 'conversation', 'uid', 'machine_id')"""
    )
    for table, column in columns.fetchall():
        update(table, rekeyed(column))
    record = "record = CAST(json_set(CAST(record AS TEXT), {}) AS BLOB)"
    is_readable = "json_valid(CAST(record AS TEXT))"  # A garbled one is for the rescue to find.
    update("conversations", record.format("'$.key', key, '$.machine_id', :new"), is_readable)
    update("answers", record.format("'$.key', conversation"), is_readable)
    for _, sql in triggers:
        database.execute(sql)
    database.set_meta(_ORIGIN_ID, origin_id(database) or old)
    database.set_meta(_MACHINE_ID, new)
