"""Cursor's hook payloads."""

import re

from tray_monitor.agents import common
from tray_monitor.agents.agent import Report
from tray_monitor.agents.payload import Payload
from tray_monitor.agents.place import locate
from tray_monitor.agents.prompts import typed_text
from tray_monitor.core import events
from tray_monitor.core.events import Details, Event, Signal
from tray_monitor.core.excerpts import plain
from tray_monitor.core.records import Response, State, Terms
from tray_monitor.hook.envelope import Envelope

_OUTCOMES = {"completed": State.DONE, "aborted": State.INTERRUPTED, "error": State.FAILED}
# None of these is a request: the "before" events also fire for what is approved automatically.
_TOOL_EVENTS = {
    "preToolUse": None,
    "postToolUse": None,
    "postToolUseFailure": None,
    "beforeMCPExecution": None,
    "afterMCPExecution": None,
    "beforeShellExecution": "Shell",
    "afterShellExecution": "Shell",
    "beforeReadFile": "Read",
    "afterFileEdit": "Write",
    "afterAgentThought": None,
}
_NOT_OF_A_CONVERSATION = ("workspaceOpen", "beforeTabFileRead", "afterTabFileEdit")
_CHOSEN_BY_CURSOR = ("default", "auto")  # It does not say which model that was.
_FAST = re.compile(r"-fast\b|\bfast=true")
_MAX_MODE = ("max", "max_mode", "maxMode")  # Some plans add a surcharge for it.
_THOUGHT_SUFFIX = re.compile(r"-\d+-\w{4}$")
_COMMAND_LINE_VERSION = re.compile(r"\d{4}\.\d\d\.\d\d")
# What a wrong code page leaves, and people do not type: the replacement character, C1 controls, private use.
_DAMAGE = re.compile("[\ufffd\x80-\x9f\ue000-\uf8ff]")


def interpret(payload: Payload, envelope: Envelope, *, doubtful: bool) -> list[Report]:
    name = common.required(payload, "hook_event_name")
    if name in _NOT_OF_A_CONVERSATION:
        return []
    conversation = payload.id("conversation_id") or common.required(payload, "session_id")
    turn = _turn(name, payload, conversation)
    event = _event(name, payload, turn, doubtful)
    if event is None:
        return []
    model, transcript = _model(payload), payload.text("transcript_path")
    in_subagent_folder = "/subagents/" in (transcript or "").replace("\\", "/")
    details = Details(
        model=model,
        reply=_undamaged(payload.text("text"), doubtful) if name == "afterAgentResponse" else None,
        place=locate(payload.first_text("workspace_roots"), doubtful=doubtful),
        # The outermost is the editor itself. Its helpers come and go.
        process=common.process_named(reversed(envelope.ancestors), "cursor"),
        ancestors=envelope.ancestors,
        scripted_unless_prompted=bool(_COMMAND_LINE_VERSION.match(payload.text("cursor_version") or "")),
        may_be_subagent=True,
        is_subagent=name in _TOOL_EVENTS and (in_subagent_folder or payload.text("parent_tool_call_id") is not None),
    )
    report = Report(conversation, [Signal(envelope.wall_us, event, details)])
    if transcript and (doubtful or name == "stop"):
        report.transcripts.append(transcript)
    usage = common.usage_with_cache_in_input(
        payload, "input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens"
    )
    if usage and name in ("stop", "afterAgentResponse"):  # Both carry the whole turn's counts.
        id = f"{conversation}/{turn or usage}"
        report.responses.append(Response(id, envelope.wall_us, model, usage, whole_turn=True, terms=_terms(payload)))
    child = payload.id("child_conversation_id")
    if name != "subagentStop" or child in (None, conversation):
        return [report]
    return [report, Report(child or "", [Signal(envelope.wall_us, events.SessionEnded(), Details(is_subagent=True))])]


def _event(name: str, payload: Payload, turn: str | None, doubtful: bool) -> Event | None:
    if name in _TOOL_EVENTS:
        return events.ToolUsed(plain(payload.text("tool_name")) or _TOOL_EVENTS[name], turn=turn)
    subagent = payload.id("subagent_id")
    match name:
        case "sessionStart":
            return events.SessionOpened()
        case "beforeSubmitPrompt":
            return events.PromptSubmitted(turn, _undamaged(typed_text(payload.text("prompt")), doubtful))
        case "stop":
            return events.TurnEnded(_OUTCOMES.get(payload.text("status") or "", State.UNKNOWN), turn)
        case "subagentStart" if subagent:
            return events.SubagentStarted(subagent)
        case "subagentStop" if subagent:
            return events.SubagentEnded(subagent)
        case "sessionEnd":
            outcome = _OUTCOMES.get(payload.text("reason") or payload.text("final_status") or "")
            return events.SessionEnded(outcome, payload.text("error_message"))
        case "afterAgentResponse" | "preCompact" | "subagentStart" | "subagentStop":
            return events.Noted()
    return None


def _turn(name: str, payload: Payload, conversation: str) -> str | None:
    generation = payload.id("generation_id")
    if generation is None or generation == conversation:
        return None
    return _THOUGHT_SUFFIX.sub("", generation) if name == "afterAgentThought" else generation


def _model(payload: Payload) -> str | None:
    named = (plain(payload.text(field)) for field in ("model_id", "model"))
    return next((model for model in named if model and model.lower() not in _CHOSEN_BY_CURSOR), None)


def _terms(payload: Payload) -> Terms:
    """`model_id` is the base model. Its variant is in `model_params`, and in how `model` goes on from it."""
    chosen = {each.text("id"): str(each.values.get("value")).lower() for each in payload.children("model_params")}
    base, name = payload.text("model_id") or "", payload.text("model") or ""
    is_named_fast = bool(base) and _FAST.search(name) is not None and "fast" not in base
    is_fast = chosen["fast"] == "true" if "fast" in chosen else is_named_fast
    is_max = payload.flag("max_mode") or any(chosen.get(each) == "true" for each in _MAX_MODE)
    return Terms("cursor", "fast" if is_fast else None, partial=is_max or _model(payload) is None)


def _undamaged(text: str | None, doubtful: bool) -> str | None:
    return None if text and doubtful and _DAMAGE.search(text[:-1]) else text
