"""What may leave the PC. Every channel asks here."""

import re
from enum import IntEnum
from typing import Any

from tray_monitor.core.describe import opaque_key
from tray_monitor.core.records import Conversation


class Sharing(IntEnum):
    """Each level sends all that the one before does."""

    NAMELESS = 0
    STATUS = 1
    EXCERPTS = 2


# Allow-lists, so that a new field stays on the PC until it is named here.
_NAMELESS_FIELDS = (
    *("key", "machine_id", "agent", "id", "state", "since_us", "started_us", "updated_us", "turn_started_us"),
    *("ended", "model", "usage", "background", "subagents", "scripted", "provisional", "seen", "maybe_answered"),
    *("quiet", "offline_state", "active_us", "tasks", "context", "request_kind"),
)
_STATUS_FIELDS = (*_NAMELESS_FIELDS, "machine", "wsl", "last_tool")
# What a conversation that began as an imported one still shows of its past once hooks report on it.
PAST_FIELDS = ("title", "folder", "branch", "worktree", "account")
TEXT_FIELDS = (*PAST_FIELDS, "prompt", "activity", "last_reply", "request", "error")
_FIELDS = {
    Sharing.NAMELESS: _NAMELESS_FIELDS,
    Sharing.STATUS: _STATUS_FIELDS,
    Sharing.EXCERPTS: (*_STATUS_FIELDS, *TEXT_FIELDS),
}


def machine_alias(machine_id: str) -> str:
    """Return a label that tells machines apart without naming them."""
    return f"PC {machine_id[:4]}"


def without_folders(project: str) -> str:
    """Replace the folders in a name such as `client-a/frontend` with a tag, which still tells namesakes apart."""
    folders, _, name = project.rpartition("/")
    return f"#{opaque_key(project)[:6]}/{name}" if folders and not re.fullmatch("#[0-9a-f]{6}", folders) else project


def shared_project(project: str | None, sharing: Sharing) -> str | None:
    if project is None or sharing is Sharing.NAMELESS:
        return None
    return project if sharing is Sharing.EXCERPTS else without_folders(project)


def shared(conversation: Conversation, sharing: Sharing) -> Conversation:
    fields: dict[str, Any] = {name: getattr(conversation, name) for name in _FIELDS[sharing]}
    fields.setdefault("machine", machine_alias(conversation.machine_id))
    return Conversation(**fields, project=shared_project(conversation.project, sharing))
