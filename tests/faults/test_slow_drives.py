"""A drive that stalls. On Linux, a lease on a file makes every other process's `open` of it wait."""

import signal
import sys
from contextlib import contextmanager

import pytest

from tests.support.app import eventually, run_hook
from tests.support.payloads import BASH, claude, codex, codex_rollout, cursor
from tray_monitor.hook import spool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs file leases")


@contextmanager
def stalled(path):
    import fcntl

    before = signal.signal(signal.SIGIO, signal.SIG_IGN)
    try:
        with path.open("r+b") as file:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            yield
    finally:
        signal.signal(signal.SIGIO, before)


def rows(app, *names):
    return {each["id"]: tuple(each[name] for name in names) for each in app.conversations()}


def test_a_projects_drive_holds_up_no_hook_and_its_name_is_put_right_afterwards(app, home, user_home):
    (head := user_home / "slow" / ".git" / "HEAD").parent.mkdir(parents=True)
    head.write_text("ref: refs/heads/main\n")
    with stalled(head):
        for event in ("UserPromptSubmit", "PostToolUse", "PermissionRequest"):
            run_hook(*claude(event, cwd=str(user_home / "slow" / "src"), **BASH))
            run_hook(*cursor("postToolUse"))
        run_hook(*cursor("stop", status="completed"))
        assert spool.spooled(home) == []  # A hook that is not answered within a second spools.
        assert rows(app, "state", "project") == {"s-1": ("needs_you", "src"), "c-1": ("done", "shop")}
    eventually(lambda: rows(app, "project", "branch")["s-1"], ("slow", "main"))


def test_an_agents_own_drive_holds_up_no_hook(app, home):
    codex_rollout().parent.mkdir(parents=True)
    codex_rollout().write_text("{}\n")
    with stalled(codex_rollout()):
        run_hook(*codex("PermissionRequest", **BASH))
        run_hook(*cursor("stop", status="completed"))
        assert spool.spooled(home) == []
        assert rows(app, "state") == {"x-1": ("needs_you",), "c-1": ("done",)}
