"""Finds transcripts, and looks at how they begin and end. Blocks: keep it off the event loop."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tray_monitor.agents.fields import Fields

_FIRST_ROWS = 8
_BLOCK_BYTES = 256 * 1024
_MAX_ROW_BYTES = 4 * 1024 * 1024


def files_under(folder: Path, endings: tuple[str, ...]) -> Iterator[Path]:
    """At any depth. A folder that may not be listed stands for its files, so that their absence can be told."""
    errors: list[OSError] = []
    for parent, _, names in os.walk(folder, onerror=errors.append):
        yield from (Path(parent, name) for name in names if name.endswith(endings))
    yield from (Path(error.filename) for error in errors if isinstance(error, PermissionError))


def head_of(path: Path, max_bytes: int) -> bytes:
    """Read the start of a file. A file that cannot be read is empty."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(max_bytes)
    return b""


def tail_of(path: Path, max_bytes: int) -> bytes:
    """Read the end of a file. A file that cannot be read is empty."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - max_bytes))
                return file.read()
    return b""


def first_rows(path: Path) -> Iterator[Fields]:
    """A file that cannot be read has none."""
    with suppress(OSError):
        if not path.is_file():
            return
        with path.open("rb") as file:
            for _ in range(_FIRST_ROWS):
                if (row := Fields.parse(file.readline(_MAX_ROW_BYTES))).values:
                    yield row


def lines_backwards(path: Path, max_bytes: int) -> Iterator[bytes]:
    """Yield the lines, last first. A very long line loses its end, and a file that cannot be read has no lines."""
    with suppress(OSError):
        if not path.is_file():
            return
        with path.open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            limit, unfinished = max(0, end - max_bytes), b""
            while end > limit:
                start = max(limit, end - _BLOCK_BYTES)
                file.seek(start)
                first, *lines = (file.read(end - start) + unfinished).split(b"\n")
                yield from reversed(lines)
                end, unfinished = start, first[:_MAX_ROW_BYTES]
            if limit == 0:
                yield unfinished
