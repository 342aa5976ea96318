"""The server's current conversations, kept so that thousands of scripted runs cost no more to show than one."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Collection, Iterable

from msgspec.structs import replace

from tray_monitor.core.overview import Overview, group_of, make_overview
from tray_monitor.core.records import Conversation, State
from tray_monitor.core.settings import Settings
from tray_monitor.core.sync import LIVE

_COUNTS_FOR_S = Settings().finished_counts_for_s

# The conversations of one row that differ only in their age. The newest stands for the others.
_Shelf = tuple[tuple[str, ...], State, bool, bool]


class Board:
    def __init__(self, conversations: Iterable[Conversation], view: Callable[[Conversation], Conversation]) -> None:
        self._view = view
        self._by_key: dict[str, Conversation] = {}
        self._shelves: dict[_Shelf, list[tuple[int, str]]] = {}  # Each one's `since_us` and key, oldest first.
        for each in conversations:
            self.put(each)

    def get(self, key: str) -> Conversation | None:
        return self._by_key.get(key)

    def of_machines(self, ids: Collection[str]) -> list[Conversation]:
        return [each for each in self._by_key.values() if each.machine_id in ids] if ids else []

    def put(self, conversation: Conversation) -> None:
        self.remove(conversation.key)
        self._by_key[conversation.key] = conversation
        insort(self._shelves.setdefault(_shelf_of(conversation), []), (conversation.since_us, conversation.key))

    def remove(self, key: str) -> None:
        conversation = self._by_key.pop(key, None)
        if conversation and (runs := self._shelves.get(_shelf_of(conversation))):
            at = bisect_left(runs, (conversation.since_us, key))
            if at < len(runs) and runs[at][1] == key:
                del runs[at]
            if not runs:
                del self._shelves[_shelf_of(conversation)]

    def remove_ended(self, before_us: int) -> None:
        for key in [key for key, each in self._by_key.items() if each.ended and each.updated_us <= before_us]:
            self.remove(key)

    def overview(self, now_us: int) -> Overview:
        """A row's `keys` are only those of its stand-ins."""
        return self._glance(now_us)[0]

    def for_peers(self, now_us: int, limit: int) -> tuple[Conversation, ...]:
        """The live ones first, and the machines in turn, so that no machine crowds out another."""
        overview, stand_ins = self._glance(now_us)
        ranked, taken = [], Counter[tuple[bool, str]]()
        for each in (stand_ins[key] for row in overview.rows for key in row.keys):
            is_over = (each.offline_state or each.state) not in LIVE
            taken[is_over, each.machine_id] += 1
            ranked.append(((is_over, taken[is_over, each.machine_id]), each))
        return tuple(each for _, each in sorted(ranked, key=lambda pair: pair[0])[:limit])

    def _glance(self, now_us: int) -> tuple[Overview, dict[str, Conversation]]:
        stand_ins = {runs[-1][1]: self._stand_in(runs, now_us) for runs in self._shelves.values()}
        overview = make_overview(stand_ins.values(), now_us, _COUNTS_FOR_S)
        # What is too old to be listed stays so, unless its machine is only offline.
        for key in stand_ins.keys() - {key for row in overview.rows for key in row.keys}:
            if self._by_key[key].state not in LIVE:
                del self._shelves[_shelf_of(self._by_key[key])]
        return overview, stand_ins

    def _stand_in(self, runs: list[tuple[int, str]], now_us: int) -> Conversation:
        def is_listed(run: tuple[int, str]) -> bool:
            return bool(make_overview([self._view(self._by_key[run[1]])], now_us, _COUNTS_FOR_S).rows)

        newest = self._view(self._by_key[runs[-1][1]])
        if len(runs) == 1:
            return newest
        return replace(newest, runs=len(runs) - (0 if is_listed(runs[0]) else bisect_left(runs, True, key=is_listed)))


def _shelf_of(conversation: Conversation) -> _Shelf:
    return group_of(conversation), conversation.state, conversation.seen, conversation.ended
