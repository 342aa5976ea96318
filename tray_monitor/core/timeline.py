"""A conversation's state changes, as turns made of working and waiting time."""

from collections.abc import Sequence
from itertools import zip_longest

from msgspec import Struct

from tray_monitor.core.records import Change, State

WITHIN_A_TURN = (State.WORKING, State.NEEDS_YOU, State.UNKNOWN)


class Span(Struct, frozen=True):
    state: State
    from_us: int
    to_us: int | None  # None while it lasts.


class TurnSpans(Struct, frozen=True):
    spans: tuple[Span, ...]
    outcome: State | None


def split_into_turns(changes: Sequence[Change]) -> list[TurnSpans]:
    turns: list[TurnSpans] = []
    spans: list[Span] = []
    for change, following in zip_longest(changes, changes[1:]):
        if not _ends_turn(change, following):
            spans.append(Span(change.state, change.at_us, following.at_us if following else None))
            continue
        # A turn that was given up, or whose end is not known, lasted only until its last sign of life.
        while spans and spans[-1].state is State.UNKNOWN and change.state in (State.UNKNOWN, State.INTERRUPTED):
            spans.pop()
        if spans:
            turns.append(TurnSpans(tuple(spans), change.state))
            spans = []
    return [*turns, TurnSpans(tuple(spans), None)] if spans else turns


def _ends_turn(change: Change, following: Change | None) -> bool:
    """Whether a change is a turn's outcome. An `unknown` that has a length is only a silence within the turn."""
    if change.state is State.UNKNOWN:
        return following is None or following.at_us == change.at_us
    return change.state not in WITHIN_A_TURN
