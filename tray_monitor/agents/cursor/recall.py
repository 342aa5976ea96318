"""What is read of Cursor's files on demand."""

from tray_monitor.agents.recall import Recall


class CursorRecall(Recall):
    pass
