"""The only form in which a prompt, a reply or a request is kept: short, on one line, with secrets masked."""

import re

EXCERPT_CHARACTERS = 200
# The first is enough to fill an excerpt, unless masks and white space take up much of it.
_EXAMINED_CHARACTERS = (220, 2000)
# Read beyond what is examined and never shown, so that a secret across that limit is still recognised.
_CONTEXT_CHARACTERS = 200
_MOST_ROUNDS = 8  # Two or three are usual.

# Control characters, halves of an emoji, and the marks that reverse the direction of what follows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufeff]")
_UNUSUAL_SPACE = re.compile(r"[^\S ]")


def plain(text: str | None) -> str | None:
    """Return the text as one short printable line, or None if nothing is left."""
    return (_shortened(_one_line(text[: _EXAMINED_CHARACTERS[-1]])) or None) if text else None


def excerpt(text: str | None) -> str | None:
    """Return the text as `plain` does, with secrets masked. The excerpt of an excerpt is the same text."""
    line = (text or "").lstrip()
    # Joining lines, cutting and masking can each bring a secret's shape to light.
    for _ in range(_MOST_ROUNDS):
        before, line = line, _masked_line(line)
        if line == before:
            break
    return line or None


def masked_from(text: str, start: int) -> str:
    """Return the text from `start` on as one line, with each secret masked, even one that begins before."""
    from tray_monitor.core.secrets import mask_secrets

    return _one_line(mask_secrets(_spaced(text), len(text), start))


def _spaced(text: str) -> str:
    return _UNUSUAL_SPACE.sub(" ", _UNPRINTABLE.sub(" ", text))


def _masked_line(text: str) -> str:
    """Masking comes before cutting, so that no secret is cut into a shape that is not recognised."""
    # Compiling the patterns takes a while, and most commands need only `plain`.
    from tray_monitor.core.secrets import mask_secrets

    for examined in _EXAMINED_CHARACTERS:
        read = examined + _CONTEXT_CHARACTERS
        spaced = _spaced(text[:read])
        line = _one_line(mask_secrets(spaced + "…" if len(text) > read else spaced, examined))
        if len(text) <= examined or len(line) > EXCERPT_CHARACTERS:
            return _shortened(line)
    return line and _shortened(line + "…")


def _one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def _shortened(line: str) -> str:
    return line if len(line) <= EXCERPT_CHARACTERS else line[: EXCERPT_CHARACTERS - 1] + "…"
