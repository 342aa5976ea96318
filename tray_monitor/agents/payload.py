"""Turns a hook's input into fields, salvaging what it can from input that is cut short or broken."""

import json
import re
from typing import Any

from tray_monitor.agents.fields import Fields

_BOM = "\ufeff"
_DECODER = json.JSONDecoder(strict=False)
_MEMBER = re.compile(r'\s*[{,]\s*"(\w+)"\s*:\s*')
_MEMBER_END = re.compile(r"\s*[,}]")
_KEY = re.compile(r'"\w+"\s*:')
_STRING_START = re.compile(r'"(?:[^"\\]|\\[^u]|\\u[0-9a-fA-F]{4}){1,2000}')
_IDENTIFYING_FIELD = re.compile(
    r'(?<!\\)"(hook_event_name|hookEventName|conversation_id|generation_id|session_id|sessionId|cursor_version'
    r'|status|model|model_id)"\s*:\s*"([ -!#-\[\]-~]{1,200})"'
)
_TAIL_CHARACTERS = 32_768
_TAIL_KEYS = 64


class UnusableInput(ValueError):
    """The message is the cause, and holds nothing of the input."""


class Payload(Fields):
    __slots__ = ("broken", "has_bom", "is_ascii")

    def __init__(self, values: object, *, broken: bool = False, has_bom: bool = False, is_ascii: bool = True) -> None:
        super().__init__(values)
        self.broken = broken  # It was not JSON. Its text that is not ASCII cannot be trusted, and is left out.
        self.has_bom = has_bom
        self.is_ascii = is_ascii


def read_payload(head: bytes, tail: bytes = b"") -> Payload:
    """`tail` is the end of an input whose middle was left out."""
    decoded = head.decode("utf-8", "replace")
    text, has_bom = decoded.lstrip(_BOM).strip(), decoded.startswith(_BOM)
    if not text:
        raise UnusableInput("empty input")
    if not text.startswith("{"):
        raise UnusableInput("not a JSON object")
    if tail:
        values = _trailing_members(tail.decode("utf-8", "replace")) | _leading_members(text, cut=True)
        return Payload(values, has_bom=has_bom, is_ascii=text.isascii())
    try:
        return Payload(_DECODER.decode(text), has_bom=has_bom, is_ascii=text.isascii())
    except (ValueError, RecursionError):
        return Payload(_salvage(text), broken=True, has_bom=has_bom, is_ascii=text.isascii())


def _salvage(text: str) -> dict[str, Any]:
    members = _trailing_members(text) | _leading_members(text, cut=False)
    intact = {name: value for name, value in members.items() if _is_ascii(value)}
    # With damage in two places, what lies between them can only be found by its look.
    values = dict(_IDENTIFYING_FIELD.findall(text)) | intact
    if not values:
        raise UnusableInput("broken JSON")
    return values


def _is_ascii(value: object) -> bool:
    try:
        return json.dumps(value, ensure_ascii=False).isascii()
    except RecursionError:
        return False


def _leading_members(text: str, *, cut: bool) -> dict[str, Any]:
    """The object's members up to the first that does not parse; if `cut`, also the start of that one's string."""
    members: dict[str, Any] = {}
    position = 0
    while member := _MEMBER.match(text, position):
        try:
            value, position = _DECODER.raw_decode(text, member.end())
        except (ValueError, RecursionError):
            if cut and (start := _STRING_START.match(text, member.end())):
                members |= _members(f'{{"{member[1]}":{start[0]}"}}')
            break
        if not _MEMBER_END.match(text, position):
            break
        members[member[1]] = value
    return members


def _trailing_members(text: str) -> dict[str, Any]:
    """The longest run of members that ends the object. A nested key fails here, by its extra closing brace."""
    end = text[-_TAIL_CHARACTERS:]
    starts = [key.start() for key in _KEY.finditer(end)][-_TAIL_KEYS:]
    return next((members for start in starts if (members := _members("{" + end[start:]))), {})


def _members(text: str) -> dict[str, Any]:
    try:
        return Fields(_DECODER.decode(text)).values
    except (ValueError, RecursionError):
        return {}
