"""Stores what has been read in short transactions. Hooks are answered on the same thread, between them."""

import asyncio
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.core.parts import Changed, Clock
from tray_monitor.store import imported
from tray_monitor.store.checkpoints import Checkpoints
from tray_monitor.store.shapes import Position
from tray_monitor.tracking.importing.history_writer import HistoryWriter, Kept, PastConversation
from tray_monitor.tracking.importing.progress_meter import ProgressMeter
from tray_monitor.tracking.importing.read_job import Result
from tray_monitor.tracking.importing.survey import Transcript
from tray_monitor.tracking.steps import give_way

ROWS_AT_ONCE = 160
ROWS_AMONG_HOOKS = 30
_ROWS_OF_A_FILE = 20  # Its conversation and its position cost about as much as this many responses.
_PAUSE_AMONG_HOOKS_S = 0.008


class Piece(Struct):
    transcript: Transcript
    result: Result
    past: PastConversation | None = None  # None if the file is no conversation's.
    kept: Kept = Kept.NOT_AT_ALL
    stored: int = 0  # How many of its responses have been stored.
    listed_from_us: int | None = None  # The start of the history when its conversation was stored.


@dataclass
class StepWriter:
    history: HistoryWriter
    is_lull: Callable[[], bool]
    checkpoints: Checkpoints
    meter: ProgressMeter
    changed: Changed
    clock: Clock
    listed_from_us: Callable[[], int]

    async def store(self, pieces: Sequence[Piece]) -> None:
        """Store the pieces, a few rows at a time. Raises StoreError, after which the pieces must be read again."""
        waiting = deque(pieces)
        while waiting:
            rows = ROWS_AT_ONCE if self.is_lull() else ROWS_AMONG_HOOKS
            listed_from_us = self.listed_from_us()
            with self.history.conversations.changing() as changed:
                while True:
                    piece = waiting[0]
                    rows -= _ROWS_OF_A_FILE + self._store_some(piece, rows, listed_from_us)
                    if piece.stored == len(piece.result.responses):
                        self._finish(waiting.popleft())
                    if not waiting or len(waiting[0].result.responses) > rows:
                        break
            await self._yield_to_hooks(changed)

    def _store_some(self, piece: Piece, at_most: int, listed_from_us: int) -> int:
        """Store at most so many of the piece's remaining responses, and return how many were stored."""
        if piece.past is None:
            return 0
        if piece.listed_from_us is None:
            piece.kept, piece.listed_from_us = self.history.describe(piece.past, listed_from_us), listed_from_us
        now_us, some = self.clock(), piece.result.responses[piece.stored : piece.stored + at_most]
        # A row stamped in the future would outrank every true reading of it.
        self.history.count(piece.past, [each if each.at_us <= now_us else replace(each, at_us=now_us) for each in some])
        piece.stored += len(some)
        return len(some)

    def _finish(self, piece: Piece) -> None:
        """Save the file's position, last of all. After a kill the piece is read again, and nothing counts twice."""
        transcript, result, past = piece.transcript, piece.result, piece.past
        if past:
            self.history.total(past)
        is_too_old = past and piece.kept is Kept.TOTALS_ONLY and past.last_us <= (piece.listed_from_us or 0)
        # A file whose title was not kept is read from its start again, should its conversation go on.
        position = result.position if piece.kept is Kept.LISTED else Position()
        unlisted_us = past.last_us if past and is_too_old else 0
        folder = transcript.source.folder
        imported.save_file(self.history.database, folder, transcript.path, result.stamp, position, unlisted_us)
        self.meter.add(result.read_bytes)

    async def _yield_to_hooks(self, changed: Collection[str]) -> None:
        if changed:
            self.changed(changed)
        await give_way()
        if not self.is_lull():
            await asyncio.sleep(_PAUSE_AMONG_HOOKS_S)
        await self.checkpoints.run_if_due()
