"""Opens the database, bringing it up to date, and runs transactions."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tray_monitor.core.errors import UserError
from tray_monitor.store.schema import MIGRATIONS, SEQUENCED_TABLES
from tray_monitor.system.home import Home

log = logging.getLogger(__name__)

StoreError = sqlite3.Error
_SEQ_FLOOR = "seq_floor"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """One connection, for one thread at a time. Only the collector's may write."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.execute = connection.execute
        self.execute_many = connection.executemany
        self._seq: int | None = None
        self.set_aside: Path | None = None  # Where a damaged predecessor went.

    @classmethod
    def open(cls, home: Home, *, durable: bool = False) -> "Database":
        """If `durable`, each commit reaches the disk, and a write waits longer for another process's."""
        try:
            return cls(_open_for_writing(home, durable))
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in _DAMAGED:
                raise UserError(f"Cannot open {home.database}: {error}.") from error
            log.error("The database is damaged: %s", error)
        aside = _set_aside(home.database)
        database = cls(_open_for_writing(home, durable))
        database.set_aside = aside
        return database

    @classmethod
    @contextmanager
    def reading(cls, home: Home) -> Iterator["Database"]:
        """Works whether or not a collector runs. Before the first run there is an empty one."""
        try:
            with closing(_open_for_reading(home)) as connection:
                yield cls(connection)
        except sqlite3.Error as error:
            raise UserError(f"Cannot read {home.database}: {error}.") from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Once this ends, the writes survive a crash of the app. See `flush` for a power cut."""
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            self._connection.rollback()
            raise

    def flush(self) -> None:
        """Put everything committed so far on the disk itself."""
        self.execute("PRAGMA synchronous = FULL")
        try:
            self.set_meta("flushed_ns", time.time_ns())
        finally:
            self.execute("PRAGMA synchronous = NORMAL")

    def last_seq(self) -> int:
        if self._seq is None:
            highest = (self.execute(f"SELECT max(seq) FROM {table}").fetchone()[0] for table in SEQUENCED_TABLES)
            self._seq = max(int(self.meta(_SEQ_FLOOR) or 0), *(seq or 0 for seq in highest))
        return self._seq

    def next_seq(self) -> int:
        self._seq = self.last_seq() + 1
        return self._seq

    def pin_seq(self) -> None:
        """Before a number is made known: a rollback may have left it on no row, and it must not come again."""
        self.set_meta(_SEQ_FLOOR, self.last_seq())

    def copy_to(self, path: Path) -> None:
        with closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    def meta(self, name: str) -> int | str | None:
        row = self.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def set_meta(self, name: str, value: int | str | None) -> None:
        self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))

    def close(self) -> None:
        self._connection.close()


def _open_for_writing(home: Home, durable: bool) -> sqlite3.Connection:
    connection = sqlite3.connect(
        home.database, isolation_level=None, check_same_thread=False, timeout=5 if durable else 0.5
    )
    try:
        version = _version(connection, home)
        _check_pages(connection)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        connection.execute("PRAGMA secure_delete = ON")
        # A long transcript rewrites the same index pages again and again, and each checkpoint waits for the disk.
        connection.execute("PRAGMA wal_autocheckpoint = 4000")
        if 0 < version < len(MIGRATIONS):
            home.backups.mkdir(mode=0o700, exist_ok=True)
            Database(connection).copy_to(home.backups / f"monitor-format-{version}.db")
        _migrate(connection, version)
    except BaseException:
        connection.close()
        raise
    return connection


def _open_for_reading(home: Home) -> sqlite3.Connection:
    if home.database.exists():
        connection = sqlite3.connect(home.database, isolation_level=None)
        connection.execute("PRAGMA query_only = ON")
        version = _version(connection, home)
        if version == len(MIGRATIONS):
            return connection
        connection.close()
        if version:
            raise UserError(f"{home.database} is from an older version. Start Tray Monitor once to upgrade it.")
    connection = sqlite3.connect(":memory:", isolation_level=None)
    _migrate(connection, 0)
    return connection


def _check_pages(connection: sqlite3.Connection) -> None:
    """Damage beyond the header would otherwise fail every start, or every write to one table."""
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        error = sqlite3.DatabaseError(verdict)
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error


def _version(connection: sqlite3.Connection, home: Home) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise UserError(f"{home.database} is from a newer version of Tray Monitor, and was left alone. Please upgrade.")
    return version


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")


def _set_aside(path: Path) -> Path:
    aside = path.with_name(f"{path.stem}.damaged-{time.strftime('%Y%m%d-%H%M%S')}{path.suffix}")
    for suffix in ("-shm", "-wal", ""):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{aside}{suffix}")
    return aside
