"""Reads a transcript from its end. Blocks: keep it off the event loop."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_BLOCK_BYTES = 256 * 1024
_MAX_LINE_BYTES = 4 * 1024 * 1024


def lines_backwards(path: Path, max_bytes: int) -> Iterator[bytes]:
    """The last line first. A very long line loses its end, and a file that cannot be read has no lines."""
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
                end, unfinished = start, first[:_MAX_LINE_BYTES]
            if limit == 0:
                yield unfinished
