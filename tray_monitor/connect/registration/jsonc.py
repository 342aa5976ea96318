"""Reads JSON with comments, and knows where in the text each value lies."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from tray_monitor.agents.setup import JsonPath
from tray_monitor.core.messages import Message

BOM = "\ufeff"
_STRING = r'"(?:[^"\\\n]|\\.)*"'
# A string or comment that is never closed matches too, or each later opening would search to the end again.
_STRING_OR_COMMENT = re.compile(rf"{_STRING}?|(//[^\r\n]*|/\*[\s\S]*?\*/)|/\*[\s\S]*")
_TOKEN = re.compile(rf"{_STRING}|[{{}}\[\]]|[^\s{{}}\[\],:]+")
_MAX_DEPTH = 100
# The standard parser tells its complaints apart only by these words.
_COMPLAINTS = {
    "Expecting value": "json_no_value",
    "Expecting property name enclosed in double quotes": "json_no_name",
    "Expecting ':' delimiter": "json_no_colon",
    "Expecting ',' delimiter": "json_no_comma",
    "Unterminated string starting at": "json_open_string",
    "Invalid control character at": "json_control_character",
    "Invalid \\escape": "json_bad_escape",
    "Invalid \\uXXXX escape": "json_bad_escape",
    "Extra data": "json_extra_data",
}


class JsoncError(ValueError):
    def __init__(self, text: str, offset: int, cause: Message) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line_at(text, offset)


class Node(Struct):
    """A node is a value's span. For a member of an object, `lead` is where its key starts."""

    lead: int
    start: int
    end: int
    key: str | None
    children: list["Node"]


class Document:
    """A document adds spans to what the standard parser reads. Making one raises JsoncError for invalid text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.comments = [found.span() for found in _STRING_OR_COMMENT.finditer(text) if found[1]]
        self.code = blank_comments(text)
        self.value = self._decode()
        tokens = _TOKEN.finditer(self.code)
        self.root = self._node(next(tokens), tokens, None, 0)

    def find(self, path: JsonPath) -> Node | None:
        node = self.root
        for step in path:
            if isinstance(step, int):
                matches = node.children[step : step + 1]
            else:
                matches = [child for child in node.children if child.key == step]
            if not matches:
                return None
            node = matches[-1]
        return node

    def node(self, path: JsonPath) -> Node:
        node = self.find(path)
        if node is None:
            raise KeyError(path)
        return node

    def get(self, path: JsonPath) -> Any:
        value = self.value
        for step in path:
            value = value[step]
        return value

    def source(self, path: JsonPath) -> str:
        node = self.node(path)
        return self.text[node.start : node.end]

    def is_hollow(self, path: JsonPath) -> bool:
        """Return whether an object or list is there, and holds not even a comment."""
        return self.find(path) is not None and "".join(self.source(path).split()) in ("{}", "[]")

    def line_of(self, where: JsonPath | int) -> int:
        return line_at(self.text, where if isinstance(where, int) else (self.find(where) or self.root).lead)

    def _decode(self) -> Any:
        try:
            return json.loads(self.code)
        except json.JSONDecodeError as error:
            raise self._explain(error) from None
        except (RecursionError, ValueError):
            raise JsoncError(self.text, 0, Message("json_too_large")) from None

    def _explain(self, error: json.JSONDecodeError) -> JsoncError:
        # Python versions differ on whether they point at a trailing comma or at the bracket after it.
        last = len(self.code[: error.pos].rstrip()) - 1
        for offset in (error.pos, last):
            if re.match(r",\s*[\]}]", self.code[offset:]):
                return JsoncError(self.text, offset, Message("json_trailing_comma"))
        if "\0" in self.code:
            return JsoncError(self.text, self.code.index("\0"), Message("json_not_utf8"))
        if self.code.startswith("/*", error.pos):
            return JsoncError(self.text, error.pos, Message("json_open_comment"))
        # Such as a full-width space or comma, which is hard to see.
        if not (found := self.code[error.pos : error.pos + 1]).isascii():
            visible = f"{found} " if found.isprintable() else ""
            name = Message("json_odd_space") if found.isspace() else f"{visible}U+{ord(found):04X}"
            return JsoncError(self.text, error.pos, Message("json_not_ascii", character=name))
        return JsoncError(self.text, error.pos, Message(_COMPLAINTS.get(error.msg, "json_invalid")))

    def _node(
        self, token: re.Match[str], tokens: Iterator[re.Match[str]], key: re.Match[str] | None, depth: int
    ) -> Node:
        if token[0] in ("NaN", "Infinity", "-Infinity"):
            raise JsoncError(self.text, token.start(), Message("json_bad_word", word=token[0]))
        if depth > _MAX_DEPTH:
            raise JsoncError(self.text, token.start(), Message("json_too_large"))
        node = Node((key or token).start(), token.start(), token.end(), json.loads(key[0]) if key else None, [])
        if token[0] in ("{", "["):
            while (inner := next(tokens))[0] not in ("}", "]"):
                value, name = (next(tokens), inner) if token[0] == "{" else (inner, None)
                node.children.append(self._node(value, tokens, name, depth + 1))
            node.end = inner.end()
        return node


def blank_comments(text: str) -> str:
    """Replace comments and a BOM with spaces, so that every offset stays the same."""
    code = _STRING_OR_COMMENT.sub(lambda found: " " * len(found[0]) if found[1] else found[0], text)
    return " " + code[1:] if code.startswith(BOM) else code


def line_at(text: str, offset: int) -> int:
    return len(re.findall(r"\r\n?|\n", text[:offset])) + 1
