"""`hooks uninstall` takes the spool in, and after the last agent leaves no event on the disk."""

import json
import os
import select
import socket
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.faults.limits import WITHOUT_PRIVILEGES
from tests.support.app import App, cli, eventually, run_hook
from tests.support.payloads import claude, claude_reply, claude_transcript, cursor, tokens
from tests.support.simulation import envelope
from tray_monitor.hook.deploy import hook_path
from tray_monitor.hook.spool import is_closed, spooled
from tray_monitor.store.database import Database
from tray_monitor.web.documents import conversations_document


@pytest.fixture(autouse=True)
def connected(home):
    cli("hooks", "install", "--agent", "claude", "--agent", "cursor")


def leftovers(home):
    return [path.name for path in (*home.spool.iterdir(), *home.root.glob("spool.*"))]


def work(send=run_hook):
    """A turn of each agent, with 5 and 7 tokens of output."""
    claude_transcript().parent.mkdir(parents=True)
    claude_transcript().write_text(json.dumps(claude_reply("m-1", 5, timestamp=datetime.now(UTC).isoformat())) + "\n")
    send(*claude("UserPromptSubmit", prompt="Go"))
    send(*claude("Stop"))
    send(*cursor("beforeSubmitPrompt", prompt="Go"))
    send(*cursor("stop", status="completed", **tokens(output=7)))


def stored(home):
    with Database.reading(home) as database:
        conversations = conversations_document(database, include_ended=True)["conversations"]
    return {each["agent"]: (each["state"], (each["usage"] or {}).get("output")) for each in conversations}


WORKED = {"claude": ("done", 5), "cursor": ("done", 7)}


@pytest.mark.skipif(sys.platform != "linux", reason="needs capabilities")
def test_with_the_app_down_the_turns_and_tokens_are_stored_and_nothing_is_left(home):
    work()
    (last := spooled(home)[-1]).rename(last.with_suffix(".part"))
    (home.spool / "half.part").write_bytes(b"raw")
    (home.spool / "newer.event").write_bytes(b"tray-monitor-envelope 2\nraw")
    (home.spool / "locked.event").write_bytes(b"raw")
    (home.spool / "locked.event").chmod(0)
    (home.spool / "folder").mkdir()
    (home.spool / "folder" / "copy.event").write_bytes(b"raw")
    result = cli("hooks", "uninstall", prefix=WITHOUT_PRIVILEGES)
    assert (leftovers(home), stored(home)) == ([], WORKED)
    assert "are lost: 2." in result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("by", ["command", "dashboard"])
def test_a_running_app_takes_the_spool_in_first(home, app, by):
    def spool(agent, payload):
        at_us = round(datetime.now(UTC).timestamp() * 1e6)
        (home.spool / f"{at_us}.event").write_bytes(envelope(agent, payload, at_us, steady_us=2**62))

    work(spool)
    if by == "command":
        cli("hooks", "uninstall")
    else:
        for agent in WORKED:
            app.request("POST", f"/api/v1/agents/{agent}/disconnect", {})
    assert (leftovers(home), is_closed(home)) == ([], True)
    eventually(lambda: stored(home), WORKED)


@pytest.mark.slow
def test_the_tokens_of_a_second_folder_are_read_before_it_is_forgotten(home, user_home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CONFIG_DIR", str(user_home / ".claude-work"))
        cli("hooks", "install", "--agent", "claude")
        work()
    cli("hooks", "uninstall")
    assert stored(home) == WORKED


@pytest.mark.slow
def test_an_agent_with_its_old_hooks_loaded_spools_only_while_some_agent_is_connected(home):
    def spools():
        subprocess.run([hook_path(home), "--forward-hook", "claude"], input=b"{}", capture_output=True, check=True)
        return bool(leftovers(home))

    cli("hooks", "uninstall", "--agent", "claude")
    assert spools()
    if os.name == "posix":  # Stands for the hook of an earlier version, which knows of no closed spool.
        hook_path(home).write_text('#!/bin/sh\ncat > "${0%/*}/../spool/raw.event"\n')
    cli("hooks", "uninstall", "--agent", "cursor")
    assert not spools()
    cli("hooks", "install", "--agent", "claude")
    assert spools()


@pytest.mark.slow
def test_entries_that_come_back_with_a_synced_file_reopen_the_spool_at_the_next_start(home, user_home):
    settings = user_home / ".claude" / "settings.json"
    synced = settings.read_bytes()
    cli("hooks", "uninstall")
    settings.parent.mkdir(exist_ok=True)
    settings.write_bytes(synced)
    assert is_closed(home)
    app = App(home)
    app.start()
    app.kill()
    run_hook(*claude("Stop"))
    assert len(spooled(home)) == 1


@pytest.mark.slow
def test_a_database_that_cannot_be_opened_stops_neither_the_disconnect_nor_the_erasing(home, user_home):
    with closing(Database.open(home)) as database:
        database.execute("PRAGMA user_version = 999")
    work()
    result = cli("hooks", "uninstall")
    assert (leftovers(home), (user_home / ".claude" / "settings.json").exists()) == ([], False)
    assert "are lost: 4." in result.stdout + result.stderr


@pytest.mark.slow
def test_the_command_sends_nothing_to_the_phone(home):
    with socket.create_server(("127.0.0.1", 0)) as ntfy:
        topic = {"url": f"http://127.0.0.1:{ntfy.getsockname()[1]}", "name": "topic", "language": "en"}
        (home.root / "ntfy.json").write_text(json.dumps(topic))
        run_hook(*claude("PermissionRequest", tool_name="Bash"))
        cli("hooks", "uninstall")
        assert select.select([ntfy], [], [], 0)[0] == []
    history = json.loads(cli("history", "--json").stdout)
    assert (history["changes"][-1]["state"], history["alerts"]) == ("needs_you", [])
