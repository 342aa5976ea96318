"""What the hook leaves of events that it had to drop: a count, and a mark where each gap begins. All of it blocks."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.hook.envelope import Envelope, EnvelopeError, parse_envelope
from tray_monitor.hook.spool import blocks_of, resize_tally, size_of, spooled
from tray_monitor.system.home import Home

_GAP = re.compile(
    r"spool\.(?P<id>(?P<wall_us>0[0-9a-f]{15})[0-9a-f]*)"
    r"(?:-(?P<monotonic_us>[0-9a-f]{16})-(?P<conversation>[0-9a-f]{8}))?\.gap"
)
_LOSING = "spool.losing-"
# The hook of 0.1.0 dropped tool events past 12,288 blocks, and the largest of them sooner. It kept their requests.
_OLD_TOOL_BLOCKS = 12288 - 264
_CONVERSATION = re.compile(rb'"(?:session_id|sessionId)"\s*:\s*"([^"]*)"')
_EVENT = re.compile(rb'"(?:hook_event_name|hookEventName)"')  # A status line's input has none.
_REQUEST = re.compile(rb'"(?:PermissionRequest|PreToolUse|permission_prompt|elicitation_dialog)"')
_TOOL_USE = re.compile(rb'"(?:tool_use_id|toolUseId)"')


class Gap(Struct, frozen=True):
    """From this moment, a conversation's events are missing until the next one that was kept."""

    wall_us: int
    monotonic_us: int | None
    event_id: str  # Of the first that was dropped.
    conversation: int | None  # The digest of its id. If None, any conversation may have lost events before this moment.


def conversation_digest(id: str) -> int:
    return zlib.crc32(id.encode())


def gap_marks(home: Home) -> list[Path]:
    """List the gaps' marks, and the files that keep a hook from marking one again. Delete all once they are stored."""
    try:
        names = os.listdir(home.root)
    except OSError:
        return []
    return [home.root / name for name in sorted(names) if name.startswith(_LOSING) or _GAP.fullmatch(name)]


def read_gaps(marks: Iterable[Path]) -> list[Gap]:
    return [
        Gap(int(mark["wall_us"], 16), _number(mark["monotonic_us"]), mark["id"], _number(mark["conversation"]))
        for mark in filter(None, (_GAP.fullmatch(path.name) for path in marks))
    ]


def _number(digits: str | None) -> int | None:
    return None if digits is None else int(digits, 16)


def take_losses(home: Home) -> int:
    """How many events the hook has dropped since the last call, because the spool was full or unwritable."""
    # The hook's tally only grows, so that no count is lost to a hook that is just adding to it.
    reported_tally = home.root / "spool.reported"
    lost, reported = size_of(home.root / "spool.lost"), size_of(reported_tally)
    resize_tally(reported_tally, lost)
    if size_of(reported_tally) != lost:
        return 0  # They would be counted again at every call. They are reported once that can be noted.
    return lost - reported if lost >= reported else lost


def mark_unmarked_gaps(home: Home) -> None:
    """Mark, at the start, the gaps that were only counted: by the hook of 0.1.0, or one that could create no file."""
    tally = home.root / "spool.lost"
    if size_of(tally) in (0, size_of(home.root / "spool.reported")) or gap_marks(home):
        return
    with suppress(OSError):
        for request, conversation in _requests_without_answer(home):
            # A gap is placed just before its time, and this one must follow the request.
            times = f"{request.wall_us + 2:016x}-{request.monotonic_us + 2:016x}"
            (home.root / f"spool.{times}-{conversation:08x}.gap").touch(mode=0o600)
        (home.root / f"spool.{tally.stat().st_mtime_ns // 1000:016x}.gap").touch(mode=0o600)


def _requests_without_answer(home: Home) -> Iterator[tuple[Envelope, int]]:
    """Yield each request, with its conversation, whose answering tool event the hook of 0.1.0 may have dropped."""
    paths = spooled(home)
    used = max(0, size_of(home.root / "spool.used") - sum(map(blocks_of, paths)))
    asked: dict[int, list[Envelope]] = {}
    for path in paths:
        used += blocks_of(path)
        try:
            envelope = parse_envelope(path.read_bytes())
        except (OSError, EnvelopeError):
            continue
        named = _CONVERSATION.search(envelope.head)
        if named is None or not _EVENT.search(envelope.head):
            continue
        conversation = zlib.crc32(named[1])
        if _REQUEST.search(envelope.head):
            asked.setdefault(conversation, []).append(replace(envelope, head=b"", tail=b""))
        else:
            requests = asked.pop(conversation, [])
            if used > _OLD_TOOL_BLOCKS and not _TOOL_USE.search(envelope.head):
                yield from ((request, conversation) for request in requests)
    if used > _OLD_TOOL_BLOCKS:
        yield from ((request, conversation) for conversation, requests in asked.items() for request in requests)
