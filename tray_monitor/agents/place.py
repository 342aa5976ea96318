"""Which project, branch and worktree a folder belongs to. Reads git's files, and never starts git."""

import os
import re
import time
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from tray_monitor.core.events import Place
from tray_monitor.core.excerpts import plain

_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")
_MAX_PATH_CHARACTERS = 4096
_BRANCH_PREFIX = "ref: refs/heads/"
_SEARCH_EVERY_S = 30


class _Repository(NamedTuple):
    project: str
    head: str
    worktree: str | None = None


def locate(folder: str | None, *, doubtful: bool = False) -> Place | None:
    """Runs for every event, while the agent waits: usually it costs one `stat`."""
    if not folder or len(folder) > _MAX_PATH_CHARACTERS:
        return None
    folder = _SLASH_BEFORE_DRIVE.sub("", folder)
    try:
        if repository := _find_repository(folder, int(time.monotonic()) // _SEARCH_EVERY_S):
            head = os.stat(repository.head)
            return _place(folder, doubtful, repository, (head.st_mtime_ns, head.st_ino, head.st_size))
    except (OSError, ValueError):
        pass
    return _place(folder, doubtful, None, None)


def is_local(path: str) -> bool:
    """Merely looking at a network path can hang, or send the user's credentials to its host."""
    return not path.replace("\\", "/").startswith("//") and Path(path).is_absolute()


@lru_cache(maxsize=128)
def _place(folder: str, doubtful: bool, repository: _Repository | None, head_stamp: object) -> Place | None:
    # Windows' rules read both kinds of separator.
    name = plain(repository.project if repository else PureWindowsPath(folder).name or folder)
    branch, worktree = (_read_branch(Path(repository.head)), repository.worktree) if repository else (None, None)
    return Place(folder, name, plain(branch), plain(worktree), doubtful) if name else None


@lru_cache(maxsize=128)
def _find_repository(folder: str, period: int) -> _Repository | None:
    if not is_local(folder):
        return None
    start, home = Path(folder), Path.home()
    for root in (start, *start.parents):
        if root == home and root != start:
            break  # A home folder kept in git is not the project of everything under it.
        git = root / ".git"
        if git.is_dir():
            return _Repository(root.name, str(git / "HEAD"))
        if git.is_file():
            linked = root / _first_line(git).removeprefix("gitdir:").strip()
            if not is_local(str(linked)):
                break
            if linked.parent.name != "worktrees":  # A submodule.
                return _Repository(root.name, str(linked / "HEAD"))
            common = linked.resolve().parent.parent
            project = common.parent.name if common.name.startswith(".") else common.name.removesuffix(".git")
            return _Repository(project, str(linked / "HEAD"), root.name)
    return None


def _read_branch(head: Path) -> str | None:
    text = _first_line(head) if head.is_file() else ""
    # A repository in the reftable format keeps a placeholder here.
    return None if text.endswith(".invalid") else text.removeprefix(_BRANCH_PREFIX) if "/" in text else text[:7]


def _first_line(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(_MAX_PATH_CHARACTERS).strip()
