"""Where Claude Code keeps its transcripts. Blocks: keep it off the event loop.

A conversation is `projects/<project>/<id>.jsonl`, and its subagents are anywhere under `<id>/subagents/`. Older
versions put a subagent's `agent-<name>.jsonl` beside the conversation, and only its rows say whose it is.
"""

from collections.abc import Iterator
from pathlib import Path

from tray_monitor.agents.files import files_under, first_rows

CALLS_NAME = "calls.jsonl.record"  # Among the subagents: the requests that Claude Code makes for itself.
ENDINGS = (".jsonl", CALLS_NAME)
_SUBAGENTS = "subagents"


def is_subagents(path: Path) -> bool:
    return path.name.startswith("agent-") or path.name == CALLS_NAME


def subagents_of(transcript: Path) -> Iterator[Path]:
    return filter(is_subagents, files_under(transcript.with_suffix("") / _SUBAGENTS, ENDINGS))


def all_transcripts(folder: Path) -> Iterator[Path]:
    return (path for path in files_under(folder / "projects", ENDINGS) if is_subagents(path) or not _owner(path))


def conversation_of(path: Path) -> str | None:
    if not is_subagents(path):
        return path.stem
    return _owner(path) or next(filter(None, (row.id("sessionId") for row in first_rows(path))), None)


def _owner(path: Path) -> str | None:
    """The conversation in whose `subagents` folder a file is."""
    parts = path.parts
    for index in range(len(parts) - 2, 1, -1):
        if parts[index] == _SUBAGENTS:
            return parts[index - 1]
        if parts[index] == "projects":
            break
    return None
