"""Finds the edits in Claude Code's transcript: a call of an editing tool, and then a result that is no error."""

import re
from collections.abc import Iterable, Iterator

from tray_monitor.agents import line_counts
from tray_monitor.agents.fields import Fields
from tray_monitor.agents.line_counts import UNKNOWN, Counts
from tray_monitor.agents.recall import Edit

_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_NAMES_A_TOOL = re.compile(rf'"name": ?"(?:{"|".join(_TOOLS)})"'.encode()).search


def read_edits(lines: Iterable[bytes]) -> Iterator[Edit]:
    calls: dict[str, Fields] = {}  # Those that have no result yet, by id.
    for line in lines:
        if not ((calls and b'"tool_use_id"' in line) or (b'"tool_use"' in line and _NAMES_A_TOOL(line))):
            continue
        row = Fields.parse(line)
        for block in row.child("message").children("content"):
            if block.text("name") in _TOOLS and (id := block.id("id")):
                calls[id] = block
            elif (call := calls.pop(block.id("tool_use_id") or "", None)) and not block.flag("is_error"):
                given, result = call.child("input"), row.child("toolUseResult")
                if path := result.text("filePath") or given.text("file_path") or given.text("notebook_path"):
                    counts = _from_result(result) or _from_call(call, block)
                    yield Edit(call.id("id"), row.iso_time_us("timestamp"), path, *counts)


def _from_result(result: Fields) -> Counts | None:
    # A write is counted from its texts where it can be: its patch takes each line that ends in CRLF for a changed one.
    if result.text("type") == "create" or (result.text("type") == "update" and result.text("originalFile")):
        counts = line_counts.between(result.text("originalFile"), result.text("content"))
        if counts != UNKNOWN:
            return counts
    if hunks := result.children("structuredPatch"):
        listed = (hunk.values.get("lines") for hunk in hunks)
        return line_counts.of_patch(line for lines in listed if isinstance(lines, list) for line in lines)
    # Of a notebook, the lines of the cell count.
    if "old_source" in result or result.text("edit_mode") == "insert":
        new = None if result.text("edit_mode") == "delete" else result.text("new_source")
        return line_counts.between(result.text("old_source"), new)
    return None


def _from_call(call: Fields, outcome: Fields) -> Counts:
    """A subagent's transcript keeps only what the model saw, which has no patch."""
    given = call.child("input")
    if call.text("name") == "Write":
        is_new = (outcome.text("content") or "").startswith("File created")
        return line_counts.between(None, given.text("content")) if is_new else UNKNOWN
    added = removed = 0
    for edit in given.children("edits") or [given]:
        more, fewer = line_counts.between(edit.text("old_string"), edit.text("new_string"))
        if "old_string" not in edit or edit.flag("replace_all") or more is None or fewer is None:
            return UNKNOWN
        added, removed = added + more, removed + fewer
    return added, removed
