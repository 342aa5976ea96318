"""Codex."""

from tray_monitor.agents.agent import Agent, Reading, Report
from tray_monitor.agents.codex import payloads, rollout, setup
from tray_monitor.agents.payload import Payload
from tray_monitor.hook.envelope import Envelope


class Codex(Agent):
    name = "codex"
    label = "Codex"
    setup = setup.SETUP

    def interpret(self, payload: Payload, envelope: Envelope) -> list[Report]:
        # `codex exec` reports requests that it asks nobody, and only its rollout says so. That cannot wait.
        matters = payload.text("hook_event_name") == "PermissionRequest" or payloads.is_resume(payload)
        path = self.own_transcript(payload.text("transcript_path") or "") if matters else None
        return payloads.interpret(payload, envelope, rollout.who_runs(path) if path else None)

    def read_row(self, line: bytes, reading: Reading) -> None:
        rollout.read_row(line, reading)
