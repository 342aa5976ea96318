"""Claude Code's `tasks/<conversation>/<n>.json`: the to-do list, with what subagents changed in it. Blocks."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from tray_monitor.agents.fields import Fields
from tray_monitor.agents.files import head_of
from tray_monitor.agents.work_log import count_tasks
from tray_monitor.core.events import Signal, TasksRead

MAX_TASKS = 500
_MAX_BYTES = 65_536


def read_tasks(folder: Path) -> list[Signal]:
    """Nothing while a file is half written, nor once Claude Code has cleared a finished list away."""
    with suppress(OSError):
        paths = [path for path in islice(folder.glob("[0-9]*.json"), MAX_TASKS) if not path.is_symlink()]
        statuses = [Fields.parse(head_of(path, _MAX_BYTES)).text("status") for path in paths]
        if statuses and all(statuses):
            written_us = max(path.stat().st_mtime_ns for path in paths) // 1000
            return [Signal(written_us, TasksRead(count_tasks(statuses)))]
    return []
