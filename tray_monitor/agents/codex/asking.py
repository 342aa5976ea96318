"""Whom a request of Codex's is put to. Its hook fires even when nobody is asked, and only the rollout says so."""

import re
from pathlib import Path

from msgspec import Struct

from tray_monitor.agents.codex.meta import is_exec
from tray_monitor.agents.codex.row import row_type
from tray_monitor.agents.codex.turns import turn_trigger
from tray_monitor.agents.fields import Fields
from tray_monitor.agents.files import head_of, lines_backwards

_ABOUT_THE_TURN = re.compile(rb'"(?:turn_context|task_started|thread_settings_applied)"')
_ATTENDED = {"user": True, "exec": False}
_REVIEWERS = ("auto_review", "guardian_subagent")  # "Approve for me", and its older name.
_NOT_REVIEWED_POLICIES = ("untrusted", "on-failure")  # Under these the user is asked whoever the reviewer is.
_TYPE_WITHIN_BYTES = 512
_MAX_META_BYTES = 512 * 1024
_MAX_TURN_BYTES = 256 * 1024 * 1024
_MAX_REMEMBERED = 256


class Asking(Struct, frozen=True):
    started_by_script: bool  # `codex exec` began the conversation.
    attended: bool | None  # A person began the turn.
    reviewed: bool  # A model answers the turn's requests for approval.


# By rollout and turn. A long turn has many requests, and its start is further back for each.
_remembered: dict[tuple[Path, str], Asking] = {}


def read_asking(path: Path, turn: str | None) -> Asking:
    """For this turn, or without one for the latest. Blocks."""
    if turn and (known := _remembered.get((path, turn))):
        return known
    context = latest_settings = trigger = None
    for line in lines_backwards(path, _MAX_TURN_BYTES):
        if not _ABOUT_THE_TURN.search(line, 0, _TYPE_WITHIN_BYTES):
            continue
        row = Fields.parse(line)
        body, kind = row.child("payload"), row_type(row)
        of_turn = turn is None or body.id("turn_id") in (None, turn)
        if kind == "thread_settings_applied":
            latest_settings = latest_settings or body.child("thread_settings")
        elif kind == "turn_context":
            # A change of reviewer in mid-turn holds only from the next turn, so the turn's first context decides.
            context, latest_settings = body if of_turn else context, latest_settings or body
        elif kind == "task_started" and of_turn:
            trigger = turn_trigger(body)
            if turn or trigger:  # A compaction is a task too, and says nothing of who is there.
                break
    meta = Fields.parse(head_of(path, _MAX_META_BYTES).partition(b"\n")[0]).child("payload")
    asking = Asking(is_exec(meta), _ATTENDED.get(trigger or ""), _is_reviewed(context or latest_settings))
    if turn and context and context.id("turn_id") == turn:
        if len(_remembered) >= _MAX_REMEMBERED:
            _remembered.clear()
        _remembered[path, turn] = asking
    return asking


def _is_reviewed(settings: Fields | None) -> bool:
    return (
        settings is not None
        and settings.text("approvals_reviewer") in _REVIEWERS
        and settings.text("approval_policy") not in _NOT_REVIEWED_POLICIES
    )
