"""The real Linux agents call the Windows hook and app under Wine, and the app reads their files by a UNC path."""

import json
import pkgutil
import shutil

import pytest

from tests.rigs.agents.run_agent import run_agent
from tests.support import wine
from tests.support.app import App, eventually
from tests.support.server import http
from tests.wsl.stand_in import CLIENT, Distribution
from tray_monitor.hook.compiler import compile_hook

pytestmark = [pytest.mark.wine, pytest.mark.timeout(300)]

PATIENCE_S = 90
LXSS = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Lxss"
EMPTY_ZIP = b"PK\x05\x06" + bytes(18)


class WindowsApp(App):
    def request(self, method, path, body=None):
        """Not by the usual client, which would look for the app's process id among Linux's."""
        control = json.loads(self.home.control.read_bytes())
        status, answer = http(method, f"http://127.0.0.1:{control['port']}{path}", control["token"], body)
        assert status == 200, answer
        return answer


def windows_cli(*arguments):
    return wine.python("-m", "tray_monitor", *arguments).stdout.decode()


@pytest.fixture
def ubuntu(wsl, home, tmp_path):
    """Wine gets a wsl.exe, a registered distribution, and its share."""
    program = wine.drive_c() / "windows/system32/wsl.exe"
    line = f'#!"{wine.to_windows(wine.PYTHON)}" -I -S "{wine.to_windows(CLIENT)}" {wsl.port}\n'
    program.unlink(missing_ok=True)  # It would be a hard link to the toolchain's own.
    program.write_bytes(pkgutil.get_data("distlib", "t64.exe") + line.encode() + EMPTY_ZIP)
    wine.run("reg", "add", LXSS + r"\{1}", "/v", "DistributionName", "/d", "Ubuntu", "/f")
    shares = wine.session() / "prefix/dosdevices/unc/wsl.localhost"
    ubuntu = wsl.distributions["Ubuntu"] = Distribution("Ubuntu", tmp_path / "linux", shares / "Ubuntu")
    hook = wine.from_linux(home.bin / "tray-monitor-hook.exe")
    ubuntu.mount("mnt", "\\\\wsl.localhost\\Ubuntu\\", "tray-monitor-hook.exe", hook)
    for folder in (".claude", ".codex"):
        (ubuntu.home / folder).mkdir()
    yield ubuntu
    wine.run("reg", "delete", LXSS, "/f")
    shutil.rmtree(shares)
    program.unlink()


@pytest.fixture
def app(ubuntu, home, monkeypatch):
    """The app on Python for Windows."""
    monkeypatch.delenv("SYSTEMROOT")  # Wine has its own.
    app = WindowsApp(home)
    process = wine.start(wine.PYTHON, "-m", "tray_monitor", "run", "--headless", env=wine.python_environment())
    eventually(home.control.exists, timeout_s=PATIENCE_S)
    yield app
    app.request("POST", "/api/v1/quit")
    process.wait(PATIENCE_S)


def test_real_agents_are_followed_from_connecting_to_uninstalling(app, ubuntu, home):
    assert app.get("/api/v1/wsl")["distributions"] == [{"name": "Ubuntu", "agents": []}]
    assert ubuntu.starts == 0
    connected = json.loads(windows_cli("hooks", "install", "--wsl", "Ubuntu", "--json"))["agents"]
    assert [(each["agent"], each["connected"]) for each in connected] == [("claude", True), ("codex", True)]
    assert connected[0]["file"].startswith("\\\\wsl.localhost\\Ubuntu\\")
    # From source, the Python hook is deployed. Users have the C one.
    compile_hook(["x86_64-w64-mingw32-gcc"], home.bin / "tray-monitor-hook.exe")

    def shown():
        return {
            each["title"]: (each["wsl"], each["project"], each["state"], (each["usage"] or {}).get("output"))
            for each in app.conversations()
        }

    expected = {}
    for agent in ("claude", "codex"):
        result = run_agent(agent, ubuntu.home, f"{agent} 한글 mock:tool", timeout=PATIENCE_S)
        assert result.returncode == 0, result.stderr
        expected[f"{agent} 한글 mock:tool"] = ("Ubuntu", "shop-api", "done", 40)
    eventually(shown, expected, PATIENCE_S)
    assert all(each["scripted"] for each in app.conversations())  # For Claude Code, by a variable that crossed.

    def shut_down(client):
        eventually(lambda: "Think mock:slow=60" in shown(), timeout_s=PATIENCE_S)
        client.kill()
        ubuntu.running = False

    run_agent("claude", ubuntu.home, "Think mock:slow=60", while_running=shut_down)
    eventually(lambda: shown()["Think mock:slow=60"][2], "interrupted", PATIENCE_S)
    assert not ubuntu.running

    ubuntu.start()
    findings = app.request("POST", "/api/v1/doctor")["findings"]
    inside = [each for each in findings if each["wsl"] and each["check"] in ("interop", "delivery", "registered")]
    assert [each["status"] for each in inside] == ["ok"] * 5, inside

    assert "Codex in Ubuntu: disconnected" in windows_cli("hooks", "uninstall")
    assert not (ubuntu.home / ".codex/hooks.json").exists()
    assert not (ubuntu.home / ".claude/settings.json").exists()
