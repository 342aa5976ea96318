"""Which project, branch and worktree a folder belongs to. Reads git's files, and never starts git."""

import re
from pathlib import Path, PureWindowsPath

from tray_monitor.core.events import Place
from tray_monitor.core.excerpts import plain

_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")
_MAX_PATH_CHARACTERS = 4096
_BRANCH_PREFIX = "ref: refs/heads/"


def locate(folder: str | None, *, doubtful: bool = False) -> Place | None:
    if not folder or len(folder) > _MAX_PATH_CHARACTERS:
        return None
    folder = _SLASH_BEFORE_DRIVE.sub("", folder)
    try:
        project, branch, worktree = _read_repository(folder)
    except (OSError, ValueError):
        project = branch = worktree = None
    # Windows' rules read both kinds of separator.
    name = plain(project or PureWindowsPath(folder).name or folder)
    return Place(folder, name, plain(branch), plain(worktree), doubtful) if name else None


def is_local(path: str) -> bool:
    """Merely looking at a network path can hang, or send the user's credentials to its host."""
    return not path.replace("\\", "/").startswith("//") and Path(path).is_absolute()


def _read_repository(folder: str) -> tuple[str | None, str | None, str | None]:
    if not is_local(folder):
        return None, None, None
    start, home = Path(folder), Path.home()
    for root in (start, *start.parents):
        if root == home and root != start:
            break  # A home folder kept in git is not the project of everything under it.
        git = root / ".git"
        if git.is_dir():
            return root.name, _read_branch(git), None
        if git.is_file():
            linked = root / _first_line(git).removeprefix("gitdir:").strip()
            if not is_local(str(linked)):
                break
            if linked.parent.name != "worktrees":  # A submodule.
                return root.name, _read_branch(linked), None
            common = linked.resolve().parent.parent
            project = common.parent.name if common.name.startswith(".") else common.name.removesuffix(".git")
            return project, _read_branch(linked), root.name
    return None, None, None


def _read_branch(git: Path) -> str | None:
    head = _first_line(git / "HEAD") if (git / "HEAD").is_file() else ""
    # A repository in the reftable format keeps a placeholder here.
    return None if head.endswith(".invalid") else head.removeprefix(_BRANCH_PREFIX) if "/" in head else head[:7]


def _first_line(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(_MAX_PATH_CHARACTERS).strip()
