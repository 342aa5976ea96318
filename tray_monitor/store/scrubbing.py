"""Takes deleted text out of the files. SQLite overwrites a deleted row, but earlier copies of it remain elsewhere.

They are in the write-ahead log, in our automatic backups, and in the unused middle of pages that were once split.
"""

import logging
import time
from pathlib import Path

from tray_monitor.store import damage
from tray_monitor.store.database import Database
from tray_monitor.system.home import Home

log = logging.getLogger(__name__)

_UNSCRUBBED = "unscrubbed"
_UNCOMPACTED = "uncompacted"
_COPIES_MAY_STAY = "copies_may_stay"
_COMPACTED_S = "compacted_s"
_SMALL_BYTES = 8 * 1024 * 1024  # Compacting this much takes a few hundredths of a second.
_DAY_S = 24 * 3600


def note_deletion(database: Database) -> None:
    """Note that text must be scrubbed. Call this in the deleting transaction, so that a crash cannot cancel it."""
    database.set_meta(_UNSCRUBBED, 1)
    database.set_meta(_UNCOMPACTED, 1)
    database.set_meta(_COPIES_MAY_STAY, None)


def note_tidying(database: Database) -> None:
    """As `note_deletion`, for text that the user has not asked to be rid of. That is no reason to lose a backup."""
    if not (needs_scrubbing(database) or needs_compacting(database)):
        note_deletion(database)
        database.set_meta(_COPIES_MAY_STAY, 1)
    database.set_meta(_UNCOMPACTED, 1)


def may_keep_copies(database: Database) -> bool:
    return bool(database.meta(_COPIES_MAY_STAY))


def needs_scrubbing(database: Database) -> bool:
    return bool(database.meta(_UNSCRUBBED))


def needs_compacting(database: Database) -> bool:
    return bool(database.meta(_UNCOMPACTED))


def is_small(database: Database) -> bool:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return bool((pages - free) * size <= _SMALL_BYTES)


def compact(database: Database) -> None:
    """Write every page afresh. Nothing else can be written meanwhile. The file shrinks when the log is next emptied."""
    database.execute("VACUUM")
    with database.transaction():
        database.set_meta(_UNSCRUBBED, 1)
        database.set_meta(_UNCOMPACTED, None)
        database.set_meta(_COMPACTED_S, int(time.time()))


def automatic_copies(home: Home) -> list[Path]:
    """List the backups from before upgrades, and the damaged databases. Neither kind can be edited safely."""
    return [*home.backups.glob("monitor-format-*.db*"), *damage.kept_files(home)]


def remove_automatic_copies(home: Home) -> bool:
    """Delete the automatic copies. Return False if one stays, as when another program has it open."""
    try:
        for path in automatic_copies(home):
            path.unlink(missing_ok=True)
    except OSError as error:
        log.warning("A copy of the database cannot be removed yet: %s", error)
        return False
    return True


def empty_log(database: Database, *, copies_removed: bool) -> None:
    """Truncate the log, holding `database.checkpointing`. If a reader is in the way, `needs_scrubbing` stays true."""
    (timeout_ms,) = database.execute("PRAGMA busy_timeout").fetchone()
    database.execute("PRAGMA busy_timeout = 0")
    try:
        (is_busy, _, _) = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        database.execute(f"PRAGMA busy_timeout = {timeout_ms}")
    if copies_removed and not is_busy:
        database.set_meta(_UNSCRUBBED, None)


def scrub(database: Database) -> None:
    """Scrub the files in one go. This is for the server, where no hook waits."""
    note_deletion(database)
    finish_scrubbing(database)


def finish_scrubbing(database: Database) -> None:
    """Do the scrubbing that is still due. A large database is compacted at most once a day."""
    is_due = abs(time.time() - int(database.meta(_COMPACTED_S) or 0)) > _DAY_S
    if needs_compacting(database) and (is_due or is_small(database)):
        compact(database)
    if needs_scrubbing(database):
        with database.checkpointing:
            empty_log(database, copies_removed=remove_automatic_copies(database.home))
