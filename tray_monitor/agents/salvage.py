"""Finds the members of a JSON object that is cut short or broken. One of a nested object is never taken for its own.

A wrong code page swallows the quote or backslash after text that is not ASCII. Keys survive that, and a quote inside a
string is escaped, so what looks like a key is one. Only its depth is in doubt, and where it is, the search stops.
"""

import json
import re
from typing import Any

DECODER = json.JSONDecoder(strict=False)
_MEMBER = re.compile(r'([{,])\s*"(\w+)"\s*:\s*')
_MEMBER_END = re.compile(r'\s*(?=,\s*"\w|\}\Z)')
_OBJECT_START = re.compile(r'\{\s*"')
_STRING_START = re.compile(r'"(?:[^"\\]|\\[^u]|\\u[0-9a-fA-F]{4}){1,2000}')
# Each failed parse costs a pass over the text, so their number is bounded.
_MAX_FAILURES = 64
_TAIL_CHARACTERS = 32_768


def leading_members(text: str, *, cut: bool) -> dict[str, Any]:
    """From the start, past damaged values that hold no object. If `cut`, up to the first, whose text ends in …"""
    members: dict[str, Any] = {}
    member, failures = _MEMBER.match(text), 0
    while member and failures < _MAX_FAILURES:
        if parsed := _value_at(text, member.end()):
            members[member[2]], end = parsed
            member = _MEMBER.match(text, end)
            continue
        if cut:
            start = _STRING_START.match(text, member.end())
            return members | _members(f'"{member[2]}":{start[0]}…"') if start else members
        failures += 1
        following = _MEMBER.search(text, member.end())
        member = None if following and _OBJECT_START.search(text, member.end(), following.end()) else following
    return members


def trailing_members(text: str) -> dict[str, Any]:
    """From the end, past damaged values that close no object."""
    text = text.rstrip()[-_TAIL_CHARACTERS:]
    if not text.endswith("}"):
        return {}
    members: dict[str, Any] = {}
    end = len(text) - 1
    for member in reversed(list(_MEMBER.finditer(text))[-_MAX_FAILURES:]):
        source = text[member.start() + 1 : end]
        found = _members(source)
        if found or (members and "}" not in source):
            if member[1] == "{" and member.start() > 0:
                return {}  # The text stops at the end of a nested object, and these were its members.
            members, end = found | members, member.start()
    return members


def _value_at(text: str, position: int) -> tuple[Any, int] | None:
    """With the offset of the comma or brace after it."""
    try:
        value, position = DECODER.raw_decode(text, position)
    except (ValueError, RecursionError):
        return None
    end = _MEMBER_END.match(text, position)
    return (value, end.end()) if end else None


def _members(source: str) -> dict[str, Any]:
    try:
        members: dict[str, Any] = DECODER.decode(f"{{{source}}}")
    except (ValueError, RecursionError):
        return {}
    return members
