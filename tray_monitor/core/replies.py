"""Chooses the excerpt of a reply: the question that it ends with, or else its start."""

import re

from tray_monitor.core.excerpts import EXCERPT_CHARACTERS, excerpt, masked_from

GAP = "\n…\n"  # Stands for the part of a long reply that the hook left out.
_LEFT_OUT = "… "
_SEEN_AT_A_GLANCE = 100  # Characters. A question that ends within these is seen without leaving out what leads to it.
_SEARCHED_CHARACTERS = 1500
_CONTEXT_CHARACTERS = 1000  # Read before a question and never shown, so that a labelled secret is still recognised.
_MAX_QUESTION_CHARACTERS = 180
_MAX_AFTERWORD_CHARACTERS = 120
_MAX_OPTIONS = 8

_QUESTION_END = re.compile(
    r"""
    (?: (?<=[^\s?]) \?+!?  # Not as in `a ? b : c`,
      | (?<=\w\ ) \? $  # but French has a space before it.
      | (?: (?<!니)까요 | [하되있없었았했시맞]나요 | [신인]가요 | 습니까 ) \.?  # Korean may do without the mark.
    ) [*_"')”」）]*+ (?= \s | \Z ) (?! \ [a-z] )  # In "valid? is gone", the sentence goes on.
    | (?: ？+ | (?<=[\u3040-\u9fff\uac00-\ud7a3]) \?
      | (?:ます|です|でしょう|ましょう|ません)か (?:。|$)  # So may Japanese.
    ) [*_」）]*+
    """,
    re.VERBOSE | re.MULTILINE,
)
# A question in one of these is not put to the user.
_NOT_ASKED = re.compile(
    r"""
    `[^`\n]+` | https?://[^\s?]++\?\w  # Code, and an address with a query.
    | (?<![A-Za-z0-9])"[^"\n]+" | “[^“”\n]+” | 「[^「」\n]+」 | 『[^『』\n]+』
    | ^\|.* | ^>.*+(?=\n\n[^\W\d])  # A table's row, and a quotation that the next paragraph answers.
    """,
    re.VERBOSE | re.MULTILINE,
)
_FENCE = re.compile(r"```|~~~")
_SENTENCE_START = re.compile(r"""\n|(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!][*_"')]*+ |[。！]""")
_OPTION = re.compile(r"\s*(?:[-*+•・]|[*_(]*(?:\d{1,2}|[A-Za-z])[.):]|[①-⑨])")
_MARKS = re.compile(r"^(?:[#>*_+-]+ |\d{1,2}\. )+|\*\*")
_KEY_BLOCK_EDGE = re.compile(r"---- ?(BEGIN|END)|PuTTY-User-Key-File-")


def reply_excerpt(reply: str | None) -> str | None:
    """As `excerpt`, but from the closing question on, if there is one. Doing it again changes nothing."""
    chosen = excerpt(_closing_question(reply.rstrip()) or reply) if reply else None
    # Once the lines are joined, a question may be seen that was not before.
    return chosen and excerpt(_closing_question(chosen) or chosen)


def last_question(line: str) -> tuple[int, int] | None:
    """Where the last question of an excerpt begins and ends."""
    end = _last_question_end(line)
    return (_question_start(line, end), end) if end else None


def _last_question_end(text: str) -> int:
    """0 if the last part of the text asks nothing."""
    searched = text[-_SEARCHED_CHARACTERS:]
    prose = _NOT_ASKED.sub(lambda found: "x" * len(found[0]), searched)
    ends = [found.end() for found in _QUESTION_END.finditer(prose)]
    return len(text) - len(searched) + ends[-1] if ends else 0


def _closing_question(reply: str) -> str | None:
    if reply.endswith("…") or (reply.startswith(_LEFT_OUT) and "\n" not in reply and len(reply) <= EXCERPT_CHARACTERS):
        return None  # Its true end is not known, or it is an excerpt already.
    end = _last_question_end(reply)
    if end <= _SEEN_AT_A_GLANCE or not _is_afterword(reply[end:]):
        return None
    start = _question_start(reply, end)
    context = max(0, start - _CONTEXT_CHARACTERS)
    if start == 0 or GAP in reply[max(0, start - EXCERPT_CHARACTERS) :] or _is_in_a_block(reply, start):
        return None
    question = _MARKS.sub("", masked_from(reply[context:], start - context))
    return _LEFT_OUT + question


def _is_afterword(rest: str) -> bool:
    """Whether what follows a question is only a short list of options, and a short sentence or piece of code."""
    lines = [line for line in rest.splitlines() if line.strip() and not line.startswith("  ")]  # Part of an option.
    prose = [line for line in lines if not _OPTION.match(line)]
    is_short = sum(map(len, prose)) <= _MAX_AFTERWORD_CHARACTERS and len(lines) - len(prose) <= _MAX_OPTIONS
    return is_short and len(_FENCE.findall(rest)) % 2 == 0  # An odd one closes the code that the question is in.


def _question_start(reply: str, end: int) -> int:
    """Where the sentence begins, or as much of it as fits. A question just before it, on its line, is part of it."""
    earliest = max(0, end - _MAX_QUESTION_CHARACTERS)
    starts = [found.end() for found in _SENTENCE_START.finditer(reply, earliest, end - 1)]
    if starts or earliest == 0:
        return starts[-1] if starts else 0
    space = reply.find(" ", earliest, earliest + 40)
    return earliest if space < 0 else space + 1


def _is_in_a_block(reply: str, start: int) -> bool:
    """Whether code or a key, which may have begun long before, is still open there."""
    edges = _KEY_BLOCK_EDGE.findall(reply, 0, start)
    is_in_code = GAP not in reply and len(_FENCE.findall(reply, 0, start)) % 2 == 1
    return is_in_code or "" in edges or edges[-1:] == ["BEGIN"]
