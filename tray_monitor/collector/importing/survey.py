"""Finds the transcripts that have changed, by their sizes and times. Blocks: keep it off the event loop."""

import stat
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from tray_monitor.collector.importing.sources import Source
from tray_monitor.collector.tail import Stamp
from tray_monitor.store import imported
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import Position
from tray_monitor.system.home import Home


class Transcript(Struct, frozen=True):
    source: Source
    path: str
    stamp: Stamp
    position: Position

    @property
    def unread_bytes(self) -> int:
        size = self.stamp[0]
        return size - self.position.offset if size >= self.position.offset else size


class Survey(Struct, frozen=True):
    digest: int  # Of all that the outcome depends on, but for the store.
    count: int
    due: list[Transcript]
    gone: list[int]  # The store's names for files that are no longer there.


def survey(home: Home, source: Source, listed_from_us: int, settled: int | None) -> Survey:
    """`settled` is the digest of a survey that left nothing to do. While it holds, the store is not even opened."""
    if not source.is_connected(home):
        return Survey(0, 0, [], [])
    if settled is not None:
        digest, count = listed_from_us, 0
        for found in _stamps(source):
            digest, count = digest + hash(found), count + 1
        if digest == settled:
            return Survey(digest, count, [], [])
    digest, count, due = listed_from_us, 0, []
    with Database.reading(home) as database:
        known = imported.stamps(database, source.folder)
        for path, stamp in _stamps(source):
            digest, count = digest + hash((path, stamp)), count + 1
            read_at, unlisted_us = known.pop(imported.name_of(path), (None, 0))
            if stamp != read_at or unlisted_us > listed_from_us:
                due.append(Transcript(source, path, stamp, imported.position(database, source.folder, path)))
    # An empty folder may be a drive that is not plugged in.
    return Survey(digest, count, due, list(known) if count else [])


def _stamps(source: Source) -> Iterator[tuple[str, Stamp]]:
    for path in source.reader().past_transcripts():
        if stamp := _stamp(path):
            yield str(path), stamp


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None
