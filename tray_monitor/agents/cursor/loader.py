"""What makes Cursor's loader drop a whole hooks.json."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tray_monitor.agents.setup import JsonObject, Objection, listed_hooks

OLDEST_EVENTS = frozenset(
    {"beforeShellExecution", "beforeMCPExecution", "beforeReadFile", "beforeSubmitPrompt", "afterFileEdit", "stop"}
)
KNOWN_EVENTS = OLDEST_EVENTS | {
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
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*[\s\S]*?\*/')


def objections(text: str, config: JsonObject) -> Iterator[Objection]:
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
