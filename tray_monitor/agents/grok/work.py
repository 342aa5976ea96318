"""What Grok's files say of its tool calls, its to-do list and its context."""

from functools import partial
from pathlib import Path

from tray_monitor.agents.fields import Fields
from tray_monitor.agents.files import head_of
from tray_monitor.agents.tools import call_text
from tray_monitor.agents.work_log import WorkLog
from tray_monitor.core.events import ContextRead, Details, Signal, Window

SIGNALS = "signals.json"  # Rewritten at the end of each turn.
_MAX_SIGNALS_BYTES = 64 * 1024
_COMPACTS_AT = 0.85


def read_update(update: Fields, at_us: int, folder: str | None, log: WorkLog) -> None:
    id = update.id("toolCallId")
    match update.text("sessionUpdate"):
        case "tool_call" if id and (
            tool := update.child("_meta").child("x.ai/tool").text("name") or update.text("title")
        ):
            log.start_call(id, at_us, partial(call_text, tool, update.child("rawInput"), folder))
        case "plan":
            log.set_tasks(at_us, [entry.text("status") for entry in update.children("entries")])
        case "user_message_chunk":
            log.drop_finished_tasks(at_us)
        case "turn_completed":
            log.end_all_calls()
    if id and update.text("status") in ("completed", "failed"):
        log.end_call(id)


def read_context(path: Path) -> list[Signal]:
    counts = Fields.parse(head_of(path, _MAX_SIGNALS_BYTES))
    used, size = counts.count("contextTokensUsed"), counts.count("contextWindowTokens")
    return [Signal(0, ContextRead(used), Details(window=Window(size, round(size * _COMPACTS_AT))))] if size else []
