"""The command that resumes a conversation, run in real shells with a program that stands in for the agent."""

import os
import shutil
import subprocess
import time

import pytest

from tests.recalling.talk import Talk, read
from tests.rigs.cursor.rig import path_with_powershell
from tests.support.app import cli, eventually, run_hook
from tests.support.payloads import claude, codex, cursor, grok
from tests.support.simulation import envelope
from tray_monitor.hook.spool import spooled

AWKWARD = """o'b "q" ‘t’ “u” $HOME $(id) `id` %PATH% a&b;c [x] (y) {z} ! \\ 한글"""
STARTS = {"sh": ["sh", "-c"], "powershell": ["pwsh", "-NoProfile", "-NonInteractive", "-Command"]}
AFTERWARDS = {"sh": '; echo "left $CLAUDE_CONFIG_DIR"', "powershell": '; "left $env:CLAUDE_CONFIG_DIR"'}
needs_sh = pytest.mark.skipif(os.name == "nt", reason="the stand-in needs a POSIX shell")


def commands(page, id="s-1"):
    return {each["shell"]: each["command"] for each in read(page, id, "resume")["commands"]}


@pytest.fixture
def start_under(home, collector, page):
    """Starts a conversation whose hook has these ancestors, nearest first."""

    def start(names, **fields):
        ancestors = [(2**22 + index, 1, name) for index, name in enumerate(names.split())]
        data = envelope(*claude("SessionStart", **fields), time.time_ns() // 1000, ancestors=ancestors)
        (home.spool / "1.tmp").write_bytes(data)
        (home.spool / "1.tmp").rename(home.spool / f"{time.time_ns() // 1000:0>20}-{'0' * 32}.event")
        run_hook(*cursor("sessionStart"))  # A hook that gets through has the app look at the spool.
        eventually(lambda: not spooled(home) and bool(read(page, "s-1", "resume")))

    return start


@needs_sh
@pytest.mark.parametrize(
    ("shell", "name"), [("sh", "zsh"), pytest.param("powershell", "pwsh", marks=pytest.mark.cursor)]
)
def test_it_starts_the_agent_in_its_folder_and_account_or_not_at_all(
    page, start_under, user_home, tmp_path, shell, name
):
    awkward = AWKWARD.replace("\\", "") if shell == "powershell" else AWKWARD  # There it would be a separator.
    folder, account, program = tmp_path / awkward, user_home / f".claude {awkward}", tmp_path / "claude"
    folder.mkdir()
    account.mkdir()
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$(pwd)" "$CLAUDE_CONFIG_DIR" "$@"\n')
    program.chmod(0o755)
    cli("hooks", "install", "--agent", "claude", prefix=("env", f"CLAUDE_CONFIG_DIR={account}"))
    start_under(f"sh claude {name}", cwd=str(folder), transcript_path=str(account / "projects/x/s-1.jsonl"))
    offered, command = next(iter(commands(page).items()))
    assert offered == shell

    def run():
        variables = os.environ | {"PATH": f"{tmp_path}:{path_with_powershell()}", "CLAUDE_CONFIG_DIR": "as it was"}
        words = [*STARTS[shell], command + AFTERWARDS[shell]]
        return subprocess.run(words, env=variables, capture_output=True, text=True).stdout.splitlines()

    assert run() == [str(folder), str(account), "--resume", "s-1", "left as it was"]
    shutil.rmtree(folder)
    assert run() == ["left as it was"]


@pytest.mark.parametrize(
    ("ancestors", "folder", "shells"),
    [
        ("bash.exe claude.exe WindowsTerminal.exe", "C:\\shop", ["powershell", "cmd"]),
        ("pwsh.exe node.exe cmd.exe WindowsTerminal.exe", "C:\\shop", ["cmd", "powershell"]),
        ("claude.exe bash.exe mintty.exe", "C:\\shop", ["sh", "powershell", "cmd"]),
        ("claude.exe cmd.exe", "C:\\%PATH%", ["powershell"]),
        ("bash claude sh fish tmux", "/shop", ["fish", "sh"]),
    ],
)
def test_the_shell_above_the_agent_comes_first(page, start_under, ancestors, folder, shells):
    start_under(ancestors, cwd=folder)
    assert list(commands(page)) == shells


def test_each_agent_has_its_own_words_and_cursors_editor_has_none(page):
    run_hook(*codex("SessionStart"))
    run_hook(*grok("session_start", cwd="\\\\server\\a&b"))
    run_hook(*cursor("sessionStart", "editor"))
    run_hook(*cursor("sessionStart", "terminal", cursor_version="2026.10.14-abcdef0"))
    assert commands(page, "x-1")["cmd"] == 'cd /d "C:\\code\\shop" && codex resume x-1'
    assert commands(page, "k-1")["cmd"] == 'pushd "\\\\server\\a&b" && grok --resume k-1'
    assert commands(page, "terminal")["cmd"] == 'cd /d "c:\\code\\shop" && cursor-agent --resume terminal'
    assert commands(page, "editor") == {}


def test_claude_code_is_resumed_where_it_began_and_not_where_its_shell_went(page, user_home):
    transcript = user_home / ".claude/projects/-code-my----/s-1.jsonl"
    Talk(page, transcript=transcript, cwd="/code/my 店🛒/src").prompt()
    assert commands(page)["sh"] == "cd '/code/my 店🛒' && claude --resume s-1"


def test_there_is_no_command_for_an_id_or_a_folder_that_could_do_something_else(page):
    cases = {"--dangerously-skip-permissions": "/shop", "a;id": "/shop", "a&b": "C:\\shop", "a b": "/shop"}
    cases |= {"line": "/a\nb", "escape": "/a\x1b[201~b", "relative": "-P", "none": None}
    for id, folder in cases.items():
        run_hook(*grok("session_start", id, cwd=folder))
        assert commands(page, id) == {}, id
