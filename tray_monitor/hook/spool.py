"""The collector's half of the spool. c/spool.c is the hook's half, and explains the tallies."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from tray_monitor.hook.envelope import EnvelopeError, is_from_newer_version, parse_envelope
from tray_monitor.system.home import Home

BLOCK_BYTES = 4096
MAX_BLOCKS = 16384
MAX_TOOL_BLOCKS = 12288
_STALE_DRAFT_S = 60
_CLOSED = "disconnected"


def spooled(home: Home) -> list[Path]:
    """The complete envelopes, oldest first. Delete each once it is stored, then call `sweep`."""
    # Opening anything but a file could block.
    return sorted(filter(os.path.isfile, home.spool.glob("*.event")))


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
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else _unlink(path)
        except OSError as error:
            failures.append(error)
    if failures:
        raise failures[0]


def _unlink(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except PermissionError:  # Windows does not delete a read-only file.
        path.chmod(0o600)
        path.unlink()


def take_losses(home: Home) -> int:
    """How many events the hook has dropped since the last call, because the spool was full or unwritable."""
    # The hook's tally only grows, so that no count is lost to a hook that is just adding to it.
    reported_tally = home.root / "spool.reported"
    lost, reported = _size(home.root / "spool.lost"), _size(reported_tally)
    _resize(reported_tally, lost)
    if _size(reported_tally) != lost:
        return 0  # They would be counted again at every call. They are reported once that can be noted.
    return lost - reported if lost >= reported else lost


def sweep(home: Home, stale_after_s: float = _STALE_DRAFT_S) -> None:
    """Finish or remove what killed hooks left behind, and give the hook back the room of deleted envelopes."""
    for draft in home.spool.glob("*.part"):
        with suppress(OSError):
            if draft.is_file() and abs(time.time() - draft.stat().st_mtime) >= stale_after_s:
                if _is_whole(draft.read_bytes()):
                    draft.replace(draft.with_suffix(".event"))
                else:
                    draft.unlink()
    _resize(home.root / "spool.used", sum(-(-_size(path) // BLOCK_BYTES) for path in spooled(home)))


def _is_whole(data: bytes) -> bool:
    try:
        parse_envelope(data)
    except EnvelopeError:
        return is_from_newer_version(data)
    return True


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _resize(tally: Path, size: int) -> None:
    if _size(tally) != size:
        with suppress(OSError):  # A read-only folder or a full disk must not stop the collector.
            tally.touch(mode=0o600)
            os.truncate(tally, size)
