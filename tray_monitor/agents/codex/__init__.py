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
        return payloads.interpret(payload, envelope)

    def consult(self, report: Report) -> Report:
        path = self.own_transcript(report.transcripts[0]) if report.transcripts else None
        return payloads.with_runner(report, rollout.who_runs(path)) if path else report

    def read_row(self, line: bytes, reading: Reading) -> None:
        rollout.read_row(line, reading)
