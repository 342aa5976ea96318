"""Compares two texts line by line, at a cost that follows their size whatever they hold."""

from difflib import Match, SequenceMatcher
from itertools import accumulate

Line = tuple[str, str]  # Its mark and its text.

KEPT, REMOVED, ADDED, LEFT_OUT = " ", "-", "+", "…"
_CONTEXT_LINES = 3
_STEPS_PER_LINE = 100


class _BoundedMatcher(SequenceMatcher[str]):
    """difflib can take cubic time. Once its steps are used up, what is left counts as replaced: longer, but true."""

    b2j: dict[str, list[int]]

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._steps_left = _STEPS_PER_LINE * (len(old) + len(new))
        self._steps_before = [0, *accumulate(1 + len(self.b2j.get(line, ())) for line in old)]

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        self._steps_left -= self._steps_before[-1 if ahi is None else ahi] - self._steps_before[alo]
        return super().find_longest_match(alo, ahi, blo, bhi) if self._steps_left >= 0 else Match(alo, blo, 0)


def diff(old: str, new: str, *, leave_out_kept: bool = False) -> list[Line]:
    """Only LF ends a line, so a CR stays in its text, and a text that ends in LF has an empty last line."""
    before, after = (text.split("\n") if text else [] for text in (old, new))
    lines: list[Line] = []
    for change, start, end, new_start, new_end in _BoundedMatcher(before, after).get_opcodes():
        if change != "equal":
            lines += [(REMOVED, line) for line in before[start:end]]
            lines += [(ADDED, line) for line in after[new_start:new_end]]
            continue
        kept = [(KEPT, line) for line in before[start:end]]
        head = _CONTEXT_LINES if lines else 0
        tail = 0 if (end, new_end) == (len(before), len(after)) else _CONTEXT_LINES
        if leave_out_kept and (count := len(kept) - head - tail) > 1:
            kept[head : head + count] = [(LEFT_OUT, str(count))]
        lines += kept
    return lines
