"""Turns a hook's input into fields, salvaging what it can from input that is cut short or broken."""

import json
from typing import Any

from tray_monitor.agents.fields import Fields
from tray_monitor.agents.salvage import DECODER, leading_members, trailing_members

_BOM = "\ufeff"


class UnusableInput(ValueError):
    """Its arguments are the cause's code in the catalogue and any details for the log. None quotes the input."""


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
        raise UnusableInput("input_empty")
    if not text.startswith("{"):
        raise UnusableInput("input_not_an_object")
    if tail:
        values = trailing_members(tail.decode("utf-8", "replace")) | leading_members(text, cut=True)
        return Payload(values, has_bom=has_bom, is_ascii=text.isascii())
    try:
        return Payload(DECODER.decode(text), has_bom=has_bom, is_ascii=text.isascii())
    except (ValueError, RecursionError) as error:
        # Where nothing is wrong but that the text stops, its last brace is a nested object's.
        stops_early = isinstance(error, json.JSONDecodeError) and error.pos == len(text)
        return Payload(_salvage(text, stops_early), broken=True, has_bom=has_bom, is_ascii=text.isascii())


def _salvage(text: str, stops_early: bool) -> dict[str, Any]:
    members = ({} if stops_early else trailing_members(text)) | leading_members(text, cut=False)
    intact = {name: value for name, value in members.items() if _is_ascii(value)}
    if not intact:
        raise UnusableInput("input_broken_json")
    return intact


def _is_ascii(value: object) -> bool:
    try:
        return json.dumps(value, ensure_ascii=False).isascii()
    except RecursionError:
        return False
