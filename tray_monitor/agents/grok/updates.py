"""Grok's `updates.jsonl`, which has one row with the tokens of each turn."""

import hashlib

from tray_monitor.agents.agent import Reading
from tray_monitor.agents.common import usage_with_cache_in_input
from tray_monitor.agents.fields import Fields
from tray_monitor.core.events import Details, Noted, OutcomeRead, Signal
from tray_monitor.core.excerpts import plain
from tray_monitor.core.records import Response, State

_OUTCOMES = {"end_turn": State.DONE, "cancelled": State.INTERRUPTED}


def read_row(line: bytes, reading: Reading) -> None:
    if b'"turn_completed"' not in line:
        return
    row = Fields.parse(line)
    parameters = row.child("params")
    update = parameters.child("update") if "update" in parameters else row
    if update.text("sessionUpdate") != "turn_completed":
        return
    # A fork copies its parent's rows and stamps them anew, but leaves `_meta` and the prompt's id alone.
    meta, turn, counts = parameters.child("_meta"), update.id("prompt_id"), update.child("usage")
    at_us = meta.milliseconds_as_us("agentTimestampMs") or row.seconds_as_us("timestamp") or reading.now_us
    id = meta.id("eventId") or turn or hashlib.sha256(line).hexdigest()
    models = list(counts.child("modelUsage").values)
    model = plain(models[0]) if len(models) == 1 else None
    parts = {plain(name): counts.child("modelUsage").child(name) for name in models} if len(models) > 1 else None
    for name, part in (parts or {model: counts}).items():
        usage = usage_with_cache_in_input(
            part, "inputTokens", "cacheCreationTokens", "cachedReadTokens", "outputTokens"
        )
        if usage:
            reading.report.responses.append(Response(f"{turn}/{id}/{name}", at_us, name, usage, whole_turn=True))
    if model:
        reading.report.signals.append(Signal(at_us, Noted(), Details(model=model)))
    if turn and (outcome := _OUTCOMES.get(update.text("stop_reason") or "")):
        reading.report.signals.append(Signal(at_us, OutcomeRead(outcome, turn, final=False)))
