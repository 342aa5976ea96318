"""What the rows of Codex's rollout say of its turns, and of the waits in them."""

import re

from tray_monitor.agents.agent import Reading
from tray_monitor.agents.calls import call_by_target
from tray_monitor.agents.fields import Fields
from tray_monitor.agents.prompts import typed_text
from tray_monitor.core.events import (
    ChoreEnded,
    ChoreStarted,
    OutcomeRead,
    RequestAnswered,
    Signal,
    SubagentEnded,
    SubagentStarted,
    TriggerRead,
)
from tray_monitor.core.records import SECOND_US, State

HEARTBEAT = "<heartbeat>"  # How the desktop app's automations wrap their prompt.
# Such as "automation_heartbeat_scheduled", from other people's captures of the desktop app.
_BY_TIMER = re.compile(r"automation_(?:\w+_)?(?:scheduled|timer)")
# A command that needs no approval starts within this time.
_STARTING_US = 300_000
_INIT = "Generate a file named AGENTS.md that serves as a contributor guide"


def typed_prompt(prompt: str | None) -> str | None:
    """What the user typed. For `/init`, Codex sends a long prompt of its own."""
    text = typed_text(prompt)
    return "/init" if text and text.startswith(_INIT) else text


def turn_trigger(task: Fields) -> str | None:
    return task.child("turn_attribution").text("turn_trigger")


def read_event(body: Fields, at_us: int, reading: Reading) -> None:
    signals, subagent = reading.report.signals, reading.notes.get("subagent")
    match body.text("type"):
        case "task_started" if subagent:
            signals.append(Signal(at_us, SubagentStarted(subagent, again=True)))
        case "task_started" if turn := body.id("turn_id"):
            if (trigger := turn_trigger(body)) is None:  # No prompt began it, as with `/compact`.
                reading.notes["chore"], reading.notes["chore ends as"] = turn, body.id("root_turn_id") or turn
                signals.append(Signal(at_us, ChoreStarted(turn)))
            elif _BY_TIMER.fullmatch(trigger):
                signals.append(Signal(at_us, TriggerRead(turn, by_timer=True)))
        case "item_completed":
            signals += _approval(body, at_us, subagent)
        case "task_complete" | "turn_aborted":
            turn = body.id("turn_id")
            if turn == reading.notes.pop("chore ends as", ""):  # `/review` has no stop, and ends under another id.
                turn = reading.notes.get("chore")
            ending = SubagentEnded(subagent) if subagent else _outcome(body, turn)
            if isinstance(ending, OutcomeRead) and ending.turn == reading.notes.pop("chore", ""):
                chore = ChoreEnded(ending.outcome, ending.turn, ending.error, body.milliseconds_as_us("duration_ms"))
                signals.append(Signal(at_us - 1, chore))
            signals.append(Signal(at_us, ending))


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


def _outcome(body: Fields, turn: str | None) -> OutcomeRead:
    if body.text("type") == "turn_aborted":
        return OutcomeRead(State.INTERRUPTED, turn)
    if body.values.get("error"):
        return OutcomeRead(State.FAILED, turn, _cause(body.child("error").text("message")))
    return OutcomeRead(State.DONE, turn)


def _cause(message: str | None) -> str | None:
    """Where the service refused a request, Codex passes on the JSON of its answer."""
    before, brace, rest = (message or "").partition("{")
    answer = Fields.parse((brace + rest).encode())
    words = answer.child("error").text("message") or answer.text("detail") or answer.text("message")
    return before + words if words else message
