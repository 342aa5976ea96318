import json
import re
import socket
import subprocess

import pytest

from tests.support.app import cli, eventually, run_hook
from tests.support.payloads import BASH, claude, cursor, tokens
from tray_monitor.core.messages import UserError
from tray_monitor.system.control import Client
from tray_monitor.text import say


def cells(text):
    return [re.split(" {2,}", line) for line in text.splitlines()]


def columns(line):
    return len(line.encode("cp932"))  # A character that takes two columns takes two bytes there.


def test_status_lists_the_open_conversations_most_urgent_first(app):
    assert cli("status").stdout.startswith("No open conversations.")
    run_hook(*cursor("beforeSubmitPrompt", prompt="주문 API를 고쳐 줘\x1b[2J"))
    run_hook(*cursor("stop", status="completed", **tokens()))
    run_hook(*claude("PermissionRequest", **BASH))
    run_hook(*claude("SessionEnd", id="closed"))
    assert [[row[0], *row[2:]] for row in cells(cli("status").stdout)] == [
        ["STATE", "AGENT", "PROJECT", "BRANCH", "MODEL", "TITLE", "DETAIL"],
        ["needs you", "claude", "shop", "-", "-", "-", "Bash: make"],
        ["done", "cursor", "shop", "-", "example-high", "주문 API를 고쳐 줘 [2J", "-"],
    ]
    done, waiting = json.loads(cli("status", "--json").stdout)["conversations"]
    usage = {"input": 10, "cache_write": 90, "cache_read": 900, "output": 10}
    expected = {"agent": "cursor", "id": "c-1", "state": "done", "ended": False, "background": 0, "usage": usage}
    assert {name: done[name] for name in expected} == expected
    assert (waiting["title"], waiting["model"], waiting["usage"]) == (None, None, None)
    assert json.loads(cli("status", "--json", "--all").stdout)["conversations"] == app.conversations()
    assert len(app.conversations()) == 3
    app.kill()
    stopped = cli("status", "--json", check=False)
    assert (stopped.returncode, stopped.stdout, "is not running" in stopped.stderr) == (1, "", True)


def test_status_shows_no_name_while_text_is_hidden_but_its_json_does(app):
    run_hook(*claude("UserPromptSubmit", cwd="/work/secret-shop", prompt="secret plan"))
    app.request("PATCH", "/api/v1/settings", {"hide_text": True})
    [listed] = json.loads(cli("status", "--json").stdout)["conversations"]
    assert (listed["project"], listed["title"]) == ("secret-shop", "secret plan")
    assert cells(cli("status").stdout)[1][2:] == ["claude", "-", "-", "-", f"Conversation #{listed['key'][-4:]}"]


def test_tables_follow_the_language_and_stay_aligned_while_json_and_csv_stay_english(app):
    run_hook(*cursor("beforeSubmitPrompt", prompt="fix"))
    run_hook(*cursor("stop", status="completed", **tokens()))
    english_csv = cli("usage", "--csv").stdout
    app.request("PATCH", "/api/v1/settings", {"language": "ja"})
    header, row = cli("status").stdout.splitlines()
    assert (header.split()[0], row.split()[0]) == ("状態", "完了")
    assert columns(header.removesuffix("タイトル")) == columns(row.removesuffix("fix"))
    header, day, total = cli("usage").stdout.splitlines()[:3]
    assert (total.split()[0], columns(day), columns(total)) == ("合計", columns(header), columns(header))
    assert [row[-1].partition("（")[0] for row in cells(cli("history").stdout)[1:3]] == ["作業中", "完了"]
    assert cli("status", "--json").stdout.isascii()
    assert cli("usage", "--csv").stdout == english_csv


def test_a_command_gets_a_refusal_in_the_users_language(app, home):
    app.request("PATCH", "/api/v1/settings", {"language": "ko"})
    with pytest.raises(UserError) as raised:
        Client(home).request("PATCH", "/api/v1/settings", {"volume": 1})
    assert say(raised.value) == "volume 설정은 없습니다."


@pytest.mark.slow
def test_a_worktree_shows_its_branch_and_not_its_folder(app, tmp_path):
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "-C", tmp_path / "shop"]
    (tmp_path / "shop").mkdir()
    for command in ("init", "commit --allow-empty -m first", "worktree add -b retry ../tree-2"):
        subprocess.run([*git, *command.split()], check=True, capture_output=True)
    run_hook(*claude("UserPromptSubmit", cwd=str(tmp_path / "tree-2")))
    eventually(lambda: cells(cli("status").stdout)[1][3:5], ["shop", "retry"])


def test_neither_a_proxy_nor_a_code_page_comes_between_the_hook_and_the_status(app, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp932")
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        run_hook(*claude("UserPromptSubmit", prompt='テストです"주문"'))
        assert json.loads(cli("status", "--json").stdout)["conversations"][0]["title"] == 'テストです"주문"'


def test_history_needs_no_running_app(simulation):
    simulation.send(*claude("UserPromptSubmit"))
    simulation.send(*claude("StopFailure", error="rate_limit"))
    history = json.loads(cli("history", "--json").stdout)
    assert [(each["agent"], each["id"], each["state"]) for each in history["changes"]] == [
        ("claude", "s-1", "working"),
        ("claude", "s-1", "failed"),
    ]
    [alert] = history["alerts"]
    assert (alert["id"], alert["kind"], "toast" in alert["channels"]) == ("s-1", "failed", True)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", alert["at"])
    assert [row[-1].split(" (")[0] for row in cells(cli("history").stdout)[1:]] == [
        "working",
        "failed",
        "alert: failed",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["status"], 1, "Start it with: tray-monitor"),
        (["history"], 0, "No history yet."),
        (["usage"], 0, "No usage yet."),
        (["quit"], 0, "was not running"),
        (["usage", "--json", "--csv"], 2, "not both"),
        (["usage", "--by", "year"], 2, "day, week, month, project"),
    ],
)
def test_before_the_first_run_commands_say_so_and_create_nothing(monkeypatch, tmp_path, arguments, code, said):
    monkeypatch.setenv("TRAY_MONITOR_HOME", str(tmp_path / "new"))
    result = cli(*arguments, check=False)
    assert (result.returncode, said in result.stdout + result.stderr) == (code, True)
    assert not (tmp_path / "new").exists()
