"""Where Codex keeps its rollouts. Blocks: keep it off the event loop."""

from collections.abc import Iterator
from pathlib import Path

from tray_monitor.agents.files import files_under, first_rows


def all_rollouts(folder: Path) -> Iterator[Path]:
    for name in ("sessions", "archived_sessions"):
        yield from files_under(folder / name, ".jsonl")


def conversation_of(path: Path) -> str | None:
    for row in first_rows(path):
        meta = row.child("payload")
        return meta.id("session_id") or meta.id("parent_thread_id") or meta.id("id")
    return None
