"""Cursor's hooks.json: flat entries, and a loader that drops the whole file for one fault."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tray_monitor.agents.quoting import HookProgram, through_powershell
from tray_monitor.agents.setup import HookSetup, JsonObject, Objection, Obstacle, listed_hooks

_OLDEST_EVENTS = frozenset(
    {"beforeShellExecution", "beforeMCPExecution", "beforeReadFile", "beforeSubmitPrompt", "afterFileEdit", "stop"}
)
KNOWN_EVENTS = _OLDEST_EVENTS | {
    "afterAgentResponse",
    "afterAgentThought",
    "afterMCPExecution",
    "afterShellExecution",
    "afterTabFileEdit",
    "beforeTabFileRead",
    "postToolUse",
    "postToolUseFailure",
    "preCompact",
    "preToolUse",
    "sessionEnd",
    "sessionStart",
    "subagentStart",
    "subagentStop",
    "workspaceOpen",
}
_KNOWS_OUR_EVENTS = (3, 0)
# On Windows it includes PowerShell's start.
_TIMEOUT_S = 10
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*[\s\S]*?\*/')


class CursorSetup(HookSetup):
    # None of these is a permission event, where a hook that fails to start can deny the tool.
    events = (
        "sessionStart",
        "sessionEnd",
        "beforeSubmitPrompt",
        "postToolUse",
        "postToolUseFailure",
        "afterAgentResponse",
        "subagentStop",
        "stop",
    )
    folder_name = ".cursor"
    file_name = "hooks.json"
    transcripts = "projects/*/agent-transcripts/**/*.jsonl"
    required_keys = {"version": 1}  # noqa: RUF012 - a Mapping
    grouped = False
    accepts_comments = True

    def safe_events(self) -> tuple[str, ...]:
        if _editor_is_old():
            return tuple(event for event in self.events if event in _OLDEST_EVENTS)
        return self.events

    def handler(self, hook: HookProgram, event: str) -> JsonObject:
        command = hook.for_powershell("cursor") if hook.windows else hook.for_sh("cursor")
        # By default these two are skipped after five follow-ups by another hook, and the real end is missed.
        unlimited = {"loop_limit": None} if event in ("stop", "subagentStop") else {}
        return {"command": command, "timeout": _TIMEOUT_S, **unlimited}

    def launch(self, handler: JsonObject, windows: bool) -> list[str]:
        command = handler["command"]
        if not windows:
            return ["bash", "-c", command]
        call = f"& {command}" if command.startswith(("'", '"')) else command
        return through_powershell(f"[Console]::In.ReadToEnd() | & {{ $input | {call} }}")

    def objections(self, text: str, config: JsonObject) -> Iterator[Objection]:
        yield from _mistaken_comments(text, config)
        for event, handlers in config.get("hooks", {}).items():
            if event not in KNOWN_EVENTS:
                fix = "Correct or remove it. If your Cursor does know it, use `tray-monitor hooks install --force`."
                yield Objection(("hooks", event), f'"{event}" is an unknown event', fix)
            elif not isinstance(handlers, list):
                yield Objection(("hooks", event), f'"{event}" is not a list', "Put its hooks between [ and ].")
        for path, handler in listed_hooks(config):
            if cause := _fault(handler):
                yield Objection(path, cause, "Correct or remove that hook.")
        if not _is_count(config.get("version")):
            yield Objection(("version",), '"version" is not a positive whole number', 'Write "version": 1.')

    def obstacles(self, windows: bool) -> Iterator[Obstacle]:
        if _editor_is_old():
            message = "This Cursor is older than 3.0, so only prompts and stops are registered."
            yield Obstacle(message, "Update Cursor, then run `tray-monitor hooks install`.", certain=False)
        if windows and os.environ.get("MSYSTEM"):
            message = "This is Git Bash. Cursor's CLI, started from here, fails every hook and can refuse prompts."
            yield Obstacle(message, "Start Cursor's CLI from PowerShell.", certain=False)
        if windows and not shutil.which("pwsh"):
            message = "Cursor starts hooks with Windows PowerShell 5.1, which can garble text that is not ASCII."
            yield Obstacle(message, "If titles are missing, install PowerShell 7.", certain=False)


def _editor_is_old() -> bool:
    installations = [Path("/usr/share/cursor/resources"), Path("/Applications/Cursor.app/Contents/Resources")]
    for variable, below in (("LOCALAPPDATA", "Programs/cursor/resources"), ("PROGRAMFILES", "cursor/resources")):
        if variable in os.environ:
            installations.append(Path(os.environ[variable], below))
    for resources in installations:
        try:
            major, minor = json.loads((resources / "app/package.json").read_bytes())["version"].split(".")[:2]
            if (int(major), int(minor)) < _KNOWS_OUR_EVENTS:
                return True
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            continue
    return False


def _mistaken_comments(text: str, config: JsonObject) -> Iterator[Objection]:
    """Cursor removes comments with two patterns that know nothing of strings."""
    # The group keeps an opening that is never closed, in one pass.
    stripped = re.sub(r"/\*[\s\S]*?\*/|(/\*[\s\S]*)", r"\1", re.sub(r"//[^\r\n]*", "", text))
    try:
        if json.loads(stripped.removeprefix("\ufeff")) == config:
            return
    except ValueError:
        pass
    for token in _STRING_OR_COMMENT.finditer(text):
        if token[0].startswith('"') and ("//" in token[0] or "/*" in token[0]):
            yield Objection(
                token.start(), "// or /* in a string is taken for a comment", r"Write it as \/\/ or /\u002a."
            )
        elif token[0].startswith("/*") and "//" in token[0]:
            yield Objection(token.start(), "// inside a /* comment hides that comment's end", "Make it a // comment.")


def _fault(handler: Any) -> str | None:
    if not isinstance(handler, dict):
        return "a hook is not an object"
    kind = handler.get("type", "command")
    if kind not in ("command", "prompt"):
        return 'a hook\'s "type" is neither "command" nor "prompt"'
    if not isinstance(handler.get(kind), str):
        return f'a hook has no "{kind}"'
    timeout = handler.get("timeout", 1)
    if type(timeout) not in (int, float) or timeout <= 0:
        return '"timeout" is not a positive number'
    if handler.get("loop_limit") is not None and not _is_count(handler["loop_limit"]):
        return '"loop_limit" is neither a positive whole number nor null'
    if not isinstance(handler.get("failClosed", False), bool):
        return '"failClosed" is neither true nor false'
    matcher = handler.get("matcher", "")
    if not isinstance(matcher, str):
        return '"matcher" is not a string'
    # Python's patterns differ from JavaScript's, so only the usual mistake is judged: a glob such as *.py.
    if matcher != "*" and matcher.startswith(("*", "+", "?")):
        return '"matcher" is not a regular expression'
    return None


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) and value >= 1 and value % 1 == 0


SETUP: HookSetup = CursorSetup()
