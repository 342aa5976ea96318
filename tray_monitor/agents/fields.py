"""Reads JSON whose shape is another program's to change: a missing or mistyped field is None, never an error."""

import json
import math
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_JSON = "\ufeff\0"  # An editor's byte order mark, and the zeros that a power cut leaves in a file.
MAX_COUNT = 10**12
MAX_ID_CHARACTERS = 512


def without_half_emoji(text: str) -> str:
    """Replace each lone surrogate, which nothing can store, by U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


class Fields:
    __slots__ = ("values",)

    def __init__(self, values: object) -> None:
        self.values: dict[str, Any] = values if isinstance(values, dict) else {}

    @classmethod
    def parse(cls, data: bytes) -> "Fields":
        """Empty if `data` is no JSON object."""
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            return cls(msgspec.json.decode(data))  # Three times as fast, but it refuses half an emoji.
        try:
            return cls(json.loads(data.decode("utf-8", "replace").lstrip(_NOT_JSON)))
        except (ValueError, RecursionError):
            return cls(None)

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def text(self, name: str) -> str | None:
        """Return a string field, or None if it is empty."""
        value = self.values.get(name)
        if not value or not isinstance(value, str):
            return None
        return without_half_emoji(value)

    def id(self, name: str) -> str | None:
        value = self.text(name)
        return value if value and len(value) <= MAX_ID_CHARACTERS else None

    def number(self, name: str) -> float | None:
        """Not negative, and small enough to do sums with."""
        value = self.values.get(name)
        is_number = type(value) is int or (type(value) is float and math.isfinite(value))
        return value if is_number and value is not None and 0 <= value < 10 * MAX_COUNT else None

    def count(self, name: str) -> int | None:
        value = self.values.get(name)
        return value if type(value) is int and 0 <= value < MAX_COUNT else None

    def flag(self, name: str) -> bool:
        return self.values.get(name) is True

    def milliseconds_as_us(self, name: str) -> int | None:
        value = self.number(name)
        return None if value is None else int(value * 1000)

    def seconds_as_us(self, name: str) -> int | None:
        value = self.number(name)
        return None if value is None or value > 10**10 else int(value * 1_000_000)

    def iso_time_us(self, name: str) -> int | None:
        try:
            return max(0, round(datetime.fromisoformat(self.values[name]).timestamp() * 1000) * 1000)
        except (KeyError, TypeError, ValueError, OverflowError, OSError):
            return None

    def child(self, name: str) -> "Fields":
        return Fields(self.values.get(name))

    def children(self, name: str) -> list["Fields"]:
        value = self.values.get(name)
        return [Fields(item) for item in value] if isinstance(value, list) else []

    def first_text(self, name: str) -> str | None:
        """The first entry of a list of strings."""
        value = self.values.get(name)
        return Fields({name: value[0]}).text(name) if isinstance(value, list) and value else None
