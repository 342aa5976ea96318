"""Undoes the damage of Cursor's editor under Windows PowerShell 5.1.

The editor writes the payload to a UTF-8 file, which that shell reads in the ANSI code page. The loss cannot be
reversed, but the file is still there while the hook waits for its answer.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tray_monitor.agents.payload import Payload, UnusableInput, read_payload
from tray_monitor.hook.envelope import MAX_INPUT_BYTES

_IDENTITY = ("hook_event_name", "conversation_id", "generation_id")
_MAX_CANDIDATES = 32


def may_be_garbled(payload: Payload) -> bool:
    """Only that launcher adds a BOM. A code page can also turn a whole prompt into question marks."""
    return payload.broken or (payload.has_bom and (not payload.is_ascii or "??" in (payload.text("prompt") or "")))


def find_original(payload: Payload) -> Payload | None:
    """The same event from Cursor's own file, if exactly one matches. Each of an event's hooks gets an equal file."""
    names = [*_IDENTITY, *(name for name in ("tool_use_id",) if name in payload)]
    matches = [each for each in _payload_files() if all(each.text(name) == payload.text(name) for name in names)]
    is_certain = matches and all(each.values == matches[0].values for each in matches)
    return Payload(matches[0].values) if is_certain else None


def _payload_files() -> Iterator[Payload]:
    # Crashes leave files behind, so only the newest are tried. A name holds a process id, and then the time.
    folders = {Path(folder) for folder in (os.environ.get("TEMP"), tempfile.gettempdir()) if folder}
    paths = [path for folder in folders for path in folder.glob("cursor-hook-payload-*.json")]
    for path in sorted(paths, key=lambda path: path.name.split("-")[4:], reverse=True)[:_MAX_CANDIDATES]:
        try:
            if path.is_file() and path.stat().st_size <= MAX_INPUT_BYTES:
                original = read_payload(path.read_bytes())
                if not original.broken:
                    yield original
        except (OSError, UnusableInput):
            continue
