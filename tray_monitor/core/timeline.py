"""A conversation's state changes, as turns made of working and waiting time."""

from collections.abc import Sequence
from itertools import zip_longest

from msgspec import Struct

from tray_monitor.core.records import Change, State

_WITHIN_A_TURN = (State.WORKING, State.NEEDS_YOU, State.UNKNOWN)


class Span(Struct, frozen=True):
    state: State
    from_us: int
    to_us: int | None  # None while it lasts.


class TurnSpans(Struct, frozen=True):
    spans: tuple[Span, ...]
    outcome: State | None


def split_into_turns(changes: Sequence[Change]) -> list[TurnSpans]:
    turns, spans = [], []
    for change, following in zip_longest(changes, changes[1:]):
        if change.state in _WITHIN_A_TURN and (following or change.state is not State.UNKNOWN):
            spans.append(Span(change.state, change.at_us, following.at_us if following else None))
        elif spans:
            turns.append(TurnSpans(tuple(spans), change.state))
            spans = []
    return [*turns, TurnSpans(tuple(spans), None)] if spans else turns
