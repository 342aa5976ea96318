"""The collector's half of the spool. c/spool.c is the hook's half, and explains the tallies."""

import os
import time
from contextlib import suppress
from pathlib import Path

from tray_monitor.hook.envelope import EnvelopeError, is_from_newer_version, parse_envelope
from tray_monitor.system.home import Home

BLOCK_BYTES = 4096
MAX_BLOCKS = 16384
MAX_TOOL_BLOCKS = 12288
_STALE_DRAFT_S = 60


def spooled(home: Home) -> list[Path]:
    """The complete envelopes, oldest first. Delete each once it is stored, then call `sweep`."""
    # Opening anything but a file could block.
    return sorted(filter(os.path.isfile, home.spool.glob("*.event")))


def take_losses(home: Home) -> int:
    """How many events the hook has dropped since the last call, because the spool was full or unwritable."""
    # The hook's tally only grows, so that no count is lost to a hook that is just adding to it.
    reported_tally = home.root / "spool.reported"
    lost, reported = _size(home.root / "spool.lost"), _size(reported_tally)
    _resize(reported_tally, lost)
    if _size(reported_tally) != lost:
        return 0  # They would be counted again at every call. They are reported once that can be noted.
    return lost - reported if lost >= reported else lost


def sweep(home: Home) -> None:
    """Finish or remove what killed hooks left behind, and give the hook back the room of deleted envelopes."""
    for draft in home.spool.glob("*.part"):
        with suppress(OSError):
            if draft.is_file() and abs(time.time() - draft.stat().st_mtime) > _STALE_DRAFT_S:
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
