"""Digests that tie a permission request to the tool event that answers it. The two share no id.

A spooled event has lost its tool's input, and carries these digests in its place. hook/c/digest.c and hook/blanking.py
must therefore arrive at the same numbers.
"""

import re
from zlib import crc32

from tray_monitor.agents.fields import Fields, without_half_emoji

_TARGET_FIELDS = ("command", "file_path", "notebook_path", "url")
# They bound the hook's work.
_MAX_DEPTH = 8
_MAX_ITEMS = 256
_NOT_SIGNIFICANT = re.compile(r"e.*|[^1-9]")


def target_of(tool_input: Fields) -> str | None:
    """What a tool runs, or the file or address that it works on."""
    return next(filter(None, map(tool_input.text, _TARGET_FIELDS)), None)


def call_by_target(payload: Fields) -> int:
    """Digest the tool's name and its target."""
    if (spooled := payload.count("tray_monitor_target")) is not None:
        return spooled
    return crc32(f"{payload.text('tool_name')}\0{target_of(payload.child('tool_input'))}".encode())


def call_by_input(payload: Fields) -> int:
    """Digest the tool's name and its input, whatever the order of the keys and the spelling of the JSON."""
    if (spooled := payload.count("tray_monitor_input")) is not None:
        return spooled
    return _digest(payload.child("tool_input").values, _digest(payload.text("tool_name") or "", 0, 0), 0)


def _digest(value: object, seed: int, depth: int) -> int:
    if isinstance(value, str):
        return crc32(without_half_emoji(value).encode(), seed)
    if isinstance(value, float):  # Programs disagree on where the point goes, but not on the digits.
        return crc32(_NOT_SIGNIFICANT.sub("", repr(value)).encode(), seed)
    if not isinstance(value, dict | list):
        return crc32(b"null" if value is None else str(value).lower().encode(), seed)
    if depth == _MAX_DEPTH:
        return seed
    if isinstance(value, dict):
        return (seed + sum(_digest(each, _digest(key, seed, 0), depth + 1) for key, each in value.items())) % 2**32
    for each in value[:_MAX_ITEMS]:
        seed = _digest(each, crc32(b",", seed), depth + 1)
    return seed
