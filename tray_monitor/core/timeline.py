"""A conversation's state changes, as turns made of working and waiting time, each with its prompt."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import zip_longest

from msgspec import Struct

from tray_monitor.core.records import Change, State

WITHIN_A_TURN = (State.WORKING, State.NEEDS_YOU, State.UNKNOWN)


class Span(Struct, frozen=True):
    state: State
    from_us: int
    to_us: int | None  # None while it lasts.


class Prompt(Struct, frozen=True, omit_defaults=True):
    """An excerpt of what the user sent."""

    at_us: int
    text: str
    turn_us: int | None = None  # A time within the turn that it began. None if it joined one, or its hook was missed.
    # Only the PC has these, for core/turn_prompts.py:
    queue_us: int | None = None  # If it was queued, when the first prompt of that queue was.
    by_timer: bool = False  # It seems to be a timer's, so it is neither shown nor sent.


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


def opening_prompts(turns: Sequence[TurnSpans], prompts: Sequence[Prompt]) -> list[str | None]:
    """Return the text that began each turn, or None. The prompts are in order of time."""
    starts_us = [turn.spans[0].from_us for turn in turns]
    texts: list[str | None] = [None] * len(turns)
    for prompt in prompts:
        if prompt.turn_us and (place := bisect_right(starts_us, prompt.turn_us) - 1) >= 0:
            ended_us = turns[place].spans[-1].to_us
            if ended_us is None or prompt.turn_us <= ended_us:  # A turn of which only the end was seen has no spans.
                texts[place] = texts[place] or prompt.text
    return texts


def _ends_turn(change: Change, following: Change | None) -> bool:
    """Whether a change is a turn's outcome. An `unknown` that has a length is only a silence within the turn."""
    if change.state is State.UNKNOWN:
        return following is None or following.at_us == change.at_us
    return change.state not in WITHIN_A_TURN
