"""Masking happens in the collector, so that an agent's package cannot forget it."""

from tests.support.payloads import claude, claude_transcript
from tray_monitor.agents.agent import Report
from tray_monitor.agents.claude import Claude
from tray_monitor.core.events import Details, Noted, PromptSubmitted, Signal

LEAK = "DB_PASS=hunter2-fake " + "x " * 500


def test_raw_text_from_a_hook_or_a_transcript_is_never_stored(simulation, home, monkeypatch):
    def interpret(self, payload, envelope):
        signal = Signal(envelope.wall_us, PromptSubmitted(text=LEAK))
        return [Report("s-1", [signal], transcripts=[str(claude_transcript())])]

    def read_rows(self, line, reading):
        reading.report.signals.append(Signal(reading.now_us, Noted(), Details(reply=LEAK)))

    monkeypatch.setattr(Claude, "interpret", interpret)
    monkeypatch.setattr(Claude, "read_rows", read_rows)
    simulation.send(*claude("UserPromptSubmit"))
    simulation.append(claude_transcript(), {})
    simulation.wait(1)
    texts = [simulation.only()[name] for name in ("title", "last_reply")]
    assert [(text[:11], len(text)) for text in texts] == [("DB_PASS=•••", 200)] * 2
    assert b"hunter2" not in b"".join(path.read_bytes() for path in home.root.glob("monitor.db*"))
