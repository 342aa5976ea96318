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

# Not the mark in an address, in `a ? b : c`, or at the end of a piece of code. Korean and Japanese may do without one.
_QUESTION_END = re.compile(
    r"""(?:(?<=[^\s?])\?+!?|(?:까요|나요|습니까)\.?)[*_"')”」）]*+(?=\s|\Z)"""
    r"""|(?:？+|(?<=[\u3040-\u9fff\uac00-\ud7a3])\?|(?:ます|です|でしょう|ましょう|ません)か。)[*_」）]*+"""
)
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
    ends = [found.end() for found in _QUESTION_END.finditer(line)]
    return (_question_start(line, ends[-1]), ends[-1]) if ends else None


def _closing_question(reply: str) -> str | None:
    if reply.endswith("…") or (reply.startswith(_LEFT_OUT) and "\n" not in reply and len(reply) <= EXCERPT_CHARACTERS):
        return None  # Its true end is not known, or it is an excerpt already.
    searched = max(0, len(reply) - _SEARCHED_CHARACTERS)
    ends = [found.end() for found in _QUESTION_END.finditer(reply, searched)]
    if not ends or ends[-1] <= _SEEN_AT_A_GLANCE or not _is_afterword(reply[ends[-1] :]):
        return None
    start = _question_start(reply, ends[-1])
    context = max(0, start - _CONTEXT_CHARACTERS)
    if start == 0 or GAP in reply[max(0, start - EXCERPT_CHARACTERS) :] or _is_in_a_block(reply, start):
        return None
    question = _MARKS.sub("", masked_from(reply[context:], start - context))
    return _LEFT_OUT + question


def _is_afterword(rest: str) -> bool:
    """Whether what follows a question is only a short list of options, a short sentence, or both."""
    lines = [line for line in rest.splitlines() if line.strip()]
    prose = [line for line in lines if not _OPTION.match(line)]
    is_short = sum(map(len, prose)) <= _MAX_AFTERWORD_CHARACTERS and len(lines) - len(prose) <= _MAX_OPTIONS
    return is_short and "```" not in rest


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
    is_in_code = GAP not in reply and reply.count("```", 0, start) % 2 == 1
    return is_in_code or "" in edges or edges[-1:] == ["BEGIN"]
