"""What the rows of Claude Code's transcript say of its turns: what began one, how it ended, and what was typed."""

import re
from pathlib import Path

from tray_monitor.agents import naming
from tray_monitor.agents.agent import Reading
from tray_monitor.agents.claude.row import Message, Row
from tray_monitor.agents.fields import Fields
from tray_monitor.agents.files import lines_backwards
from tray_monitor.agents.prompts import typed_text
from tray_monitor.core.events import ChoreEnded, Details, Event, Noted, OutcomeRead, Signal, TitleRead, TriggerRead
from tray_monitor.core.excerpts import plain
from tray_monitor.core.records import State

_INTERRUPTED = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")
_COMMAND = re.compile(r"<command-name>(.*?)</command-name>(?:.*?<command-args>(.*?)</command-args>)?", re.DOTALL)
# The watcher has had the time to read the start of any longer turn.
_SHORT_TURN_BYTES = 1024 * 1024


def find_trigger(path: Path, turn: str) -> TriggerRead | None:
    """What began a turn that has just ended. Blocks."""
    lines = (line for line in lines_backwards(path, _SHORT_TURN_BYTES) if turn.encode() in line)
    triggers = map(_trigger, map(Fields.parse, lines))
    return next((each for each in triggers if each and each.turn == turn), None)


def read_reply(row: Row, message: Message, model: str | None, error: str | None, at_us: int, reading: Reading) -> None:
    turn = reading.notes.get("turn")
    if row.is_api_error_message:
        _add(reading, at_us, OutcomeRead(State.FAILED, turn, error))
    elif message.stop_reason == "end_turn":
        _add(reading, at_us, OutcomeRead(State.DONE, turn, final=False))
    if model and model != reading.notes.get("model"):
        reading.notes["model"] = model
        _add(reading, at_us, Noted(), Details(model=plain(model)))


def read_prompt(row: Fields, at_us: int, reading: Reading) -> str | None:
    """Read a row in the user's role, and return its text if the user typed it."""
    message = row.child("message")
    parts = [message.text("content"), *(part.text("text") for part in message.children("content"))]
    text = next(filter(None, map(typed_text, parts)), "")
    if turn := row.id("promptId"):
        reading.notes["turn"] = turn
    if trigger := _trigger(row):
        _add(reading, at_us, trigger)
    if text in _INTERRUPTED:
        _add(reading, at_us, OutcomeRead(State.INTERRUPTED, turn))
        return None
    if not (text and _is_typed(row, text)):
        return None
    if text.startswith("<command-") and (command := _COMMAND.search(text)):
        text = f"{command[1]} {command[2] or ''}".strip()
    is_first = naming.wants_prompt(reading) and "greeted" not in reading.notes
    if naming.offer_prompt(text, reading):
        scripted = is_first and row.text("entrypoint") == "sdk-cli"
        reading.outline.scripted |= scripted
        _add(reading, at_us, TitleRead(text), Details(started_by_script=scripted))
    return text


def read_notice(row: Fields, at_us: int, reading: Reading) -> None:
    if ending := _end_of_compaction(row):
        _add(reading, at_us, ending)


def _trigger(row: Fields) -> TriggerRead | None:
    turn = row.id("promptId")
    if turn is None or row.text("type") != "user":
        return None
    if row.text("scheduledTaskId") or row.text("wakeupSource"):
        return TriggerRead(turn, by_timer=True)
    return TriggerRead(turn, by_timer=False) if row.child("origin").text("kind") == "human" else None


def _end_of_compaction(row: Fields) -> ChoreEnded | None:
    """Only of one that the user asked for."""
    compaction = row.child("compactMetadata")
    if compaction.text("trigger") == "manual":
        return ChoreEnded(State.DONE, duration_us=compaction.milliseconds_as_us("durationMs"))
    if row.child("commandRun").text("command") == "compact" and row.child("commandOutcome").text("kind") == "failed":
        return ChoreEnded(State.FAILED, error=re.sub("</?local-command-stderr>", "", row.text("content") or "") or None)
    return None


def _is_typed(row: Fields, text: str) -> bool:
    if "origin" in row:
        return row.child("origin").text("kind") == "human"
    return not (row.flag("isMeta") or row.flag("isCompactSummary") or text.startswith("<"))


def _add(reading: Reading, at_us: int, event: Event, details: Details | None = None) -> None:
    if not reading.past:
        reading.report.signals.append(Signal(at_us, event, details or Details()))
