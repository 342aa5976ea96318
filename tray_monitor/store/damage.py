"""Recognises a damaged database.

Nothing looks for damage at start, which would take longer with every day of history. Whoever meets it, in whichever
process, leaves a mark beside the file, and the next to open it for writing acts on that: see rescue.py.
"""

import sqlite3
from contextlib import suppress
from pathlib import Path

from tray_monitor.system.home import Home

_GARBLED = ("Could not decode to UTF-8", "malformed JSON")  # Neither error has a code of its own.


def error_code(error: BaseException | None) -> int:
    code: int = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF


def is_damage(error: BaseException | None) -> bool:
    if isinstance(error, sqlite3.OperationalError) and str(error).startswith(_GARBLED):
        return True
    return error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def corruption(message: str) -> sqlite3.DatabaseError:
    error = sqlite3.DatabaseError(message)
    error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
    return error


def mark(home: Home) -> None:
    with suppress(OSError):  # It will be met again.
        home.damage_mark.touch(mode=0o600)


def kept_aside(home: Home) -> list[Path]:
    return sorted(home.root.glob("monitor.damaged-*.db"))


def kept_files(home: Home) -> list[Path]:
    """List the damaged databases that were set aside, with their logs."""
    return sorted(home.root.glob("monitor.damaged-*.db*"))
