"""Codex's rollout: one file for each conversation, and one for each of its subagents."""

import re
from pathlib import Path

from tray_monitor.agents.agent import Reading
from tray_monitor.agents.common import usage_with_cache_in_input
from tray_monitor.agents.fields import Fields
from tray_monitor.core.events import (
    Details,
    Event,
    Noted,
    OutcomeRead,
    Signal,
    SubagentEnded,
    SubagentStarted,
    ToolsReturned,
)
from tray_monitor.core.records import PlanLimit, Response, State, Usage

_WORTH_PARSING = re.compile(
    rb'"(?:session_meta|token_usage_record|token_count|task_started|task_complete|turn_aborted)"'
)
_TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]+)"')
_TURN_TRIGGER = re.compile(rb'(?<!\\)"turn_trigger": ?"(\w+)"')
_ATTENDED = {b"user": True, b"exec": False}
# A row names its type near its start.
_TYPE_WITHIN_BYTES = 512
_EXAMINED_BYTES = 512 * 1024


def read_usage(counts: Fields) -> Usage | None:
    return usage_with_cache_in_input(
        counts, "input_tokens", "cache_write_input_tokens", "cached_input_tokens", "output_tokens"
    )


def who_runs(path: Path) -> Details:
    """Whether `codex exec` began the conversation, and whether a person began its latest turn."""
    try:
        if not path.is_file():
            return Details()
        with path.open("rb") as file:
            meta = Fields.parse(file.readline(_EXAMINED_BYTES)).child("payload")
            file.seek(max(0, path.stat().st_size - _EXAMINED_BYTES))
            triggers = _TURN_TRIGGER.findall(file.read(_EXAMINED_BYTES))
    except OSError:
        return Details()
    return Details(started_by_script=_is_exec(meta), attended=_ATTENDED.get(triggers[-1]) if triggers else None)


def _is_exec(meta: Fields) -> bool:
    return meta.text("source") == "exec" or meta.text("originator") == "codex_exec"


def read_row(line: bytes, reading: Reading) -> None:
    start = line[:_TYPE_WITHIN_BYTES]
    if b'_call_output"' in start and (timestamp := _TIMESTAMP.search(start)):
        reading.notes["returned"] = timestamp[1].decode("ascii", "replace")
        return
    if not (_WORTH_PARSING.search(start) or _WORTH_PARSING.search(line[-_TYPE_WITHIN_BYTES:])):
        return
    row = Fields.parse(line)
    body, report = row.child("payload"), reading.report
    at_us = row.iso_time_us("timestamp") or reading.now_us
    match body.text("type") if row.text("type") == "event_msg" else row.text("type"):
        case "session_meta" if "thread" not in reading.notes:
            reading.notes["thread"] = body.id("id") or ""
            if body.id("parent_thread_id"):
                reading.notes["subagent"] = reading.notes["thread"]
            elif _is_exec(body):
                report.signals.append(Signal(at_us, Noted(), Details(started_by_script=True)))
        case "token_usage_record":
            # Only this row is one response: `token_count` repeats, estimates, and includes a fork's parent.
            if (id := body.id("response_id")) and (usage := read_usage(body.child("usage"))):
                copied = body.id("session_id") not in (None, report.conversation)
                report.responses.append(Response(id, at_us, body.id("model"), usage, copied=copied))
            # An approved command that goes on running has no hook. Only the next response shows that the wait is over.
            if returned_us := Fields({"at": reading.notes.pop("returned", None)}).iso_time_us("at"):
                report.signals.append(Signal(returned_us, ToolsReturned(reading.notes.get("subagent"))))
        case "token_count":
            report.limits = _plan_limits(body.child("rate_limits"), at_us) or report.limits
        case "task_started" if subagent := reading.notes.get("subagent"):
            report.signals.append(Signal(at_us, SubagentStarted(subagent, again=True)))
        case "task_complete" | "turn_aborted":
            report.signals.append(Signal(at_us, _ending(body, reading.notes.get("subagent"))))


def _ending(body: Fields, subagent: str | None) -> Event:
    if subagent:
        return SubagentEnded(subagent)
    turn = body.id("turn_id")
    if body.text("type") == "turn_aborted":
        return OutcomeRead(State.INTERRUPTED, turn)
    if body.values.get("error"):
        return OutcomeRead(State.FAILED, turn, body.child("error").text("message"))
    return OutcomeRead(State.DONE, turn)


def _plan_limits(limits: Fields, at_us: int) -> list[PlanLimit]:
    if limits.text("limit_id") not in (None, "codex"):
        return []  # One model's own allowance, which would overwrite the plan's.
    return [
        PlanLimit("codex", minutes, used, window.seconds_as_us("resets_at"), at_us)
        for window in map(limits.child, ("primary", "secondary"))
        if (minutes := window.count("window_minutes")) and (used := window.number("used_percent")) is not None
    ]
