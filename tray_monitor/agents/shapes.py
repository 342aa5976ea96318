"""Decodes the rows that a transcript has thousands of straight into structs, which skips what is not read.

As with `Fields`, the shape is another program's to change: a field that does not fit is left at its default.
"""

import json
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from tray_monitor.agents.fields import MAX_COUNT, MAX_ID_CHARACTERS, Fields, without_half_emoji

Count = Annotated[int, Meta(ge=0, lt=MAX_COUNT)]
Id = Annotated[str, Meta(max_length=MAX_ID_CHARACTERS)]
Word = Annotated[str, Meta(max_length=64)]
Moment = Annotated[datetime, Meta(tz=True)]

_Row = TypeVar("_Row", bound=Struct)
_MAX_TIME_S = 10**10


class RowDecoder(Generic[_Row]):
    """Every field of `shape`, and of the structs in it, needs a default."""

    def __init__(self, shape: type[_Row]) -> None:
        self._shape = shape
        self._decode = msgspec.json.Decoder(shape).decode

    def __call__(self, line: bytes) -> _Row:
        try:
            return self._decode(line)
        except (ValueError, msgspec.DecodeError, RecursionError):
            return self._salvage(line)

    def _salvage(self, line: bytes) -> _Row:
        try:
            values = json.loads(without_half_emoji(json.dumps(Fields.parse(line).values, ensure_ascii=False)))
            return msgspec.convert(_fitting(values, self._shape), self._shape)
        except (ValueError, msgspec.DecodeError, RecursionError):
            return self._shape()


def time_us(moment: datetime | None) -> int | None:
    """To the millisecond."""
    seconds = moment.timestamp() if moment else 0
    return round(seconds * 1000) * 1000 if 0 < seconds < _MAX_TIME_S else None


def _fitting(value: Any, shape: Any) -> Any:
    """`value`, without the members that do not fit their fields in `shape`."""
    options = getattr(shape, "__args__", ()) or (shape,)
    if isinstance(value, list):
        item = next((each.__args__[0] for each in options if getattr(each, "__origin__", None) is list), None)
        return [_fitting(each, item) for each in value if isinstance(each, dict)] if item else value
    struct = next((each for each in options if isinstance(each, type) and issubclass(each, Struct)), None)
    if struct is None or not isinstance(value, dict):
        return value
    members = ((name, _fitting(value[name], kind), kind) for name, kind in _fields(struct) if name in value)
    return {name: member for name, member, kind in members if _fits(member, kind)}


@cache
def _fields(struct: type[Struct]) -> list[tuple[str, Any]]:
    return [(each.encode_name, each.type) for each in msgspec.structs.fields(struct)]


def _fits(value: object, kind: Any) -> bool:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return False
    return True
