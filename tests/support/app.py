"""Drives the real app from outside: its command line and its hook."""

import json
import os
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

from tray_monitor.system.control import Client

COMMAND = [sys.executable, "-m", "tray_monitor"]
HOOK = Path(sysconfig.get_path("scripts")) / "tray-monitor-hook"


def cli(*arguments, check=True):
    result = subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def run_hook(agent, payload, env=None):
    """Send a payload (bytes, or something to encode as JSON) through the real hook."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload, ensure_ascii=False).encode()
    command = [HOOK, "--forward-hook", agent]
    result = subprocess.run(command, input=data, capture_output=True, env={**os.environ, **(env or {})})
    assert (result.returncode, result.stdout) == (0, b"{}"), result.stderr


def eventually(probe, expected=True, timeout_s=15):
    """Wait until `probe()` equals `expected`."""
    deadline = time.monotonic() + timeout_s
    while (found := probe()) != expected and time.monotonic() < deadline:
        time.sleep(0.02)
    assert found == expected, f"{found!r} never became {expected!r}"


class App:
    def __init__(self, home):
        self.home = home
        self.process = None

    def start(self):
        self.home.control.unlink(missing_ok=True)
        self.process = subprocess.Popen([*COMMAND, "run", "--headless"], stdin=subprocess.DEVNULL)
        eventually(lambda: self.home.control.exists() or self.process.poll() is not None, timeout_s=60)
        assert self.process.poll() is None, "the app exited at start"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def request(self, method, path, body=None):
        return Client(self.home).request(method, path, body)

    def get(self, path):
        return self.request("GET", path)

    def conversations(self):
        """All of them, ended ones included."""
        return self.get("/api/v1/conversations?all=1")["conversations"]

    def only(self):
        [conversation] = self.conversations()
        return conversation

    def history(self):
        return self.get("/api/v1/history")

    def states(self):
        return [change["state"] for change in self.history()["changes"]]

    def alerts(self):
        return [alert["kind"] for alert in self.history()["alerts"]]
