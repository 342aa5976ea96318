"""Codex's rollout: one file for each conversation, and one for each of its subagents."""

import re

from tray_monitor.agents.agent import Reading
from tray_monitor.agents.calls import call_by_target
from tray_monitor.agents.common import usage_with_cache_in_input
from tray_monitor.agents.fields import Fields
from tray_monitor.core.events import (
    ChoreEnded,
    ChoreStarted,
    Details,
    Event,
    Noted,
    OutcomeRead,
    RequestAnswered,
    Signal,
    SubagentEnded,
    SubagentStarted,
    ToolsReturned,
    TriggerRead,
)
from tray_monitor.core.records import SECOND_US, PlanLimit, Response, State, Usage

_WORTH_PARSING = re.compile(
    rb'"(?:session_meta|token_usage_record|token_count|task_started|task_complete|turn_aborted'
    rb'|CommandExecution|McpToolCall)"'
)
_TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]+)"')
# Such as "automation_heartbeat_scheduled", from other people's captures of the desktop app.
_BY_TIMER = re.compile(r"automation_(?:\w+_)?(?:scheduled|timer)")
# A row names its type near its start.
TYPE_WITHIN_BYTES = 512
# A command that needs no approval starts within this time.
_STARTING_US = 300_000


def read_usage(counts: Fields) -> Usage | None:
    return usage_with_cache_in_input(
        counts, "input_tokens", "cache_write_input_tokens", "cached_input_tokens", "output_tokens"
    )


def row_type(row: Fields) -> str | None:
    return row.child("payload").text("type") if row.text("type") == "event_msg" else row.text("type")


def turn_trigger(task: Fields) -> str | None:
    return task.child("turn_attribution").text("turn_trigger")


def is_exec(meta: Fields) -> bool:
    return meta.text("source") == "exec" or meta.text("originator") == "codex_exec"


def read_row(line: bytes, reading: Reading) -> None:
    start = line[:TYPE_WITHIN_BYTES]
    if b'_call_output"' in start and (timestamp := _TIMESTAMP.search(start)):
        reading.notes["returned"] = timestamp[1].decode("ascii", "replace")
        return
    if not (_WORTH_PARSING.search(start) or _WORTH_PARSING.search(line[-TYPE_WITHIN_BYTES:])):
        return
    row = Fields.parse(line)
    body, report = row.child("payload"), reading.report
    at_us = row.iso_time_us("timestamp") or reading.now_us
    reading.outline.include(at_us)
    match row_type(row):
        case "session_meta" if "thread" not in reading.notes:
            reading.notes["thread"] = body.id("id") or ""
            reading.outline.folder = body.text("cwd")
            if body.id("parent_thread_id"):
                reading.notes["subagent"] = reading.notes["thread"]
            elif is_exec(body):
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
        case "task_started" if turn := body.id("turn_id"):
            if (trigger := turn_trigger(body)) is None:  # No prompt began it, as with `/compact`.
                reading.notes["chore"] = turn
                report.signals.append(Signal(at_us, ChoreStarted(turn)))
            elif _BY_TIMER.fullmatch(trigger):
                report.signals.append(Signal(at_us, TriggerRead(turn, by_timer=True)))
        case "item_completed":
            report.signals += _approval(body, at_us, reading.notes.get("subagent"))
        case "task_complete" | "turn_aborted":
            ending = _ending(body, reading.notes.get("subagent"))
            if isinstance(ending, OutcomeRead) and ending.turn == reading.notes.pop("chore", ""):
                chore = ChoreEnded(ending.outcome, ending.turn, ending.error, body.milliseconds_as_us("duration_ms"))
                report.signals.append(Signal(at_us - 1, chore))
            report.signals.append(Signal(at_us, ending))


def _approval(completed: Fields, at_us: int, subagent: str | None) -> list[Signal]:
    """A finished tool says how long it ran. If it had to be approved, the wait was over when it began."""
    item = completed.child("item")
    call, duration = _call(item), item.child("duration")
    if call is None or not duration.values:
        return []
    ran_us = (duration.count("secs") or 0) * SECOND_US + (duration.count("nanos") or 0) // 1000
    began_us, asked_us = at_us - ran_us, completed.milliseconds_as_us("started_at_ms") or 0
    return [Signal(began_us, RequestAnswered(subagent, call))] if began_us - asked_us >= _STARTING_US else []


def _call(item: Fields) -> int | None:
    """The digest that the hooks of this item's tool have."""
    words = item.values.get("command")
    if item.text("type") == "CommandExecution" and words and isinstance(words, list):
        return call_by_target(Fields({"tool_name": "Bash", "tool_input": {"command": words[-1]}}))
    if item.text("type") == "McpToolCall":
        name = re.sub(r"\W", "_", f"mcp__{item.text('server')}__{item.text('tool')}", flags=re.ASCII)
        return call_by_target(Fields({"tool_name": name, "tool_input": item.child("arguments").values}))
    return None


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
