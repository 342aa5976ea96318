"""Makes any text safe and short enough for a menu, a tooltip, a toast or a terminal."""

import re

from tray_monitor.text.columns import clipped

# Controls, half an emoji and non-characters break XML. Direction marks would reorder our own words.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def shorten(text: str, columns: int) -> str:
    """One line of about this width. Japanese and Korean characters take two columns."""
    return clipped(one_line(text), columns)


def fit_utf16(text: str, units: int) -> str:
    """Cut to fit a Windows buffer. Most emoji take two units."""
    return clipped(text, units, lambda part: len(part.encode("utf-16-le", "surrogatepass")) // 2)


def joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))
