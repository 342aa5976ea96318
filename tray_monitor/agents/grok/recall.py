"""What is read of Grok's files on demand."""

from tray_monitor.agents.recall import Recall


class GrokRecall(Recall):
    pass
