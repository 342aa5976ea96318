"""Claude Code's `sessions/<pid>.json`. Undocumented: a status that is not known here says nothing."""

import sys
from functools import lru_cache
from pathlib import Path

from tray_monitor.agents.agent import Session
from tray_monitor.agents.claude.names import given_name
from tray_monitor.agents.fields import Fields
from tray_monitor.agents.place import locate
from tray_monitor.core.events import Details, NameRead, Place, Presence
from tray_monitor.core.records import SECOND_US, Process
from tray_monitor.system.processes import find_process, started_at_us

_MAX_BYTES = 65_536
_PRESENCE = {"busy": Presence.BUSY, "idle": Presence.IDLE, "shell": Presence.IDLE}
# Not "dialog open", which is a menu that the user opened.
_WAITS_FOR_USER = ("permission prompt", "input needed", "approve ")
# By the name's source, if the file gives one. Not "derived", which is a placeholder such as "shop-14".
_NAMED_BY_USER = {None: True, "user": True, "auto": False}
_ATTENDED = {"cli": True, "sdk-cli": False}


def read_sessions(folder: Path) -> list[Session]:
    """Oldest first. A secret key lies beside each file, so only `*.json` is opened."""
    sessions = filter(None, map(_read_session, folder.glob("*.json")))
    return sorted(sessions, key=lambda session: session.at_us)


def _read_session(path: Path) -> Session | None:
    try:
        status = path.stat()
        if not 0 < status.st_size <= _MAX_BYTES:
            return None
        fields = Fields.parse(path.read_bytes())
    except OSError:
        return None
    conversation = fields.id("sessionId")
    if conversation is None:
        return None
    at_us = status.st_mtime_ns // 1000
    presence = _PRESENCE.get(fields.text("status") or "")
    if fields.text("status") == "waiting" and (fields.text("waitingFor") or "").startswith(_WAITS_FOR_USER):
        presence = Presence.WAITING
    details = Details(
        place=_place(fields.text("cwd"), at_us),
        process=_running_process(fields, at_us),
        attended=_ATTENDED.get(fields.text("entrypoint") or ""),
    )
    started_us = min(at_us, fields.milliseconds_as_us("startedAt") or at_us)
    stamp = (presence, fields.number("statusUpdatedAt"))
    return Session(conversation, presence, stamp, at_us, started_us, details, _name(fields))


def _name(fields: Fields) -> NameRead | None:
    """After `/clear`, the file still has the name that was generated for the conversation before."""
    text, by_user = given_name(fields.text("name")), _NAMED_BY_USER.get(fields.text("nameSource"))
    named_ms, opened_ms = fields.number("nameSince"), fields.number("sessionSince")
    is_left_over = not by_user and named_ms and opened_ms and named_ms < opened_ms
    return NameRead(text, by_user) if text and by_user is not None and not is_left_over else None


@lru_cache(maxsize=256)
def _place(folder: str | None, written_us: int) -> Place | None:
    """Looked up once for each time that the file is written."""
    return locate(folder)


def _running_process(fields: Fields, written_us: int) -> Process | None:
    """A killed client leaves its file behind, and another program may have its id by now."""
    pid, start = fields.count("pid"), fields.text("procStart")
    process = find_process(pid) if pid and pid < 2**31 else None
    if process is None:
        return None
    if sys.platform == "linux" and start:
        return process if start == str(process.start) else None
    return process if started_at_us(process) <= written_us + SECOND_US else None
