"""Registration in Python for Windows, from a data folder that has a short name."""

import json

import pytest

from tests.registration.files import delivered
from tests.support import wine
from tray_monitor.system.home import Home

pytestmark = pytest.mark.wine


def test_the_windows_commands_deliver_and_uninstall_restores_the_files(tmp_path):
    home, user = Home(tmp_path / "a long name" / "data"), tmp_path / "user"
    files = {"cursor": user / ".cursor/hooks.json", "claude": user / ".claude/settings.json"}
    for file in files.values():
        file.parent.mkdir(parents=True)
        file.write_bytes(b"{\r\n}\r\n")

    def hooks(action):
        # Wine sets USERPROFILE itself.
        start = f"import os; os.environ['USERPROFILE'] = {wine.to_windows(user)!r}; import tray_monitor.__main__"
        wine.python("-c", start, "hooks", action, env={"TRAY_MONITOR_HOME": home.root})

    hooks("install")
    [cursor] = json.loads(files["cursor"].read_bytes())["hooks"]["stop"]
    [claude] = json.loads(files["claude"].read_bytes())["hooks"]["Stop"][0]["hooks"]
    assert cursor["command"] == f"& '{wine.to_windows(home.bin)}\\tray-monitor-hook.exe' --forward-hook cursor"
    assert "~" in claude["command"]

    variables = wine.python_environment() | {"TRAY_MONITOR_HOME": None}
    assert wine.run(claude["command"], *claude["args"], stdin=b"{}", env=variables).stdout == b"{}"
    wine.powershell(f"'{{}}' | & {{ $input | {cursor['command']} }}", env=variables)
    assert [each.agent for each in delivered(home)] == ["claude", "cursor"]

    hooks("uninstall")
    assert [file.read_bytes() for file in files.values()] == [b"{\r\n}\r\n"] * 2
