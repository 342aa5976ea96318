"""What a rollout's first row, its `session_meta`, says of the thread."""

import re

from tray_monitor.agents.fields import Fields

_TIMED_ID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")  # A UUID of version 7 begins with its time.


def made_ms(text: str) -> int | None:
    """When the id of a thread or a turn in `text` was made."""
    return int(parts[1] + parts[2], 16) if (parts := _TIMED_ID.search(text)) else None


def is_exec(meta: Fields) -> bool:
    return meta.text("source") == "exec" or meta.text("originator") == "codex_exec"


def parent_of(meta: Fields) -> str | None:
    """The thread that started this one for itself. A fork has none."""
    return meta.id("parent_thread_id") or _spawn(meta).id("parent_thread_id")


def replays(meta: Fields) -> str | None:
    """The thread whose rows and totals this one may begin with."""
    return forked_from(meta) or _spawn(meta).id("parent_thread_id")


def forked_from(meta: Fields) -> str | None:
    """After going back to an earlier prompt, that is the same thread, in its earlier rollout."""
    return meta.id("forked_from_id") or meta.child("history_base").id("thread_id")


def is_own_chore(meta: Fields) -> bool:
    """Whether Codex runs the thread unasked, as it does the automatic reviewer. No hook reports on it."""
    is_spawned = "subagent" not in meta.child("source") or bool(_spawn(meta).values)
    return meta.text("thread_source") == "guardian_review" or not is_spawned


def _spawn(meta: Fields) -> Fields:
    return meta.child("source").child("subagent").child("thread_spawn")
