"""What is read of Claude Code's files on demand."""

from tray_monitor.agents.recall import Recall


class ClaudeRecall(Recall):
    pass
