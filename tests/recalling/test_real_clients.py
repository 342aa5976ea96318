"""The real Claude Code and Codex change files and reply, and are then resumed by the command that the page offers."""

import shlex
import subprocess

import pytest

from tests.recalling.talk import counts, read
from tests.rigs.agents import mock_model, run_agent
from tests.rigs.agents.mock_model import MockModel, Reply
from tests.support.app import WAIT_S, cli, eventually

pytestmark = pytest.mark.agents

REPLY = "## 결과\n\n" + "- 파일을 고쳤습니다.\n    - 確認しました。\n" * 30 + "\nDB_PASS=hunter2\n\nShall I go on?"
PATCH = "*** Begin Patch\n*** Update File: a.txt\n@@\n-two\n+2\n+3\n*** Add File: new.txt\n+a\n+b\n*** End Patch"
VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
MAY_EDIT = {"claude": ["--permission-mode", "acceptEdits"], "codex": ["--sandbox", "danger-full-access"]}


def calls(agent, project):
    """An edit, the same again, which fails, and a new file. Claude Code leaves the new file to a subagent."""
    if agent == "codex":
        return [("exec_command", {"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF"})] * 2
    file = {"file_path": str(project / "a.txt")}
    edit = ("Edit", file | {"old_string": "two", "new_string": "2\n3"})
    subagent = {"description": "Write", "prompt": "Write", "subagent_type": "general-purpose"}
    write = ("Write", {"file_path": str(project / "new.txt"), "content": "a\nb\n"})
    return [("Read", file), edit, edit, ("Agent", subagent | {"run_in_background": False}), write]


@pytest.mark.parametrize("agent", VARIABLES)
def test_a_second_accounts_turn_has_its_reply_and_files_and_is_resumed(page, user_home, tmp_path, monkeypatch, agent):
    (account := user_home / f".{agent} o'b").mkdir()
    cli("hooks", "install", "--agent", agent, prefix=("env", f"{VARIABLES[agent]}={account}"))
    project = run_agent.scratch_project(user_home)
    (project / "a.txt").write_text("one\ntwo\n")
    script = [Reply("Working on it.", (call,)) for call in calls(agent, project)]
    monkeypatch.setattr(mock_model, "plan", lambda *_: script.pop(0) if script else Reply(REPLY))
    run_agent.run_agent(agent, user_home, "Fix it", args=MAY_EDIT[agent], env={VARIABLES[agent]: str(account)})

    eventually(lambda: [each["ended"] for each in page.api("GET", "conversations?all=1")["conversations"]], [True])
    id = page.api("GET", "conversations?all=1")["conversations"][0]["id"]
    assert read(page, id, "reply") == {"text": REPLY.replace("hunter2", "•••")}
    assert counts(read(page, id, "files")) == [{"a.txt": (2, 1), "new.txt": (2, 0)}]

    [command] = (each["command"] for each in read(page, id, "resume")["commands"] if each["shell"] == "sh")
    script.append(Reply("Resumed."))
    with MockModel().start() as model:
        # The name on PATH adds what makes the client headless and leads it to the mock.
        (*options, _, prompt), variables = run_agent.client_command(agent, model.url, "Go on", (), trust_hooks=True)
        (program := tmp_path / agent).write_text(
            f'#!/bin/sh\nexec {shlex.join([str(run_agent.binary(agent)), *options])} "$@" {shlex.quote(prompt)}\n'
        )
        program.chmod(0o755)
        variables |= run_agent.clean_environment(user_home, str(tmp_path)) | {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        subprocess.run(["sh", "-c", command], env=variables, cwd="/", input=b"", check=True, timeout=WAIT_S)
        model.shutdown()
    eventually(lambda: read(page, id, "reply"), {"text": "Resumed."})
    assert len(page.api("GET", "conversations?all=1")["conversations"]) == 1
    assert len(read(page, id, "files")["turns"]) == 1
