"""Claude Code's transcript. The format is undocumented: a row that is not as expected says nothing."""

import re
from pathlib import Path

from tray_monitor.agents.agent import Reading
from tray_monitor.agents.backwards import lines_backwards
from tray_monitor.agents.fields import Fields
from tray_monitor.core.events import ChoreEnded, Details, Event, Noted, OutcomeRead, Signal, TitleRead, TriggerRead
from tray_monitor.core.excerpts import plain
from tray_monitor.core.records import Response, State, Usage

_INTERRUPTED = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")
_NOT_A_MODEL = "<synthetic>"
_LONG_ROW_BYTES = 4096
# The watcher has had the time to read the start of any longer turn.
_SHORT_TURN_BYTES = 1024 * 1024
_MARKS = (b"[Request interrupted", b'"compact_boundary"', b'"local_command"')
_TOOL_RESULT = re.compile(rb'"role":"user","content":\[\{(?:"tool_use_id"|"type":"tool_result")')


def is_subagents(path: Path) -> bool:
    return path.name.startswith("agent-")


def find_trigger(path: Path, turn: str) -> TriggerRead | None:
    """What began a turn that has just ended. Blocks."""
    lines = (line for line in lines_backwards(path, _SHORT_TURN_BYTES) if turn.encode() in line)
    triggers = map(_trigger, map(Fields.parse, lines))
    return next((each for each in triggers if each and each.turn == turn), None)


def _trigger(row: Fields) -> TriggerRead | None:
    turn = row.id("promptId")
    if turn is None or row.text("type") != "user":
        return None
    if row.text("scheduledTaskId") or row.text("wakeupSource"):
        return TriggerRead(turn, by_timer=True)
    return TriggerRead(turn, by_timer=False) if row.child("origin").text("kind") == "human" else None


def read_row(line: bytes, reading: Reading) -> None:
    # Most of a transcript's bytes are tool results and attachments, which are not worth parsing.
    if len(line) > _LONG_ROW_BYTES and _TOOL_RESULT.search(line, 0, _LONG_ROW_BYTES):
        return
    is_response = b'"usage"' in line and b'"assistant"' in line
    if not (is_response or (b'"user"' in line and b'"tool_result"' not in line) or any(map(line.__contains__, _MARKS))):
        return
    row = Fields.parse(line)
    at_us = row.iso_time_us("timestamp")
    own = not (row.flag("isSidechain") or is_subagents(reading.path))
    if at_us:
        reading.outline.include(at_us)
    reading.outline.folder = reading.outline.folder or row.text("cwd")
    reading.outline.branch = row.text("gitBranch") or reading.outline.branch
    if row.values.get("type") == "assistant":
        _read_usage(row, at_us or reading.now_us, reading)
        if own and at_us:
            _read_reply(row, at_us, reading)
    elif row.values.get("type") == "user" and own and at_us:
        _read_prompt(row, at_us, reading)
    elif row.values.get("type") == "system" and own and at_us and (ending := _end_of_compaction(row)):
        _add(reading, at_us, ending)


def _end_of_compaction(row: Fields) -> ChoreEnded | None:
    """Only of one that the user asked for."""
    compaction = row.child("compactMetadata")
    if compaction.text("trigger") == "manual":
        return ChoreEnded(State.DONE, duration_us=compaction.milliseconds_as_us("durationMs"))
    if row.child("commandRun").text("command") == "compact" and row.child("commandOutcome").text("kind") == "failed":
        return ChoreEnded(State.FAILED, error=re.sub("</?local-command-stderr>", "", row.text("content") or "") or None)
    return None


def _read_usage(row: Fields, at_us: int, reading: Reading) -> None:
    message = row.child("message")
    id, model, counts = message.id("id"), message.id("model"), message.child("usage")
    usage = Usage(
        counts.count("input_tokens"),
        counts.count("cache_creation_input_tokens"),
        counts.count("cache_read_input_tokens"),
        counts.count("output_tokens"),
    )
    if id and model != _NOT_A_MODEL and (usage.input is not None or usage.output is not None):
        # A fork rewrites `sessionId` in the rows that it copies, but not `session_id`.
        copied = row.values.get("session_id", reading.report.conversation) != reading.report.conversation
        reading.report.responses.append(Response(id, at_us, model, usage, copied=copied))


def _read_reply(row: Fields, at_us: int, reading: Reading) -> None:
    message, turn = row.child("message"), reading.notes.get("turn")
    model = message.id("model")
    if row.flag("isApiErrorMessage"):
        _add(reading, at_us, OutcomeRead(State.FAILED, turn, row.text("error")))
    elif message.values.get("stop_reason") == "end_turn":
        _add(reading, at_us, OutcomeRead(State.DONE, turn, final=False))
    if model and model not in (_NOT_A_MODEL, reading.notes.get("model")):
        reading.notes["model"] = reading.outline.model = model
        _add(reading, at_us, Noted(), Details(model=plain(model)))


def _read_prompt(row: Fields, at_us: int, reading: Reading) -> None:
    message = row.child("message")
    text = message.text("content") or next(
        filter(None, (part.text("text") for part in message.children("content"))), ""
    )
    if turn := row.id("promptId"):
        reading.notes["turn"] = turn
    if trigger := _trigger(row):
        _add(reading, at_us, trigger)
    if text in _INTERRUPTED:
        _add(reading, at_us, OutcomeRead(State.INTERRUPTED, turn))
    elif text and "titled" not in reading.notes and _is_typed(row, text):
        reading.notes["titled"] = ""
        if title := text.strip():
            reading.outline.title, reading.outline.scripted = title, row.text("entrypoint") == "sdk-cli"
            _add(reading, at_us, TitleRead(title), Details(started_by_script=row.text("entrypoint") == "sdk-cli"))


def _is_typed(row: Fields, text: str) -> bool:
    if "origin" in row:
        return row.child("origin").text("kind") == "human"
    return not (row.flag("isMeta") or row.flag("isCompactSummary") or text.startswith("<"))


def _add(reading: Reading, at_us: int, event: Event, details: Details | None = None) -> None:
    reading.report.signals.append(Signal(at_us, event, details or Details()))
