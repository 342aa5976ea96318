"""A drive that stalls. On Linux, a lease on a file makes every other process's `open` of it wait."""

import asyncio
import json
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.app import WAIT_S, App, cli, eventually, run_hook_only
from tests.support.payloads import BASH, claude, claude_says, claude_transcript, codex, codex_rollout, cursor
from tests.support.simulation import iso
from tray_monitor.agents.agent import Report
from tray_monitor.app.supervisor import Supervisor
from tray_monitor.core.events import Signal, ToolUsed
from tray_monitor.hook import spool
from tray_monitor.system.control import Client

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


@pytest.mark.slow
def test_a_projects_drive_holds_up_no_hook_and_its_name_is_put_right_afterwards(app, home, user_home):
    (head := user_home / "slow" / ".git" / "HEAD").parent.mkdir(parents=True)
    head.write_text("ref: refs/heads/main\n")
    with stalled(head):
        for event in ("UserPromptSubmit", "PostToolUse", "PermissionRequest"):
            run_hook_only(*claude(event, cwd=str(user_home / "slow" / "src"), **BASH))
            run_hook_only(*cursor("postToolUse"))
        run_hook_only(*cursor("stop", status="completed"))
        assert spool.spooled(home) == []  # A hook that is not answered within a second spools.
        assert rows(app, "state", "project") == {"s-1": ("needs_you", "src"), "c-1": ("done", "shop")}
    eventually(lambda: rows(app, "project", "branch")["s-1"], ("slow", "main"))


def test_an_agents_own_drive_holds_up_no_hook(app, home):
    codex_rollout().parent.mkdir(parents=True)
    codex_rollout().write_text("{}\n")
    with stalled(codex_rollout()):
        run_hook_only(*codex("PermissionRequest", **BASH))
        run_hook_only(*cursor("stop", status="completed"))
        assert spool.spooled(home) == []
        assert rows(app, "state") == {"x-1": ("needs_you",), "c-1": ("done",)}


def test_settings_that_are_linked_to_another_drive_hold_up_no_hook_or_command(app, home, tmp_path):
    (target := tmp_path / "synced.toml").write_text("hide_text = true")
    with stalled(target):
        home.settings.unlink()
        home.settings.symlink_to(target)
        for number in range(3):
            run_hook_only(*cursor("stop", f"c-{number}", status="completed"))
        assert (spool.spooled(home), len(app.conversations())) == ([], 3)
        assert app.get("/api/v1/settings")["settings"]["hide_text"] is False  # So no command waited for the drive.
    eventually(lambda: app.get("/api/v1/settings")["settings"]["hide_text"])


def test_hooks_are_answered_while_settings_wait_for_the_disk(home, monkeypatch):
    is_waiting, goes_on = threading.Event(), threading.Event()
    collector = Supervisor(home)
    collector.start(None)
    monkeypatch.setattr(os, "fsync", lambda descriptor: is_waiting.set() or goes_on.wait(WAIT_S))
    try:
        with ThreadPoolExecutor() as threads:
            saving = threads.submit(Client(home).request, "PATCH", "/api/v1/settings", {"sound": False})
            assert is_waiting.wait(WAIT_S)
            run_hook_only(*cursor("stop", status="completed"))
            spooled = spool.spooled(home)
            goes_on.set()
            assert (spooled, saving.result()["settings"]["sound"]) == ([], False)
    finally:
        collector.quit()
        collector.wait()


def test_a_long_conversation_is_deleted_in_short_steps(simulation):
    async def rows_between_turns():
        deletion, steps = asyncio.create_task(simulation.parts.eraser.delete(None)), []
        while not deletion.done():
            before = database.changes
            await asyncio.sleep(0)
            steps.append(database.changes - before)
        await deletion
        return steps

    database, conversations = simulation.parts.database, simulation.parts.conversations
    signals = [Signal(simulation.now_us - number, ToolUsed("Read")) for number in range(5000)]
    with conversations.changing():
        conversations.apply("claude", Report("s-1", signals))
    steps = asyncio.run(rows_between_turns())
    assert (sum(steps) > 5000, max(steps) < 1000) == (True, True)


@pytest.mark.slow
def test_one_accounts_drive_holds_up_neither_the_start_nor_another_account_nor_quit(home, user_home, monkeypatch):
    (session := user_home / ".claude-nas" / "sessions" / "1.json").parent.mkdir(parents=True)
    session.write_text("{}")
    with monkeypatch.context() as terminal:
        terminal.setenv("CLAUDE_CONFIG_DIR", str(user_home / ".claude-nas"))
        cli("hooks", "install", "--agent", "claude")
    app = App(home)
    with stalled(session), ExitStack() as stack:
        app.launch()
        stack.callback(app.kill)
        eventually(home.control.exists, timeout_s=30)  # The kernel breaks a lease after 45 s.
        run_hook_only(
            *claude("UserPromptSubmit", "nas", transcript_path=str(user_home / ".claude-nas/projects/a/b.jsonl"))
        )
        run_hook_only(*claude("PermissionRequest", **BASH))
        claude_transcript().parent.mkdir(parents=True)
        row = claude_says("[Request interrupted by user]") | {"timestamp": iso(time.time_ns() // 1000 + 1000)}
        claude_transcript().write_text(json.dumps(row) + "\n")
        eventually(lambda: rows(app, "state"), {"nas": ("working",), "s-1": ("interrupted",)})
        app.request("POST", "/api/v1/quit")
        assert app.process.wait(25) == 0  # Also before the lease is broken.
