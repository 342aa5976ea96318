"""Grok Build, xAI's own `grok`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tray_monitor.agents.agent import Agent
from tray_monitor.agents.common import is_file_name
from tray_monitor.agents.grok import payloads, setup, updates, work
from tray_monitor.agents.grok.recall import GrokRecall
from tray_monitor.agents.payload import Payload
from tray_monitor.core.events import Signal
from tray_monitor.core.progress import Progress


class Grok(Agent):
    name = "grok"
    label = "Grok"
    setup = setup.SETUP
    recall = GrokRecall()
    interpret = staticmethod(payloads.interpret)
    read_rows = staticmethod(updates.read_rows)

    def recognises(self, payload: Payload) -> bool:
        return "hookEventName" in payload

    def find_transcripts(self, conversation: str, progress: Progress, known: Sequence[Path]) -> Iterable[Path]:
        if not known and is_file_name(conversation):
            yield from self.folder().glob(f"sessions/*/{conversation}/updates.jsonl")

    def side_files(self, conversation: str, transcripts: Sequence[Path]) -> Iterable[Path]:
        return [path.with_name(name) for path in transcripts for name in (updates.SUMMARY, work.SIGNALS)]

    def read_side_file(self, path: Path, conversation: str) -> list[Signal]:
        if path.name == work.SIGNALS:
            return work.read_context(path)
        name = updates.read_name(path)
        return [Signal(0, name)] if name else []

    def past_transcripts(self) -> Iterable[Path]:
        return self.folder().glob(self.setup.transcripts)

    def conversation_of(self, path: Path) -> str | None:
        """A subagent's tokens are in its parent's turn already."""
        return None if updates.is_subagents(path) else path.parent.name
