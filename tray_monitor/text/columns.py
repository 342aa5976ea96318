"""Measures and cuts text by the room that it takes in a terminal or a menu."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache
from itertools import accumulate

_BROKEN_LAST_WORD = re.compile(r" [A-Za-z]{1,6}…\Z")
_BROKEN_FIRST_WORD = re.compile(r"(?<=[A-Za-z])[A-Za-z]{1,6} ")


def width(text: str) -> int:
    """The width in columns. A Japanese or Korean character takes two."""
    return len(text) if text.isascii() else sum(map(_columns, text))


def clipped(text: str, room: int, size: Callable[[str], int] = width) -> str:
    """Cut text that does not fit, and end it with an ellipsis. `size` measures it in the unit of `room`."""
    if size(text) <= room:
        return text
    return text[: bisect_left(list(accumulate(map(size, text))), room)].rstrip() + "…"


def clipped_inside(text: str, room: int) -> str:
    """Cut text that does not fit in the middle, so that both ends stay. A short word is not cut in two."""
    if width(text) <= room:
        return text
    start = _BROKEN_LAST_WORD.sub("…", clipped(text, (room + 1) // 2))
    kept = bisect_right(list(accumulate(map(width, reversed(text)))), room - width(start))
    cut = len(text) - kept
    broken = _BROKEN_FIRST_WORD.match(text, cut)
    return start + text[broken.end() if broken else cut :].lstrip()


@cache
def _columns(character: str) -> int:
    # Marks, and the later parts of a Korean syllable that is spelt out in letters, share the place of the one before.
    if unicodedata.category(character) in ("Mn", "Me", "Cf") or "\u1160" <= character <= "\u11ff":
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
