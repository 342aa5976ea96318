"""Reads the envelope that the hook sends or spools. docs/hook.md gives the format."""

import re
from functools import lru_cache
from urllib.parse import unquote

from msgspec import Struct

from tray_monitor.core.records import Process

MAX_INPUT_BYTES = 1024 * 1024
MAX_ENVELOPE_BYTES = MAX_INPUT_BYTES + 64 * 1024
_FIRST_LINE = "tray-monitor-envelope 1"
_LATER_FIRST_LINE = re.compile(rb"tray-monitor-envelope (?!1\n)[1-9]\d*\n")
_MAX_NUMBER = 2**63


class EnvelopeError(ValueError):
    pass


class Envelope(Struct, frozen=True):
    id: str
    wall_us: int
    monotonic_us: int
    arguments: tuple[str, ...]
    ancestors: tuple[Process, ...]
    variables: dict[str, str]
    head: bytes
    tail: bytes  # Empty unless the input was too long, and its middle was left out.
    hook_version: int = 1  # From 2, the hook can print the answer to a question or a plan.

    @property
    def agent(self) -> str | None:
        """Whose registration ran the hook. Another agent may have borrowed it."""
        following = dict(zip(self.arguments, self.arguments[1:], strict=False))
        return following.get("--forward-hook")


def is_from_newer_version(data: bytes) -> bool:
    return _LATER_FIRST_LINE.match(data) is not None


def parse_envelope(data: bytes) -> Envelope:
    header, separator, body = data.partition(b"\n\n")
    first_line, *lines = header.decode("utf-8", "replace").split("\n")
    if first_line != _FIRST_LINE or not separator:
        raise EnvelopeError("not an envelope of a known version")
    single: dict[str, str] = {}
    repeated: dict[str, list[str]] = {"arg": [], "ancestor": [], "env": []}
    for line in lines:
        name, _, value = line.partition(" ")
        if name in repeated:
            repeated[name].append(unquote(value) if "%" in value else value)
        else:
            single[name] = value
    try:
        head, tail = _number(single["head"]), _number(single["tail"])
        envelope = Envelope(
            id=single["id"],
            wall_us=_number(single["wall_us"]),
            monotonic_us=_number(single["monotonic_us"]),
            arguments=tuple(repeated["arg"]),
            ancestors=tuple(map(_ancestor, repeated["ancestor"])),
            variables=dict(value.split("=", 1) for value in repeated["env"]),
            head=body[:head],
            tail=body[head:],
            hook_version=_number(single.get("hook", "1")),
        )
    except (KeyError, ValueError) as error:
        raise EnvelopeError("the envelope's header is damaged") from error
    if len(body) != head + tail:
        raise EnvelopeError("the envelope is incomplete")
    return envelope


def _number(text: str) -> int:
    number = int(text)
    if not 0 <= number < _MAX_NUMBER:
        raise ValueError(text)
    return number


@lru_cache(maxsize=256)
def _ancestor(value: str) -> Process:
    pid, start, name = value.split(" ", 2)
    return Process(_number(pid), _number(start), name)
