"""The only form in which a prompt, a reply or a request is kept: short, on one line, with secrets masked."""

import re

EXCERPT_CHARACTERS = 200
_MASK = "•••"
# Masking comes before cutting, so that no secret is cut into a shape that is not recognised.
_EXAMINED_CHARACTERS = 2000

_SECRETS = re.compile(
    r"""
      -----BEGIN[A-Z ]*PRIVATE\ KEY.*
    | \b(?:sk|pk|rk|xai)[-_][\w-]{16,}
    | \b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|pypi-|hf_|AIza)[\w-]{16,}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}
    | \beyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?
    | (?P<scheme>://)[^\s/@]+(?=@)
    | (?<![\w.+-])[\w.+-]+@[A-Za-z][\w-]*(?:\.[\w-]+)*\.[A-Za-z]{2,}
    | (?P<label>(?i:\b(?:bearer|basic)\s+))(?=[\w.~+/-]*[\d=])[\w.~+/=-]{12,}
    | (?P<name>(?i:password|passwd|secret|token|api[_-]?key|access[_-]?key|secret[_-]?key)["']?\s*[=:]\s*
               |--(?:password|token|api-key)\s+)
      (?:"[^"]*"?|'[^']*'?|[^\s"',;]+)
    """,
    re.VERBOSE | re.ASCII | re.DOTALL,
)
# Control characters, halves of an emoji, and the marks that reverse the direction of what follows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufeff]")


def plain(text: str | None) -> str | None:
    """One short line of printable text, or None if nothing is left."""
    if not text:
        return None
    line = " ".join(_UNPRINTABLE.sub(" ", text[:_EXAMINED_CHARACTERS]).split())
    return (line if len(line) <= EXCERPT_CHARACTERS else line[: EXCERPT_CHARACTERS - 1] + "…") or None


def excerpt(text: str | None) -> str | None:
    return plain(_SECRETS.sub(_masked, text.lstrip()[:_EXAMINED_CHARACTERS])) if text else None


def _masked(match: re.Match[str]) -> str:
    return (match["scheme"] or match["label"] or match["name"] or "") + _MASK
