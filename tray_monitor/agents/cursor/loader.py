"""What makes Cursor's loader drop a whole hooks.json."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tray_monitor.agents.setup import JsonObject, Objection, listed_hooks
from tray_monitor.core.messages import Message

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
            yield Objection(("hooks", event), Message("cursor_unknown_event", key=event))
        elif not isinstance(handlers, list):
            yield Objection(("hooks", event), Message("event_not_a_list", key=event))
    for path, handler in listed_hooks(config):
        if cause := _fault(handler):
            yield Objection(path, Message("cursor_bad_hook", cause=cause))
    if not _is_count(config.get("version")):
        yield Objection(("version",), Message("cursor_bad_version"))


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
            yield Objection(token.start(), Message("cursor_comment_in_string"))
        elif token[0].startswith("/*") and "//" in token[0]:
            yield Objection(token.start(), Message("cursor_hidden_comment_end"))


def _fault(handler: Any) -> Message | None:
    if not isinstance(handler, dict):
        return Message("cursor_hook_not_object")
    kind = handler.get("type", "command")
    if kind not in ("command", "prompt"):
        return Message("cursor_hook_type")
    if not isinstance(handler.get(kind), str):
        return Message("cursor_hook_lacks", key=kind)
    timeout = handler.get("timeout", 1)
    if type(timeout) not in (int, float) or timeout <= 0:
        return Message("cursor_hook_timeout")
    if handler.get("loop_limit") is not None and not _is_count(handler["loop_limit"]):
        return Message("cursor_hook_loop_limit")
    if not isinstance(handler.get("failClosed", False), bool):
        return Message("cursor_hook_fail_closed")
    matcher = handler.get("matcher", "")
    if not isinstance(matcher, str):
        return Message("cursor_hook_matcher_type")
    # Python's patterns differ from JavaScript's, so only the usual mistake is judged: a glob such as *.py.
    if matcher != "*" and matcher.startswith(("*", "+", "?")):
        return Message("cursor_hook_matcher_pattern")
    return None


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) and value >= 1 and value % 1 == 0
