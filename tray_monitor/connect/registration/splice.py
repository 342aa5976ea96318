"""Edits a document's text in its own style, and leaves every other character alone.

`remove` is the exact inverse of `append`, given the `padding` that an empty object or list had.
"""

import json
import re
from typing import Any

from tray_monitor.agents.setup import JsonPath
from tray_monitor.connect.registration.jsonc import Document, Node

_SPACE = " \t\r\n"
_NEWLINE = re.compile(r"\r\n?|\n")
_LINE_START = re.compile(r"(?:\r\n?|\n)([ \t]*)\Z")


def append(document: Document, path: JsonPath, value: Any, key: str | None = None) -> Document:
    """Add a last item to the list at `path` or, with `key`, a last member to the object."""
    text, parent = document.text, document.node(path)
    newline = newline_of(text)
    # After any comment, which so stays with the item that it was written for.
    at = _before_space(document, parent.end - 1)
    tail = text[at : parent.end - 1]
    if parent.children:
        indent = _own_indent(document, parent.children[-1])
    else:
        indent = None if _is_one_line(document) else _line_indent(text, parent.start) + _indent_unit(document)
    if indent is None and _ends_line_comment(document, at):
        indent = _line_indent(text, parent.start) + _indent_unit(document)
    name = "" if key is None else json.dumps(key) + _colon(document)
    item = ("" if indent is None else newline + indent) + name + _render(document, value, indent)
    if parent.children:
        comma = parent.children[-1].end
        return Document(f"{text[:comma]},{text[comma:at]}{item}{text[at:]}")
    if indent is not None and not _NEWLINE.search(tail):
        tail = newline + _line_indent(text, parent.start)
    return Document(text[:at] + item + tail + text[parent.end - 1 :])


def remove(document: Document, path: JsonPath, padding: str = "") -> Document:
    """Take out an item or member. If it was the only one, `padding` goes before the closing bracket."""
    text, parent, node = document.text, document.node(path[:-1]), document.node(path)
    index = [child.start for child in parent.children].index(node.start)
    start, end = _before_space(document, node.lead), node.end
    if index + 1 < len(parent.children):
        comma, following = document.code.index(",", node.end), parent.children[index + 1].lead
        if text[node.end : following].strip(_SPACE) == ",":
            return Document(text[: node.lead] + text[following:])
        before, after = text[:start], text[end:comma] + text[comma + 1 :]
    elif index:
        comma = document.code.index(",", parent.children[index - 1].end)
        before, after = text[:comma] + text[comma + 1 : start], text[end:]
    else:
        closing = _before_space(document, parent.end - 1)
        before, after = text[:start], text[end:closing] + padding + text[parent.end - 1 :]
        if closing > end or (_ends_line_comment(document, start) and not _NEWLINE.match(padding)):
            after = text[end:]
    if _ends_line_comment(document, start) and not _NEWLINE.match(after):
        before += newline_of(text)
    return Document(before + after)


def replace(document: Document, path: JsonPath, value: Any) -> Document:
    indent = _own_indent(document, document.node(path))
    return replace_source(document, path, _render(document, value, indent))


def replace_source(document: Document, path: JsonPath, source: str) -> Document:
    node = document.node(path)
    return Document(document.text[: node.start] + source + document.text[node.end :])


def padding_of(document: Document, path: JsonPath) -> str:
    """Return the white space before the closing bracket."""
    closing = document.node(path).end - 1
    return document.text[_before_space(document, closing) : closing]


def newline_of(text: str) -> str:
    found = _NEWLINE.search(text)
    return found[0] if found else "\n"


def _render(document: Document, value: Any, indent: str | None) -> str:
    colon = _colon(document)
    if indent is None:
        return json.dumps(value, ensure_ascii=False, separators=(colon.replace(":", ","), colon))
    lines = json.dumps(value, ensure_ascii=False, indent=_indent_unit(document), separators=(",", colon))
    return lines.replace("\n", newline_of(document.text) + indent)


def _before_space(document: Document, offset: int) -> int:
    """Find where the white space before `offset` begins. Spaces that end a // comment belong to the comment."""
    comment_ends = [end for _, end in document.comments if end <= offset]
    return max([len(document.text[:offset].rstrip(_SPACE)), *comment_ends])


def _ends_line_comment(document: Document, offset: int) -> bool:
    return any(end == offset and document.text[start + 1] == "/" for start, end in document.comments)


def _own_indent(document: Document, node: Node) -> str | None:
    """Return the node's indentation, or None if the node does not begin its line."""
    found = _LINE_START.search(document.text, _before_space(document, node.lead), node.lead)
    return found[1] if found else None


def _line_indent(text: str, offset: int) -> str:
    line = text[max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _is_one_line(document: Document) -> bool:
    return bool(document.root.children) and not _NEWLINE.search(document.source(()))


def _indent_unit(document: Document) -> str:
    return next(filter(None, (_own_indent(document, child) for child in document.root.children)), "  ")


def _colon(document: Document) -> str:
    tight = document.root.children and document.text[document.root.children[0].start - 1] == ":"
    return ":" if tight else ": "
