"""The Markdown that agents write: CommonMark with tables and strikethrough, and rules that keep all its text visible.

The rules are ordinary markdown-it plug-ins. Only `formatted.py` imports this module, and only when it is needed.
"""

import re
from unicodedata import east_asian_width

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

# A long plan takes about one step for every ten characters.
_MOST_STEPS = 100_000
_MOST_BLOCK_TOKENS = 60_000
_DEEPEST_BLOCK = 20  # A level of a list counts as two.

_NO_MARK = re.compile(
    r"""
      \*{4,} | ~{3,}
    | _{2,}                                       # __init__.py
    | (?<=/) \*+ (?=/|\.\w)                       # src/**/*.py
    | (?<=[0-9A-Za-z]) \* (?=[0-9A-Za-z])         # 2*3*4
    | \\ (?=\n)                                   # a shell command that goes on
    | (?<=\w) \\ (?=\.\w)                         # project\.env
    """,
    re.VERBOSE,
)
_WINDOWS_PATH = re.compile(r"\b[A-Za-z]:\\|\\[^\W_]")
_PATH_REACH = 100  # characters on each side of a backslash
_CELL_BORDER = re.compile(r"(?<!\\)\|")


class _TooIntricateError(Exception):
    pass


def parse(text: str) -> list[Token] | None:
    """The tokens of `text`, or None if it takes more work than any honest text of its length."""
    try:
        return _PARSER.parse(text, {"steps": 0})
    except _TooIntricateError:
        return None


def _count_step(state: StateBlock | StateInline, *_: object) -> bool:
    state.env["steps"] += 1
    # A few short rows under a wide heading make a great many empty cells.
    if state.env["steps"] > _MOST_STEPS or len(state.tokens) > _MOST_BLOCK_TOKENS:
        raise _TooIntricateError
    return False


def _deep_block_as_paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The library drops what is nested past its limit, so stop nesting before that."""
    return state.level >= _DEEPEST_BLOCK and rules_block.paragraph(state, start, end, silent)


def _table_with_every_cell(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a table, and add to each row's last cell those that have no heading, which the library drops."""
    first_token = len(state.tokens)
    if not rules_block.table(state, start, end, silent):
        return False
    cells: list[Token] = []
    for token in state.tokens[first_token:]:
        if token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close" and cells[-1].map:
            line = cells[-1].map[0]
            row = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].strip()
            written = _CELL_BORDER.split(row.removeprefix("|"))
            if "".join(written[len(cells) :]).strip():
                cells[-1].content = "|".join(written[len(cells) - 1 :]).removesuffix("|").strip()
            cells = []
    return True


def _no_mark(state: StateInline, silent: bool) -> bool:
    """Keep the stars, underscores and backslashes that are part of a name, a pattern or a path."""
    if found := _NO_MARK.match(state.src, state.pos, state.posMax):
        kept = found.group()
    elif state.src[state.pos] == "\\" and _WINDOWS_PATH.search(_word_around(state.src, state.pos)):
        kept = "\\"
    else:
        return False
    if not silent:
        state.push("text", "", 0).content = kept
    state.pos += len(kept)
    return True


def _word_around(text: str, position: int) -> str:
    before = text[max(0, position - _PATH_REACH) : position + 1].rsplit(maxsplit=1)[-1]
    return before[:-1] + text[position : position + _PATH_REACH].split(maxsplit=1)[0]


def _emphasis_without_spaces(state: StateInline, silent: bool) -> bool:
    """Let stars open and close beside Japanese and Korean.

    CommonMark wants a space outside stars that have punctuation inside. These languages put none there.
    """
    start, first_delimiter = state.pos, len(state.delimiters)
    if not rules_inline.emphasis.tokenize(state, silent):
        return False
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    if state.src[start] == "*" and {east_asian_width(before), east_asian_width(after)} & {"W", "F"}:
        for delimiter in state.delimiters[first_delimiter:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


class _Parser(MarkdownIt):
    """An address is only ever shown, so it stays as it was written, whatever its scheme."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "maxNesting": _DEEPEST_BLOCK + 4})
        self.enable(["table", "strikethrough"]).disable(["reference", "entity", "html_block", "html_inline"])
        self.block.ruler.at("table", _table_with_every_cell, {"alt": ["paragraph"]})
        self.block.ruler.before("table", "count_step", _count_step, {"alt": ["paragraph", "blockquote", "list"]})
        self.block.ruler.before("table", "deep_block", _deep_block_as_paragraph)
        self.inline.ruler.before("text", "count_step", _count_step)
        self.inline.ruler.before("escape", "no_mark", _no_mark)
        self.inline.ruler.at("emphasis", _emphasis_without_spaces)
        self.parse("a\nb", {"steps": 0})  # The rules are compiled at first use, which two threads must not share.

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser()
