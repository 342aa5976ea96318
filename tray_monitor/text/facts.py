"""What a row or a notification tells of a conversation besides its state, and how that is cut to fit."""

import re

from tray_monitor.core.messages import Message
from tray_monitor.core.records import RequestKind
from tray_monitor.core.replies import last_question
from tray_monitor.text.columns import clipped, clipped_inside, width

_LEFT_OUT = "… "
_MCP_SERVER = re.compile(r"\Amcp__\S+?__")
_CALL_ON_A_PATH = re.compile(r"\S+: \S*[/\\]\S+")


def request_words(kind: RequestKind | None, request: str | None) -> Message | str | None:
    """Such as "Plan: Split the orders table". A tool's request already begins with the tool's name."""
    if kind not in ("question", "plan"):
        return request
    return Message(f"request_{kind}_quoted", text=request) if request else Message(f"request_{kind}_unquoted")


def context_percent(used: int, size: int) -> int | None:
    return min(100, round(100 * used / size)) if size > 0 else None


def prompt_line(title: str | None, prompt: str | None) -> str | None:
    """The latest prompt, unless the title says the same."""
    return f"› {prompt}" if prompt and prompt != title else None


def fitted_call(line: str, columns: int) -> str:
    """Cut a tool call. An MCP tool loses its server's name first, and a path keeps its file's name."""
    line = line if width(line) <= columns else _MCP_SERVER.sub("", line)
    return (clipped_inside if _CALL_ON_A_PATH.fullmatch(line) else clipped)(line, columns)


def fitted_reply(line: str, columns: int) -> str:
    """Cut a reply's excerpt at its end, unless that would cut off its last question."""
    question = last_question(line)
    if width(line) <= columns or question is None or width(line[: question[1]]) < columns:
        return clipped(line, columns)
    start, end = question
    return fitted_question((_LEFT_OUT if start else "") + line[start:end], columns)


def fitted_question(line: str, columns: int) -> str:
    """A question keeps both ends: English asks at its start, and Japanese and Korean at its end."""
    return clipped_inside(line, columns)
