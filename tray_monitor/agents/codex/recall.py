"""What is read of Codex's files on demand."""

from tray_monitor.agents.recall import Recall


class CodexRecall(Recall):
    pass
