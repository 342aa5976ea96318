"""Puts prices to the stored sums. Nothing is priced ahead, so a new price applies to the past at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from heapq import nlargest
from typing import TypeVar

from tray_monitor.core.pricing import cost_of
from tray_monitor.core.records import Usage
from tray_monitor.core.usage import NOTHING, PICODOLLARS, Figures, Kind, Run, added, expense, runs_at_one_price
from tray_monitor.core.usage_query import Step
from tray_monitor.prices.chosen import chosen_lists
from tray_monitor.store import priced_sums, usage
from tray_monitor.store.database import Database
from tray_monitor.store.priced_sums import Cell, PricedRun, Split
from tray_monitor.store.usage import Days, Piece

_SMALLEST_BAND = 0
_Key = TypeVar("_Key")


class Costing:
    """The usage of some days. Most is priced by SQL, and only the days near a change of price piece by piece."""

    def __init__(self, database: Database, days: Days) -> None:
        self._database = database
        self._days = days
        days_by_kind = usage.days_by_kind(database, days)
        self.days_in_use = {day for used_on in days_by_kind.values() for day in used_on}
        self._pricer = _Pricer(database, days_by_kind)
        self._bands = usage.bands(database)
        self._steady: list[PricedRun] = []
        pieces: list[Piece] = []
        for stored, used_on in days_by_kind.items():
            for run in runs_at_one_price(self._pricer.lists[stored], used_on):
                if run.span_us:
                    self._steady += self._charges(stored, run, run.span_us)
                else:
                    for band in self._bands:
                        pieces += usage.pieces_of_run(database, stored, band, run, days)
        self._pieces = list(self._pricer.priced(pieces))

    @property
    def unpriced_models(self) -> list[str]:
        return sorted(self._pricer.unpriced_models - {""})

    def by_day(self, split: Split, step: Step) -> dict[Cell, Figures]:
        kinds = self._pricer.kinds
        runs = [each._replace(name=_name(kinds[each.kind], split)) for each in self._steady]
        more = (
            ((piece.day, piece.project if split == "project" else _name(kinds[piece.kind], split)), figures)
            for piece, figures in self._pieces
        )
        return _merged(priced_sums.sums_by_day(self._database, runs, self._days, split, step), more)

    def by_conversation(self, limit: int | None) -> tuple[dict[str, Figures], int]:
        """The most expensive first, up to the limit, and how many there are in all."""
        more = [(piece.conversation, figures) for piece, figures in self._pieces]
        candidates, keys = None, {key for key, _ in more}
        if limit:
            expenses = priced_sums.expenses(self._database, self._steady, self._days)
            candidates = keys | {key for _, _, key in nlargest(limit, expenses)}
            keys |= {key for _, _, key in expenses}
        sums = _merged(priced_sums.sums_by_conversation(self._database, self._steady, self._days, candidates), more)
        ranked = sorted(sums, key=lambda key: (expense(sums[key]), key), reverse=True)
        return {key: sums[key] for key in ranked[:limit]}, len(keys | sums.keys())

    def _charges(self, stored: str, run: Run, span_us: tuple[int, int]) -> Iterator[PricedRun]:
        """All requests are charged as the smallest are. So a band's sums are read only if it costs something else."""
        kind, prices = self._pricer.kinds[stored], self._pricer.lists[stored]
        if (rates := prices.rates(*span_us, _SMALLEST_BAND)) is None:
            self._pricer.unpriced_models.add(kind.model)
        base = kind.charge(rates)
        yield PricedRun(stored, None, run, base)
        for band in self._bands:
            if base and (own := kind.charge(prices.rates(*span_us, band))) and (extra := own.over(base)):
                yield PricedRun(stored, band, run, extra)


def conversation_by_model(database: Database, key: str) -> tuple[list[tuple[str | None, Figures]], list[str]]:
    """Its sums, each with its model, and the models that have no price."""
    pieces = list(usage.pieces_of_conversation(database, key))
    pricer = _Pricer(database, {each.kind for each in pieces})
    named = [(_name(pricer.kinds[piece.kind], "model"), figures) for piece, figures in pricer.priced(pieces)]
    return named, sorted(pricer.unpriced_models - {""})


class _Pricer:
    def __init__(self, database: Database, stored_kinds: Iterable[str]) -> None:
        self._database = database
        self.kinds = {stored: usage.read_kind(stored) for stored in stored_kinds}
        lists = chosen_lists(database, {kind.product for kind in self.kinds.values()})
        self.lists = {stored: lists[kind.product] for stored, kind in self.kinds.items()}
        self.unpriced_models: set[str] = set()

    def priced(self, pieces: Iterable[Piece]) -> Iterator[tuple[Piece, Figures]]:
        across_a_change = []
        for piece in pieces:
            if self.lists[piece.kind].is_steady(piece.first_us, piece.last_us):
                yield piece, self._figures(piece)
            else:
                across_a_change.append(piece)
        if across_a_change:
            yield from ((each, self._figures(each)) for each in usage.finer_pieces(self._database, across_a_change))

    def _figures(self, piece: Piece) -> Figures:
        kind, tokens = self.kinds[piece.kind], (piece.input, piece.cache_write, piece.cache_read, piece.output)
        rates = self.lists[piece.kind].rates(piece.first_us, piece.last_us, piece.band)
        if rates is None:
            self.unpriced_models.add(kind.model)
        cost = cost_of(
            rates,
            Usage(*tokens),
            responses=piece.responses,
            cache_write_1h=piece.cache_write_1h,
            web_searches=piece.web_searches,
            partial=bool(kind.partial),
        )
        if cost is None:
            return (piece.responses, *tokens, None, 1, 0)
        return (piece.responses, *tokens, round(cost.usd * PICODOLLARS), 0, cost.lower_bound)


def _merged(sums: dict[_Key, Figures], more: Iterable[tuple[_Key, Figures]]) -> dict[_Key, Figures]:
    groups: defaultdict[_Key, list[Figures]] = defaultdict(list)
    for key, figures in more:
        groups[key].append(figures)
    return sums | {key: added([*parts, sums.get(key, NOTHING)]) for key, parts in groups.items()}


def _name(kind: Kind, split: Split) -> str | None:
    return kind.agent if split == "agent" else (kind.model or None) if split == "model" else None
