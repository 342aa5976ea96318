"""One pass of the import: reads the files that are due, and stores them in short steps."""

import asyncio
import os
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from tray_monitor.agents.agent import Outline
from tray_monitor.collector.conversations import Clock, Conversations
from tray_monitor.collector.importing.filing import Filed, Filing, Past
from tray_monitor.collector.importing.pace import Pace
from tray_monitor.collector.importing.reach import Reach
from tray_monitor.collector.importing.reading import Job, Result
from tray_monitor.collector.importing.sources import Source
from tray_monitor.collector.importing.survey import Transcript
from tray_monitor.collector.importing.tally import Tally
from tray_monitor.collector.importing.workers import Worker
from tray_monitor.store import imported
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import Position
from tray_monitor.system.background import ends_within, in_background

STALL_S = 20.0
_ONE_WORKER_BYTES = 1024 * 1024  # Less is read on a thread, sooner than a process could start.
_TWO_WORKERS_BYTES = 32 * 1024 * 1024
_PIECES_AHEAD = 12  # The workers go on while the store waits for the disk.


class Undone(Struct):
    """What a pass has left of one folder."""

    unreadable: list[str] = field(default_factory=list)
    hung: str | None = None  # The file at which its drive stalled,
    hanging: Future[Result] | None = None  # and the read of that file.
    is_stopped: bool = False  # Its WSL distribution has shut down.


class _Piece(Struct, frozen=True):
    transcript: Transcript
    result: Result
    past: Past | None  # None if the file is no conversation's.


class Pass:
    def __init__(
        self,
        database: Database,
        conversations: Conversations,
        pace: Pace,
        tally: Tally,
        reach: Reach,
        clock: Clock,
        listed_from_us: Callable[[], int],
    ) -> None:
        self._database = database
        self._conversations = conversations
        self._filing = Filing(database, conversations)
        self._pace = pace
        self._tally = tally
        self._reach = reach
        self._clock = clock
        self._listed_from_us = listed_from_us
        self._undone: defaultdict[Source, Undone] = defaultdict(Undone)
        self._pieces: asyncio.Queue[_Piece | None] = asyncio.Queue(_PIECES_AHEAD)

    async def run(self, due: Sequence[Transcript]) -> dict[Source, Undone]:
        """Raises StoreError. What was stored until then stays."""
        waiting, size = deque(due), sum(each.unread_bytes for each in due)
        lanes = 2 if size >= _TWO_WORKERS_BYTES and len(due) > 1 and (os.cpu_count() or 1) > 1 else 1
        readers = [self._read_all(waiting, has_process=size >= _ONE_WORKER_BYTES) for _ in range(lanes)]
        await _together(*readers, self._store_all(lanes))
        return self._undone

    async def _read_all(self, waiting: deque[Transcript], *, has_process: bool) -> None:
        worker = Worker(has_process=has_process)
        try:
            while waiting:
                transcript = waiting.popleft()
                undone = self._undone[transcript.source]
                if not (undone.hung or undone.is_stopped) and not await self._read(transcript, worker):
                    worker.close()
                    worker = Worker(has_process=has_process)
        finally:
            worker.close()
        await self._pieces.put(None)

    async def _read(self, transcript: Transcript, worker: Worker) -> bool:
        """False if the worker hangs."""
        source, position = transcript.source, transcript.position
        folder, path = os.fsencode(source.folder), os.fsencode(transcript.path)
        past, undone = None, self._undone[source]
        while True:
            if not await self._reach.is_running(source):
                undone.is_stopped = True
                return True
            job = Job(source.agent, folder, path, position, min(transcript.modified_ns // 1000, self._clock()))
            reading = in_background(partial(worker.read, job))
            if not await ends_within(reading, STALL_S):
                undone.hung, undone.hanging = transcript.path, reading
                return False
            result = reading.result()
            if result.outcome == "read":
                past = await self._extend(past, source, result)
                await self._pieces.put(_Piece(transcript, result, past))
            elif result.outcome == "foreign":
                await self._pieces.put(_Piece(transcript, replace(result, stamp=transcript.stamp), None))
            elif result.outcome == "failed":
                undone.unreadable.append(transcript.path)
            if result.outcome != "read" or result.stamp:
                return True
            position = result.position

    async def _extend(self, past: Past | None, source: Source, result: Result) -> Past:
        outline, now_us = (past.outline if past else Outline()).then(result.outline), self._clock()
        if outline.last_us is None:
            for response in result.responses:
                outline.include(response.at_us)
        return Past(
            source,
            result.conversation,
            outline,
            first_us=min(outline.first_us or 0, now_us),
            last_us=min(outline.last_us or 0, now_us),
            place=past.place if past and past.place else await self._reach.place_of(source, outline),
            has_usage=bool(result.responses or (past and past.has_usage)),
            has_copies=bool(past and past.has_copies) or any(each.copied for each in result.responses),
        )

    async def _store_all(self, lanes: int) -> None:
        while lanes:
            if (piece := await self._pieces.get()) is None:
                lanes -= 1
            elif piece.past:
                await self._store(piece, piece.past)
            else:
                with self._database.transaction():
                    self._note_position(piece, Filed.NOT_AT_ALL, 0)
                await self._pace.rest()

    async def _store(self, piece: _Piece, past: Past) -> None:
        """The position is stored last. After a kill the piece is read again, and the ledger counts nothing twice."""
        now_us, listed_from_us = self._clock(), self._listed_from_us()
        responses = [each if each.at_us <= now_us else replace(each, at_us=now_us) for each in piece.result.responses]
        start, filed = 0, None
        while filed is None or start < len(responses):
            end = start + self._pace.rows_at_once()
            with self._conversations.changing() as changed:
                filed = filed or self._filing.describe(past, listed_from_us)
                self._filing.count(past, responses[start:end])
                if end >= len(responses):
                    self._filing.total(past)
                    is_too_old = filed is Filed.TOTALS_ONLY and past.last_us <= listed_from_us
                    self._note_position(piece, filed, past.last_us if is_too_old else 0)
            start = end
            await self._pace.rest(changed)

    def _note_position(self, piece: _Piece, filed: Filed, unlisted_us: int) -> None:
        transcript, result = piece.transcript, piece.result
        # A file whose title was not kept is read from its start again, should its conversation go on.
        position = result.position if filed is Filed.LISTED else Position()
        imported.save_file(
            self._database, transcript.source.folder, transcript.path, result.stamp, position, unlisted_us
        )
        self._tally.add(result.read_bytes if piece.past else transcript.unread_bytes)


async def _together(*jobs: Awaitable[None]) -> None:
    """The first error ends them all, and is raised as it is."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
