"""What a command prints when something is wrong is always a sentence."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support.app import cli, run_hook_only


def test_a_data_folder_that_is_a_file_is_explained_in_the_users_language(tmp_path, monkeypatch):
    (file := tmp_path / "data-file").touch()
    monkeypatch.setenv("TRAY_MONITOR_HOME", str(file))
    monkeypatch.setenv("LANGUAGE", "ja")
    assert "同じ名前のファイルがすでにあります" in cli("run", "--headless", check=False).stderr


def test_what_a_command_logs_to_the_terminal_is_worded(home, user_home):
    (user_home / ".cursor").mkdir()
    cli("hooks", "install")
    run_hook_only("cursor", {"hook_event_name": "stop", "conversation_id": "c", "cursor_version": "3.0.0"})
    with closing(sqlite3.connect(home.database)) as database:
        database.execute("PRAGMA user_version = 999")
    [line] = [each for each in cli("hooks", "uninstall").stderr.splitlines() if "could not be taken in:" in each]
    assert "newer version" in line
    assert "{" not in line


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a folder's name be invalid Unicode")
def test_json_can_name_a_folder_that_is_not_unicode(user_home, monkeypatch):
    (folder := user_home / "claude-\udcff").mkdir()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder))
    [agent] = json.loads(cli("hooks", "status", "--json").stdout)["agents"]
    assert agent["folder"] == str(folder)
