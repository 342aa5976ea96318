"""Whose background work the agent takes up when it prompts itself: the user's, or that of a tick of its timer."""

from msgspec.structs import replace

from tray_monitor.core.progress import Progress, Task
from tray_monitor.core.turns import REMEMBERED_IDS


def note_running(progress: Progress, ids: tuple[int, ...]) -> None:
    """Note the tasks that a stop lists. A finished task is remembered too, as its result may still be on its way."""
    known = {task.id: task.by_timer for task in progress.tasks}
    new_by_timer = progress.routine and not progress.users_tasks_unlisted
    finished = [replace(task, running=False) for task in progress.tasks if task.id not in ids]
    progress.tasks = (*finished[-REMEMBERED_IDS:], *(Task(id, known.get(id, new_by_timer)) for id in ids))
    progress.after_tick, progress.users_tasks_unlisted = new_by_timer, False


def is_users(progress: Progress, id: int | None) -> bool:
    return any(task.id == id and not task.by_timer for task in progress.tasks)


def is_ticks(progress: Progress, id: int | None) -> bool:
    """Whether the agent's timer started the task. No id means any running task; an unlisted one is the last turn's."""
    candidates = [task for task in progress.tasks if (task.running if id is None else task.id == id)]
    if candidates:
        return all(task.by_timer for task in candidates)
    return progress.after_tick and not progress.users_tasks_unlisted
