"""The table's price lists for the products in use, kept in the data folder so that a cost seldom needs a process."""

import logging
import os
import sys
import threading
import time
import zlib
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

import msgspec

from tray_monitor import __version__
from tray_monitor.core.pricing import PriceList, Product
from tray_monitor.system.atomic import write_atomically
from tray_monitor.system.home import Home

log = logging.getLogger(__name__)

_RETRY_S = 60

Lists = dict[Product, PriceList]


class TableLists:
    """For any thread. While the table cannot be read, costs are unknown."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._known: tuple[str, Lists] = ("", {})  # Replaced whole, so that a reader needs no lock.
        self._reading = threading.Lock()
        self._not_before_s = 0.0

    def _version(self) -> str:
        return f"{_program_version()} {file_stamp(self._home.price_table)}"

    def of(self, products: Collection[Product]) -> Lists:
        """Blocks for about a second if a product is new. A product is left out while its prices cannot be read."""
        version, lists = self._known
        if version != self._version() or not all(each in lists for each in products):
            with self._reading:
                lists = self._complete(products)
        return {each: lists[each] for each in products if each in lists}

    def _complete(self, products: Collection[Product]) -> Lists:
        version = self._version()
        lists = self._load(version) | (self._known[1] if self._known[0] == version else {})
        new = sorted(set(products) - lists.keys())
        if new and time.monotonic() >= self._not_before_s:
            from tray_monitor.prices import worker  # Seldom needed, and `usage` has to start quickly.

            try:
                lists |= zip(new, worker.read_price_lists(self._home, new), strict=True)
                self._save(version, lists)
            except worker.WorkerFailed as error:
                log.error("Cannot read the price table, so some costs are unknown: %s", error)
                self._not_before_s = time.monotonic() + _RETRY_S
        self._known = (version, lists)
        return lists

    def _load(self, version: str) -> Lists:
        with suppress(OSError, ValueError):
            seal, _, content = self._home.price_lists.read_bytes().partition(b"\n")
            if seal == _seal(version, content):
                return dict(msgspec.json.decode(content, type=list[tuple[Product, PriceList]]))
        return {}

    def _save(self, version: str, lists: Lists) -> None:
        """Of two processes that save at once, one loses its additions, and only has to look them up again."""
        content = msgspec.json.encode(list(lists.items()))
        with suppress(OSError):  # In a read-only folder, each process looks them up for itself.
            write_atomically(self._home.price_lists, _seal(version, content) + b"\n" + content)


def file_stamp(path: Path | str) -> str:
    """Changes when the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return "none"
    return f"{status.st_size}-{status.st_mtime_ns}"


def _seal(version: str, content: bytes) -> bytes:
    return f"{version} {zlib.crc32(content)}".encode()


@cache
def _program_version() -> str:
    """Of the library's table and of our rules for it. Asking importlib.metadata would take longer than `usage` may."""
    if getattr(sys, "frozen", False):
        from tray_monitor.system.launch import console_words

        return f"{__version__} {file_stamp(console_words()[0])}"  # The same for the windowed program.
    library = PathFinder.find_spec("genai_prices")
    origin, here = Path(library.origin if library and library.origin else "missing"), Path(__file__)
    rules = [here.with_name(name) for name in ("names.py", "lookup.py", "table.py")]
    files = [origin, origin.with_name("data.py"), here.parents[1] / "core" / "pricing.py", *rules]
    return " ".join([__version__, *map(file_stamp, files)])
