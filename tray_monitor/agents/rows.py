"""Hands a transcript's rows to its agent, whole and of bounded length. Blocks: keep it off the event loop."""

import re
from collections import deque
from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from typing import BinaryIO

from tray_monitor.agents.agent import Agent, Reading
from tray_monitor.agents.fields import Fields

_BLOCK_BYTES = 60 * 1024  # Larger ones make the allocator take memory from the system, and return it, for each.
_MAX_LINE_BYTES = 4 * 1024 * 1024
_MAX_TEXT_BYTES = 4096  # Of each text in a longer line.
_CUT_ESCAPE = re.compile(rb"\\(?:u\w{0,3})?\Z")


def read_rows(file: BinaryIO, offset: int, agent: Agent, reading: Reading, piece_bytes: int) -> tuple[int, bool]:
    """Read about `piece_bytes` from `offset`. Return the next offset, and whether no whole row is left."""
    limit, at_end = offset + piece_bytes, False

    def blocks() -> Iterator[BytesIO]:
        nonlocal offset, at_end
        while offset < limit and not at_end:
            lines, length = _next_lines(file, offset, min(_BLOCK_BYTES, limit - offset))
            offset, at_end = offset + length, not length
            yield BytesIO(lines)

    unread = blocks()
    agent.read_rows(chain.from_iterable(unread), reading)
    deque(unread, maxlen=0)  # The agent may have found what it wanted.
    return offset, at_end


def _next_lines(file: BinaryIO, offset: int, size: int) -> tuple[bytes, int]:
    """At least one whole line, and how many bytes of the file that was. 0 if the next is still being written."""
    file.seek(offset)
    block = file.read(size)
    if end := block.rfind(b"\n") + 1:
        return block[:end], end
    parts, length = [block], len(block)
    while length < _MAX_LINE_BYTES:
        more = file.read(_BLOCK_BYTES)
        if end := more.find(b"\n") + 1:
            return b"".join([*parts, more[:end]]), length + end
        if not more:
            return _if_whole(b"".join(parts), length)
        parts.append(more)
        length += len(more)
    file.seek(offset)
    return _shortened_line(file)


def _if_whole(last_line: bytes, length: int) -> tuple[bytes, int]:
    """A file's last row may never get its line break."""
    is_whole = last_line.rstrip().endswith(b"}") and Fields.parse(last_line).values
    return (last_line + b"\n", length) if is_whole else (b"", 0)


def _shortened_line(file: BinaryIO) -> tuple[bytes, int]:
    """A very long line with each of its texts cut short, so that its counts are read in little memory."""
    kept, length, backslash = bytearray(), 0, b""
    text: bytes | None = None  # The start of the JSON string that is open.
    while chunk := file.read(_BLOCK_BYTES):
        chunk, line_break, _ = chunk.partition(b"\n")
        length += len(chunk) + len(line_break)
        if len(kept) < _MAX_LINE_BYTES:
            # With these two escapes spelled differently, every quote opens or closes a string.
            chunk = (backslash + chunk).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
            backslash = b"\\" if chunk.endswith(b"\\") else b""
            for index, part in enumerate(chunk.removesuffix(backslash).split(b'"')):
                if index and text is None:
                    text = b""
                elif index and text is not None:
                    kept += b'"%b"' % _CUT_ESCAPE.sub(b"", text)
                    text = None
                if text is None:
                    kept += part
                else:
                    text += part[: _MAX_TEXT_BYTES - len(text)]
        if line_break:
            return bytes(kept) + b"\n", length
    return _if_whole(bytes(kept), length)
