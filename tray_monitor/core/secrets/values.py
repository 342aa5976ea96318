"""Reads the value that follows a label or an option, and judges how much it looks like a secret."""

import re
from enum import IntEnum
from typing import NamedTuple

MASK = "•••"

Span = tuple[int, int]


class Look(IntEnum):
    """Ranks how much a value looks like a secret. The weaker the evidence around it, the higher it must rank."""

    STAND_IN = 0  # $TOKEN, <password>, null
    PATH = 1
    PROSE = 2  # A word that goes on with the sentence: "the", "required".
    WORDS = 3  # swordfish, user_id
    ODD = 4  # hunter2, 123456, or anything in quotes
    OPAQUE = 5  # a8f3k2m9x1


class Value(NamedTuple):
    start: int
    end: int
    text: str  # Without its quotes, which `start` and `end` include.
    quoted: bool

    @property
    def span(self) -> Span:
        return self.start, self.end


_QUOTED = re.compile(
    r"""
    (?:[bfru@$N](?=["']))?
    (?: (?P<quote>\"{3}|'{3}|\\{1,3}["']|["'`]) (?![),;\]}]*+(?:\s|$))  # Otherwise the quote closes the label's string.
        (?P<straight>(?:(?!(?P=quote))(?:\\.|.)|(?P=quote){2}(?=\w))*+) (?P=quote)?
      | [「『“‘] (?P<curly>[^」』”’]*+) .? )
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
# A quote only ends the label's own string or code span if that was opened just before, and code or a sentence goes on.
_OPENED = re.compile(r"""(?<![!-')+-~])(["'`])[\w$/-][^"'`]*+\1\Z""", re.ASCII)
_GOES_ON = re.compile(r"""["'`](?:\)\.[a-z]+\(|\+[A-Za-z_]|[.:!?*]++(?:\s|$)|[^ -~])""", re.ASCII)
_OPENED_WITHIN = 80  # characters
# A password can hold any punctuation, so a mark ends the value only where what follows shows it to be syntax.
_BARE = re.compile(
    r"""
    (?: \$?\{\{[^{}]{0,80}\}\} | \$\([^()]{0,80}\) | \{[^{}"':]{1,80}\}(?=;) | \\[ ]
      | (?! [;,&][ ]?[A-Za-z_][\w. -]{0,30}= | && | </ | \\[nr"] | ["'`][,;:.)\]}>/]*+(?:[\s"']|$|[^ -~]) | ,["'] )
        [!-~\xa1-\u04ff€•…] )++
    """,
    re.VERBOSE | re.ASCII,
)
_BARE_CJK = re.compile(r"""[^\s、。「」"',;()]{1,100}+""")
_TRAILING_PUNCTUATION = ".,;:()]}>"

_STAND_IN = re.compile(
    r"""
      \$(?:[A-Z_]++\d?|[A-Z]\w*_\w+|[a-z]+_[a-z_]+|[a-z]*(?:pass|password|pwd?|token|key|secret)|[a-z]+(?:[A-Z][a-z]+)+)
    | \$(?:\d|env:\w+) | \$\{[\w.]+\}? | \$\([^()]*\)? | \$?\{\{[^{}]*\}{0,2}
    | %[A-Z_]+% | %s | \{[a-z_]*(?:pass|pw|token|key|secret)[a-z_]*\}? | <[A-Za-z _-]+>?
    | (?:process\.env|import\.meta|os|env|self|this|settings|config|secrets|var|req|request|args)
      \.[A-Za-z_.]+(?:[(\[].*)?
    | (?i:true|false|null|none|nil|undefined|yes|no|on|off|str|string|int|bool|boolean|bytes|number|any)
    | [*•…]+ | [\W_]{0,3}
    """,
    re.VERBOSE,
)
_CALL = re.compile(
    r"""[A-Za-z_.]+(?:\(\)|[(\[]["'].*)|[a-z][a-z\d]*+(?:[_.][a-z][a-z\d]*+)++\((?:[a-z_].*)?|(?:Optional|list)\[.*"""
    r"|(?:(?:[a-z][A-Za-z]*+\.)++[a-z]++|get|read|load|fetch|create|generate|hash)(?:[A-Z][a-z]++)++\([A-Za-z_.]*"
)
_PATH = re.compile(
    r"(?:~|\.\.?|[A-Z]:|\$\w+)[/\\][\w./\\ -]*|/[a-z]+(?:/[\w. -]*)*+|https?://.*"
    r"|[\w./\\-]+\.(?:pem|key|crt|pub|p12|pfx|json|ya?ml|toml|txt|env|md|py|[jt]sx?|go|rs|java|html|sh)(?::[\d:]+)?"
)
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{1,15}+(?:[A-Z][a-z]{1,15}+)*+|[A-Z]{1,15}+s?)(?:[-_./']|[?!…]?$))++")
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{8,}|.{16,}", re.DOTALL)
_PROSE = frozenset(
    """
    a about after again all already also always an and are argument as at bad be bearer because been before being blank
    both broken but by can cannot correct could default did different do does doesn't don't each empty enough error
    every fail field fine flag for from get given gone good has have header here hidden how i if in incorrect instead
    into invalid is isn't it it's its just kept known leaked long lost make mandatory may missing must my necessary
    never new not now of ok old one only option optional or our out parameter plain plaintext please present public read
    really reset right safe same secure see sent set short should shown so some still strong that the their then there
    these they this to too under unknown unset until use valid value very via visible was we weak were what when where
    which why will with without would written wrong you your
    """.split()  # noqa: SIM905
)
_PARTICIPLE = re.compile(r"[a-z]{2,}(?:ed|ing|ly|able)")


def value_at(text: str, position: int) -> Value | None:
    if _GOES_ON.match(text, position) and _OPENED.search(text, max(0, position - _OPENED_WITHIN), position + 1):
        return None
    if quoted := _QUOTED.match(text, position):
        return Value(position, quoted.end(), quoted["straight"] or quoted["curly"] or "", True)
    bare = _BARE.match(text, position) or _BARE_CJK.match(text, position)
    if bare is None or not (found := bare[0].rstrip(_TRAILING_PUNCTUATION)):
        return None
    if bare[0].startswith("()", len(found)):
        found += "()"
    return Value(position, position + len(found), found, False)


def look_of(value: Value) -> Look:
    text = value.text
    if _STAND_IN.fullmatch(text) or (not value.quoted and _CALL.fullmatch(text)):
        return Look.STAND_IN
    if _PATH.fullmatch(text):
        return Look.PATH
    if not _WORDS.fullmatch(text) and text[0] < "\u3000":
        return Look.OPAQUE if _OPAQUE.fullmatch(text) and " " not in text else Look.ODD
    if value.quoted:
        return Look.ODD
    return Look.PROSE if is_prose(text) else Look.WORDS


def is_prose(word: str) -> bool:
    return word.lower().rstrip("?!") in _PROSE


def is_participle(value: Value) -> bool:
    """Whether a value is a word such as "stored", which after "the password is" only goes on with the sentence."""
    return not value.quoted and _PARTICIPLE.fullmatch(value.text.rstrip("?!")) is not None
