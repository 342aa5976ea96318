"""How commands print."""

import json
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import accumulate

import click

from tray_monitor.core.excerpts import plain

UNKNOWN = "-"


def print_json(document: object) -> None:
    click.echo(json.dumps(document, ensure_ascii=False, indent=2))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]], *, numbers: int = 0) -> None:
    """The last so many columns are `numbers`, which line up on the right."""
    columns = []
    for place, column in enumerate(zip(header, *rows, strict=True), -len(header)):
        cells = [UNKNOWN if cell is None else str(cell) for cell in column]
        if place >= -numbers:
            widest = max(map(len, cells))
            columns.append([cell.rjust(widest) for cell in cells])
        else:
            cells = [plain(cell) or "" for cell in cells]
            widest = max(map(_width, cells))
            columns.append([cell + " " * (widest - _width(cell)) for cell in cells])
    click.echo("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def clipped(text: str, columns: int) -> str:
    if _width(text) <= columns:
        return text
    return text[: bisect_left(list(accumulate(map(_width, text))), columns)] + "…"


def local_time(iso_time: str) -> str:
    return datetime.fromisoformat(iso_time).astimezone().strftime("%Y-%m-%d %H:%M:%S")


def _width(text: str) -> int:
    """In terminal columns: a Japanese or Korean character takes two."""
    return len(text) if text.isascii() else sum(map(_columns, text))


@cache
def _columns(character: str) -> int:
    # Marks, and the later parts of a Korean syllable that is spelt out in letters, share the place of the one before.
    if unicodedata.category(character) in ("Mn", "Me", "Cf") or "\u1160" <= character <= "\u11ff":
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
