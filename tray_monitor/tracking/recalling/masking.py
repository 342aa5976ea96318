"""Masks a long text as an excerpt is masked, but keeps its lines and their indentation.

Secrets are looked for in the text's words with one space between them, which is the form that an excerpt has. That is
done a piece at a time: a pattern holds the interpreter's lock for as long as it searches, and hooks would wait.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from tray_monitor.core.secrets import secret_spans
from tray_monitor.core.secrets.values import MASK, Span

_PIECE = 8000  # characters
_BEFORE = 300  # Also searched, for a label that stands before the piece,
_AFTER = 2100  # and for the end of a secret that begins in it.
_LONGEST_SECRET = 32_000

# Control characters but tab and line feed, halves of an emoji, and the marks that reverse what follows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufeff]")
# A code fence is left out: after "the token:", it would be taken for a quote around a secret.
# Only a known language is left out with it, because any other word there may be the secret.
_LANGUAGE = (
    "bash|c|c#|c[+][+]|cmd|console|cpp|csharp|css|diff|dockerfile|dotenv|env|go|hcl|html|http|ini|java|javascript|js|"
    "json|jsx|kotlin|markdown|md|php|plaintext|powershell|py|python|ruby|rust|sh|shell|sql|swift|text|toml|ts|tsx|txt|"
    "typescript|xml|yaml|yml|zsh"
)
_WORDS_OR_FENCE = re.compile(rf"(?P<fence>(?:```+|~~~+)(?:{_LANGUAGE})?$)|\S+(?: \S+)*", re.MULTILINE)
_LINE_CONTENT = re.compile(r"\S[^\n]*")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text.replace("\r\n", "\n"))


def masked_text(text: str, length: int) -> str:
    """Return the first `length` characters, masked. What follows only helps to recognise a secret across the cut."""
    following = printable(text[length : length + _AFTER])
    text = _masked_once(printable(text[:length]), following, " ")
    # Some secrets are known by standing last in their sentence, and a line's end may be all that ends one.
    text = _masked_once(text, following, " , ")
    # Masking can bring another secret's shape to light.
    return _masked_once(text, "", " ") if MASK in text else text


def _masked_once(text: str, following: str, gap: str) -> str:
    """`gap` stands for each line break or wider space while secrets are looked for."""
    runs = [run for run in _WORDS_OR_FENCE.finditer(text + following) if not run["fence"]]
    line_starts = list(accumulate((len(run[0]) + len(gap) for run in runs), initial=0))

    def in_text(position: int) -> int:
        index = bisect_right(line_starts, position) - 1
        return min(runs[index].start() + position - line_starts[index], runs[index].end())

    pieces: list[str] = []
    done = 0
    for line_start, line_end in _secrets(gap.join(run[0] for run in runs)):
        start, end = in_text(line_start), in_text(line_end)
        if start < len(text):
            pieces += text[done:start], _LINE_CONTENT.sub(MASK, text[start:end])
            done = end
    return "".join(pieces) + text[done:]


def _secrets(line: str) -> Iterator[Span]:
    """In order, and not overlapping."""
    position = 0
    while position < len(line):
        spans = _secrets_of_piece(line, position, last := position + _PIECE + _AFTER)
        if spans and spans[-1][1] == last and " " in line[spans[-1][0] : last]:  # It goes on, as a key block does.
            spans = _secrets_of_piece(line, position, last := position + _PIECE + _LONGEST_SECRET)
        if spans and spans[-1][1] == last:
            word_end = line.find(" ", last)
            spans[-1] = (spans[-1][0], word_end if word_end >= 0 else len(line))
        yield from spans
        position = max(position + _PIECE, spans[-1][1] if spans else 0)


def _secrets_of_piece(line: str, position: int, last: int) -> list[Span]:
    """Those that begin in the piece at `position`, as far as a search up to `last` shows them."""
    first = max(0, position - _BEFORE)
    merged: list[Span] = []
    for start, end in ((first + start, first + end) for start, end in secret_spans(line[first:last])):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif end > position and start < position + _PIECE:
            merged.append((max(start, position), end))
    return merged
