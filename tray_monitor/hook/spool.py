"""The app's half of the spool. c/spool.c is the hook's half, and explains the tallies. All of it blocks."""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tray_monitor.hook.envelope import EnvelopeError, is_from_newer_version, parse_envelope
from tray_monitor.system.home import Home

BLOCK_BYTES = 4096
MAX_BLOCKS = 131072
_STALE_DRAFT_S = 60
_CLOSED = "disconnected"


def spooled(home: Home) -> list[Path]:
    """The complete envelopes, oldest first. Delete each once it is stored, then call `recount`."""
    return _files(home, ".event")


def finish_drafts(home: Home, older_than_s: float = _STALE_DRAFT_S) -> None:
    """Complete or remove what killed hooks left behind."""
    for draft in _files(home, ".part"):
        with suppress(OSError):
            if abs(time.time() - draft.stat().st_mtime) >= older_than_s:
                if _is_whole(draft.read_bytes()):
                    draft.replace(draft.with_suffix(".event"))
                else:
                    draft.unlink()


def recount(home: Home) -> None:
    """Give the hook back the room of deleted envelopes."""
    resize_tally(home.root / "spool.used", sum(map(blocks_of, spooled(home))))


def give_back(home: Home, sizes: Iterable[int]) -> None:
    """Free these envelopes' room at once, so that a full spool takes events while it is read. `recount` is exact."""
    tally = home.root / "spool.used"
    resize_tally(tally, max(0, size_of(tally) - sum(-(-size // BLOCK_BYTES) for size in sizes)))


def blocks_of(path: Path) -> int:
    return -(-size_of(path) // BLOCK_BYTES)


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def resize_tally(tally: Path, size: int) -> None:
    if size_of(tally) != size:
        with suppress(OSError):  # A read-only folder or a full disk must not stop the app.
            tally.touch(mode=0o600)
            os.truncate(tally, size)


def close(home: Home) -> None:
    """Have the hook spool nothing: no agent is connected, but one that still runs may have its old hooks loaded."""
    (home.root / _CLOSED).touch(mode=0o600)


def is_closed(home: Home) -> bool:
    return os.path.exists(home.root / _CLOSED)


def reopen(home: Home) -> None:
    if is_closed(home):
        (home.root / _CLOSED).unlink(missing_ok=True)


def erase(home: Home) -> None:
    """Delete all that is in the spool, and its tallies. Raises the first OSError, once the rest is gone."""
    with suppress(OSError):
        if home.spool.is_dir():
            home.spool.chmod(0o700)
    failures = []
    for path in (*home.spool.glob("*"), *home.root.glob("spool.*")):
        try:
            _delete(path)
        except OSError as error:
            failures.append(error)
    if failures:
        raise failures[0]


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
        return
    if os.name == "nt":  # It does not delete a read-only file.
        with suppress(OSError):
            path.chmod(0o600)
    path.unlink(missing_ok=True)


def _files(home: Home, suffix: str) -> list[Path]:
    try:
        with os.scandir(home.spool) as entries:
            # Opening anything but a file could block.
            names = [entry.name for entry in entries if entry.name.endswith(suffix) and entry.is_file()]
    except OSError:
        return []
    return [home.spool / name for name in sorted(names)]


def _is_whole(data: bytes) -> bool:
    try:
        parse_envelope(data)
    except EnvelopeError:
        return is_from_newer_version(data)
    return True
