"""Counts the lines that an edit added and removed, as `git diff --numstat` would."""

from collections.abc import Iterable

Counts = tuple[int | None, int | None]  # Added and removed.
UNKNOWN: Counts = (None, None)

_MOST_COMPARED_LINES = 5000


def of_patch(lines: Iterable[object]) -> Counts:
    """Count in the hunks of a unified diff, without its two heading lines."""
    marks = [line[:1] for line in lines if isinstance(line, str)]
    return marks.count("+"), marks.count("-")


def between(old: str | None, new: str | None) -> Counts:
    """Count by comparing two texts. None is an empty one."""
    before, after = _lines(old), _lines(new)
    for _ in ("end", "start"):
        while before and after and before[-1] == after[-1]:
            del before[-1], after[-1]
        before.reverse()
        after.reverse()
    if before and after and max(len(before), len(after)) > _MOST_COMPARED_LINES:
        return UNKNOWN
    kept = _common_length(before, after) if before and after else 0
    return len(after) - kept, len(before) - kept


def _lines(text: str | None) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _common_length(before: list[str], after: list[str]) -> int:
    """The length of the longest common subsequence, by the bit-vector method. difflib can take minutes."""
    places: dict[str, int] = {}
    for index, line in enumerate(before):
        places[line] = places.get(line, 0) | 1 << index
    unmatched = every = (1 << len(before)) - 1
    for line in after:
        matches = unmatched & places.get(line, 0)
        unmatched = ((unmatched + matches) | (unmatched - matches)) & every
    return len(before) - unmatched.bit_count()
