"""Claude Code."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from tray_monitor.agents.agent import Agent, Permission, Reading, Report, Session
from tray_monitor.agents.claude import folder, payloads, permissions, sessions, setup, transcript, turns
from tray_monitor.agents.common import is_file_name
from tray_monitor.agents.payload import Payload
from tray_monitor.core.events import Signal, TurnEnded
from tray_monitor.core.progress import Progress
from tray_monitor.hook.envelope import Envelope


class Claude(Agent):
    name = "claude"
    label = "Claude Code"
    setup = setup.SETUP
    transcript_endings = folder.ENDINGS
    permission_mark = f'"{permissions.EVENT}"'.encode()

    def interpret(self, payload: Payload, envelope: Envelope) -> list[Report]:
        return payloads.interpret(payload, envelope)

    def consult(self, report: Report) -> Report:
        [stop] = report.signals
        path = self.own_transcript(report.transcripts[0]) if report.transcripts else None
        turn = stop.event.turn if isinstance(stop.event, TurnEnded) else None
        trigger = turns.find_trigger(path, turn) if path and turn else None
        return replace(report, signals=[Signal(stop.at_us - 1, trigger), stop]) if trigger else report

    def read_permission(self, payload: Payload, envelope: Envelope) -> Permission | None:
        return permissions.read_permission(payload, envelope)

    def find_transcripts(self, conversation: str, progress: Progress, known: Sequence[Path]) -> Iterable[Path]:
        if not known and is_file_name(conversation):
            yield from self.folder().glob(f"projects/*/{conversation}.jsonl")
        for path in known:
            if not folder.is_subagents(path):
                yield from folder.subagents_of(path)

    def past_transcripts(self) -> Iterable[Path]:
        return folder.all_transcripts(self.folder())

    def conversation_of(self, path: Path) -> str | None:
        return folder.conversation_of(path)

    def read_rows(self, lines: Iterable[bytes], reading: Reading) -> None:
        transcript.read_rows(lines, reading)

    def read_sessions(self) -> list[Session]:
        return sessions.read_sessions(self.folder() / "sessions")
