"""Finds the secrets in a text, by the kinds that gitleaks, detect-secrets, TruffleHog and secretlint know.

Those scanners report a few sure findings in files, and take their time. Here a short text is masked while an agent
waits, and a doubtful value is masked too. Each module finds secrets by one kind of evidence. In every pattern, a
repetition is bounded or possessive, or starts only once in a run of characters, so that no text makes it backtrack far.
"""

import re

from tray_monitor.core.secrets import addresses, commands, labelled, tokens
from tray_monitor.core.secrets.values import MASK, Span

_FINDERS = (addresses.find, commands.find, labelled.find, tokens.find)
_FULL_WIDTH = re.compile("[\uff01-\uff5e]")
_FULL_WIDTH_OFFSET = ord("Ａ") - ord("A")


def secret_spans(text: str) -> list[Span]:
    """Where the secrets are, in order. Spans may overlap."""
    # One character for another, so that positions hold for `text` too.
    narrow = _FULL_WIDTH.sub(lambda wide: chr(ord(wide[0]) - _FULL_WIDTH_OFFSET), text)
    return sorted(span for find in _FINDERS for span in find(narrow))


def mask_secrets(text: str, length: int, skipped: int = 0) -> str:
    """Return `text[skipped:length]`, masked. The rest only helps to recognise a secret that reaches into that part."""
    pieces: list[str] = []
    position = skipped
    for start, end in secret_spans(text):
        if start >= length:
            break
        if end <= skipped and skipped:
            continue
        if start > position or not pieces:
            pieces += text[position:start], MASK
        position = max(position, end)
    return "".join(pieces) + text[position:length]
