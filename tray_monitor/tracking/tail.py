"""Reads what is new in a transcript, a bounded piece at a time. Blocks: keep it off the event loop."""

import stat
import zlib
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.agents.agent import Agent, Outline, Reading, Report
from tray_monitor.agents.rows import read_rows
from tray_monitor.store.shapes import Position

_FINGERPRINT_BYTES = 256

Stamp = tuple[int, int]


class Piece(Struct, frozen=True):
    report: Report
    position: Position
    stamp: Stamp | None  # Size and modification time, if the file was read to its end.
    read_bytes: int
    outline: Outline  # Not masked.


def read_piece(
    agent: Agent,
    conversation: str,
    path: Path,
    position: Position,
    stamp: Stamp | None,
    now_us: int,
    piece_bytes: int,
    *,
    past: bool = False,
    folder: str | None = None,
) -> Piece | None:
    """Read on from `position`. Return None if the file is unchanged since `stamp`, or cannot be read."""
    try:
        status = path.stat()
        found = (status.st_size, status.st_mtime_ns)
        if found == stamp or not stat.S_ISREG(status.st_mode):
            return None
        with path.open("rb", buffering=0) as file:
            if _fingerprint(file, position.offset) != position.fingerprint:
                position = Position()  # The file was rewritten. Reading a row again changes nothing.
            reading = Reading(path, Report(conversation), dict(position.notes), now_us, past, folder=folder)
            offset, at_end = read_rows(file, position.offset, agent, reading, piece_bytes)
            reached = Position(offset, _fingerprint(file, offset), notes=reading.notes)
    except OSError:
        return None
    report = replace(reading.report, signals=[]) if past else reading.report.masked()
    return Piece(report, reached, found if at_end else None, offset - position.offset, reading.outline)


def _fingerprint(file: BinaryIO, offset: int) -> int:
    file.seek(0)
    first = file.read(min(offset, _FINGERPRINT_BYTES))
    file.seek(max(0, offset - _FINGERPRINT_BYTES))
    return zlib.crc32(first + file.read(min(offset, _FINGERPRINT_BYTES)))
