"""Makes any text safe and short enough for a menu, a tooltip or a toast."""

import re
import unicodedata
from collections.abc import Callable

# Controls, half an emoji and non-characters break XML. Direction marks would reorder our own words.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def shorten(text: str, columns: int) -> str:
    """One line of about this width. Japanese and Korean characters take two columns."""
    return _cut(one_line(text), columns, lambda character: 2 if unicodedata.east_asian_width(character) in "WF" else 1)


def fit_utf16(text: str, units: int) -> str:
    """Cut to fit a Windows buffer. Most emoji take two units."""
    return _cut(text, units, lambda character: 2 if ord(character) > 0xFFFF else 1)


def joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def _cut(text: str, room: int, size: Callable[[str], int]) -> str:
    if sum(map(size, text)) <= room:
        return text
    kept = ""
    for character in text:
        room -= size(character)
        if room < 1:
            break
        kept += character
    return kept.rstrip() + "…"
