"""Masks a long text as an excerpt is masked, but keeps its lines and their indentation.

Secrets are looked for in the text's words with one space between them, which is the form that an excerpt has. That is
done a piece at a time: a pattern holds the interpreter's lock for as long as it searches, and hooks would wait.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from tray_monitor.core.secrets import addresses, commands, labelled, tokens
from tray_monitor.core.secrets.values import MASK, Span

_PIECE = 8000  # characters
_BEFORE = 300  # Also searched, for a label that stands before the piece,
_AFTER = 2100  # and for the end of a secret that begins in it.
_LONGEST_SECRET = 32_000
_MOST_ROUNDS = 3

# Control characters but tab and line feed, halves of an emoji, and the marks that reverse what follows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufeff]")
# A code fence is left out: after "the token:", it would be taken for a quote around a secret.
_WORDS_OR_FENCE = re.compile(r"(?P<fence>(?:```+|~~~+)[a-z+#]{0,12}$)|\S+(?: \S+)*", re.MULTILINE)
_FULL_WIDTH_TO_ASCII = {0xFEE0 + code: code for code in range(0x21, 0x7F)}
_LINE_CONTENT = re.compile(r"\S[^\n]*")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text.replace("\r\n", "\n"))


def masked_text(text: str, length: int) -> str:
    """Return the first `length` characters, masked. What follows only helps to recognise a secret across the cut."""
    text = _masked_once(printable(text[:length]), printable(text[length : length + _AFTER]))
    # Masking can bring another secret's shape to light.
    for _ in range(_MOST_ROUNDS - 1 if MASK in text else 0):
        before, text = text, _masked_once(text, "")
        if text == before:
            break
    return text


def _masked_once(text: str, following: str) -> str:
    runs = [run for run in _WORDS_OR_FENCE.finditer(text + following) if not run["fence"]]
    line_starts = list(accumulate((len(run[0]) + 1 for run in runs), initial=0))

    def in_text(position: int) -> int:
        index = bisect_right(line_starts, position) - 1
        return runs[index].start() + position - line_starts[index]

    pieces: list[str] = []
    done = 0
    for line_start, line_end in _secrets(" ".join(run[0] for run in runs)):
        start, end = in_text(line_start), in_text(line_end)
        if start < len(text):
            pieces += text[done:start], _LINE_CONTENT.sub(MASK, text[start:end])
            done = end
    return "".join(pieces) + text[done:]


def _secrets(line: str) -> list[Span]:
    """In order, and apart from each other."""
    merged: list[Span] = []
    for start, end in _spans(line):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _spans(line: str) -> Iterator[Span]:
    position = 0
    while position < len(line):
        first, piece_end = max(0, position - _BEFORE), position + _PIECE
        for last in (piece_end + _AFTER, piece_end + _LONGEST_SECRET):
            found = ((first + start, first + end) for start, end in _found_in(line[first:last]))
            spans = [(max(start, position), end) for start, end in found if end > position and start < piece_end]
            if all(end < last for _, end in spans):  # Otherwise one goes on, as a key block does.
                break
        yield from spans
        position = piece_end


def _found_in(piece: str) -> list[Span]:
    narrow = piece.translate(_FULL_WIDTH_TO_ASCII)
    return sorted(span for kind in (addresses, commands, labelled, tokens) for span in kind.find(narrow))
