"""Composed hooks and session files of one Claude Code."""

from tests.support.payloads import claude
from tray_monitor.agents import AGENTS


class Client:
    """A Claude Code with a process and a session file."""

    def __init__(self, simulation):
        self.simulation = simulation
        self.process = simulation.process("claude")
        self.file = AGENTS["claude"].folder() / "sessions" / f"{self.process.pid}.json"

    def hook(self, event, **fields):
        self.simulation.send(*claude(event, **fields), ancestors=[(1, 1, "sh"), self.process.ancestor])

    def status(self, status, **fields):
        self.simulation.now_us += 10_000
        own = {"pid": self.process.pid, "procStart": str(self.process.start), "sessionId": "s-1", "cwd": "/work/shop"}
        self.simulation.write(
            self.file, own | {"status": status, "statusUpdatedAt": self.simulation.now_us // 1000} | fields
        )
