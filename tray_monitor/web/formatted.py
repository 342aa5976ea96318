"""Turns an agent's Markdown into a tree of plain JSON, which a page can draw without running or loading anything.

A node is a text, or a list of a tag and its children. There are no attributes:

    p h1..h6 ul ol li blockquote strong em s hr br table thead tbody tr th td
    ["ol", 3, *items]            a list whose first number is not 1
    ["code", text], ["pre", text], ["pre", text, label]            the label is what follows the fence, such as "sql"
    ["link", address, *label], ["image", address, description]     the address is only a text to show

Users approve plans in this form, so nothing but Markdown's own marks may vanish.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it.token import Token

Node = str | list[Any]

LONGEST_FORMATTED = 200_000  # characters
# Emphasis and links nested deeper keep their marks. The parser bounds the nesting of blocks.
_DEEPEST = 32


def formatted(text: str) -> list[Node]:
    """Parse `text`. One that is too long or too intricate comes back whole, as a single `pre`.

    An ordinary reply takes milliseconds, but the worst text about a second: call this off the event loop.
    """
    # The library takes megabytes, which an app whose pages nobody opens should not pay.
    from tray_monitor.web.markdown import parse

    tokens = parse(text) if len(text) <= LONGEST_FORMATTED else None
    if tokens is None:
        return [["pre", text]]
    tree = _Tree()
    tree.add(tokens)
    return tree.nodes


class _Tree:
    """Builds nodes from the parser's flat run of opening, closing and single tokens."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._open: list[list[Any]] = [self.nodes]
        self._after_closing: list[str] = []

    def add(self, tokens: list[Token]) -> None:
        for token in tokens:
            if token.nesting > 0:
                self._begin(token)
            elif token.nesting < 0:
                self._open.pop()
                self._write(self._after_closing.pop())
            else:
                self._add_single(token)

    def _begin(self, token: Token) -> None:
        if token.type == "list_item_open" and token.info:
            self._number_next_item(int(token.info))
        parent = self._open[-1]
        after = ""
        if token.type == "link_open":
            node = self._append(["link", token.attrs["href"]])
            after = _title(token)
        elif token.hidden and len(parent) == 1:
            node = parent  # The text of an item in a tight list needs no paragraph.
        elif not token.block and len(self._open) > _DEEPEST:
            self._write(token.markup)
            node, after = parent, token.markup
        else:
            node = self._append([token.tag])
        self._open.append(node)
        self._after_closing.append(after)

    def _number_next_item(self, number: int) -> None:
        """Start a new list where the numbers jump. Markdown would count on, and "step 5" would then be another."""
        items = self._open[-1]
        if len(items) > 1:
            first, count = (items[1], len(items) - 2) if isinstance(items[1], int) else (1, len(items) - 1)
            if number == first + count or number == first == 1:
                return
            self._open.pop()
            items = self._append(["ol"])
            self._open.append(items)
        if number != 1:
            items.append(number)

    def _add_single(self, token: Token) -> None:
        match token.type:
            case "inline":
                self.add(token.children or [])
            case "softbreak" | "hardbreak" | "hr":
                self._append([token.tag])
            case "code_inline":
                self._append(["code", token.content])
            case "fence" | "code_block":
                self._append(["pre", token.content.removesuffix("\n"), *filter(None, [token.info.strip()])])
            case "image":
                self._append(["image", token.attrs["src"], token.content])
                self._write(_title(token))
            case _:
                self._write(token.content)

    def _append(self, node: list[Any]) -> list[Any]:
        self._open[-1].append(node)
        return node

    def _write(self, text: str) -> None:
        if text:
            self._open[-1].append(text)


def _title(link: Token) -> str:
    return f' "{link.attrs["title"]}"' if "title" in link.attrs else ""
