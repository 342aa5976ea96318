"""Claude Code's transcript. The format is undocumented: a row that is not as expected says nothing."""

import re
from pathlib import Path

from tray_monitor.agents.agent import Reading
from tray_monitor.agents.fields import Fields
from tray_monitor.core.events import Details, Event, Noted, OutcomeRead, Signal, TitleRead
from tray_monitor.core.excerpts import plain
from tray_monitor.core.records import Response, State, Usage

_INTERRUPTED = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")
_NOT_A_MODEL = "<synthetic>"
_LONG_ROW_BYTES = 4096
_TOOL_RESULT = re.compile(rb'"role":"user","content":\[\{(?:"tool_use_id"|"type":"tool_result")')


def is_subagents(path: Path) -> bool:
    return path.name.startswith("agent-")


def read_row(line: bytes, reading: Reading) -> None:
    # Most of a transcript's bytes are tool results and attachments, which are not worth parsing.
    if len(line) > _LONG_ROW_BYTES and _TOOL_RESULT.search(line, 0, _LONG_ROW_BYTES):
        return
    is_response = b'"usage"' in line and b'"assistant"' in line
    if not (is_response or b"[Request interrupted" in line or (b'"user"' in line and b'"tool_result"' not in line)):
        return
    row = Fields.parse(line)
    at_us = row.iso_time_us("timestamp")
    own = not (row.flag("isSidechain") or is_subagents(reading.path))
    if row.values.get("type") == "assistant":
        _read_usage(row, at_us or reading.now_us, reading)
        if own and at_us:
            _read_reply(row, at_us, reading)
    elif row.values.get("type") == "user" and own and at_us:
        _read_prompt(row, at_us, reading)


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
        reading.notes["model"] = model
        _add(reading, at_us, Noted(), Details(model=plain(model)))


def _read_prompt(row: Fields, at_us: int, reading: Reading) -> None:
    message = row.child("message")
    text = message.text("content") or next(
        filter(None, (part.text("text") for part in message.children("content"))), ""
    )
    if turn := row.id("promptId"):
        reading.notes["turn"] = turn
    if text in _INTERRUPTED:
        _add(reading, at_us, OutcomeRead(State.INTERRUPTED, turn))
    elif text and "titled" not in reading.notes and _is_typed(row, text):
        reading.notes["titled"] = ""
        if title := text.strip():
            _add(reading, at_us, TitleRead(title), Details(started_by_script=row.text("entrypoint") == "sdk-cli"))


def _is_typed(row: Fields, text: str) -> bool:
    if "origin" in row:
        return row.child("origin").text("kind") == "human"
    return not (row.flag("isMeta") or row.flag("isCompactSummary") or text.startswith("<"))


def _add(reading: Reading, at_us: int, event: Event, details: Details | None = None) -> None:
    reading.report.signals.append(Signal(at_us, event, details or Details()))
