"""Stores what has been read in short transactions. Hooks are answered on the same thread, between them."""

import asyncio
from collections import deque
from collections.abc import Callable, Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.core.parts import Changed, Clock
from tray_monitor.store import imported
from tray_monitor.store.checkpoints import Checkpoints
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import Position
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.importing.filing import Filed, Filing, Past
from tray_monitor.tracking.importing.reading import Result
from tray_monitor.tracking.importing.survey import Transcript
from tray_monitor.tracking.importing.tally import Tally

_ROWS_AT_ONCE = 160
_ROWS_AMONG_HOOKS = 30
_ROWS_OF_A_FILE = 20  # Its conversation and its position cost about as much as this many responses.
_PAUSE_AMONG_HOOKS_S = 0.008
# A hook's connection is accepted, set up and read in separate turns of the event loop.
_TURNS_OF_A_HOOK = 5


class Piece(Struct):
    transcript: Transcript
    result: Result
    past: Past | None = None  # None if the file is no conversation's.
    filed: Filed = Filed.NOT_AT_ALL
    stored: int = 0  # Of its responses.
    listed_from_us: int | None = None  # As it was when its conversation was filed.


class Storing:
    def __init__(
        self,
        database: Database,
        conversations: Conversations,
        is_lull: Callable[[], bool],
        checkpoints: Checkpoints,
        tally: Tally,
        changed: Changed,
        clock: Clock,
        listed_from_us: Callable[[], int],
    ) -> None:
        self._database = database
        self._conversations = conversations
        self._filing = Filing(database, conversations)
        self._is_lull = is_lull
        self._checkpoints = checkpoints
        self._changed = changed
        self._tally = tally
        self._clock = clock
        self._listed_from_us = listed_from_us

    async def store(self, pieces: Sequence[Piece]) -> None:
        """Raises StoreError, after which the pieces are of no more use."""
        waiting = deque(pieces)
        while waiting:
            rows = _ROWS_AT_ONCE if self._is_lull() else _ROWS_AMONG_HOOKS
            listed_from_us = self._listed_from_us()
            with self._conversations.changing() as changed:
                while True:
                    piece = waiting[0]
                    rows -= _ROWS_OF_A_FILE + self._store_some(piece, rows, listed_from_us)
                    if piece.stored == len(piece.result.responses):
                        self._finish(waiting.popleft())
                    if not waiting or len(waiting[0].result.responses) > rows:
                        break
            await self._rest(changed)

    def _store_some(self, piece: Piece, at_most: int, listed_from_us: int) -> int:
        """Returns how many responses that were."""
        if piece.past is None:
            return 0
        if piece.listed_from_us is None:
            piece.filed, piece.listed_from_us = self._filing.describe(piece.past, listed_from_us), listed_from_us
        now_us, some = self._clock(), piece.result.responses[piece.stored : piece.stored + at_most]
        # A row stamped in the future would outrank every true reading of it.
        self._filing.count(piece.past, [each if each.at_us <= now_us else replace(each, at_us=now_us) for each in some])
        piece.stored += len(some)
        return len(some)

    def _finish(self, piece: Piece) -> None:
        """The position is stored last. After a kill the piece is read again, and the ledger counts nothing twice."""
        transcript, result, past = piece.transcript, piece.result, piece.past
        if past:
            self._filing.total(past)
        is_too_old = past and piece.filed is Filed.TOTALS_ONLY and past.last_us <= (piece.listed_from_us or 0)
        # A file whose title was not kept is read from its start again, should its conversation go on.
        position = result.position if piece.filed is Filed.LISTED else Position()
        unlisted_us = past.last_us if past and is_too_old else 0
        folder = transcript.source.folder
        imported.save_file(self._database, folder, transcript.path, result.stamp, position, unlisted_us)
        self._tally.add(result.read_bytes)

    async def _rest(self, changed: Collection[str]) -> None:
        if changed:
            self._changed(changed)
        for _ in range(_TURNS_OF_A_HOOK):
            await asyncio.sleep(0)
        if not self._is_lull():
            await asyncio.sleep(_PAUSE_AMONG_HOOKS_S)
        await self._checkpoints.run_if_due()
