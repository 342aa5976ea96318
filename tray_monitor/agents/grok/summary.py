"""The `summary.json` beside a Grok session's updates. Blocks: keep it off the event loop."""

from pathlib import Path

from tray_monitor.agents.fields import Fields

_MAX_BYTES = 256 * 1024


def read_summary(updates: Path) -> Fields:
    path = updates.with_name("summary.json")
    try:
        if not path.is_file():
            return Fields(None)
        with path.open("rb") as file:
            return Fields.parse(file.read(_MAX_BYTES))
    except OSError:
        return Fields(None)


def is_subagents(updates: Path) -> bool:
    return (read_summary(updates).text("session_kind") or "").startswith("subagent")
