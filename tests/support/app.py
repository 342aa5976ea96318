"""Drives the real app from outside: its command line and its hook."""

import json
import os
import subprocess
import sys
import sysconfig
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from aiohttp import web

from tray_monitor.hook.spool import spooled
from tray_monitor.system.control import Client
from tray_monitor.system.home import Home

COMMAND = [sys.executable, "-m", "tray_monitor"]
HOOK = Path(sysconfig.get_path("scripts")) / "tray-monitor-hook"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# How long to wait for a fact. Only a failing test waits this long, so it allows for a very busy machine.
WAIT_S = 90


def cli(*arguments, check=True, prefix=()):
    command = [*prefix, *COMMAND, *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def run_hook(agent, payload, env=None, prefix=()):
    """Send a payload through the real hook, so that a running app has the event when this returns.

    On a busy machine the app can miss the hook's one second. The event then reaches it through the spool.
    """
    started_s = time.monotonic()
    run_hook_only(agent, payload, env, prefix)
    if time.monotonic() - started_s >= 1:
        home = Home.locate()
        # Not a failure if the spool stays: the test may have killed or stalled the app.
        while home.endpoint.exists() and spooled(home) and time.monotonic() - started_s < 20:
            time.sleep(0.05)


def run_hook_only(agent, payload, env=None, prefix=()):
    """Send a payload (bytes, or something to encode as JSON) through the real hook, and leave the spool as it is."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload, ensure_ascii=False).encode()
    command = [*prefix, HOOK, "--forward-hook", agent]
    result = subprocess.run(command, input=data, capture_output=True, env={**os.environ, **(env or {})})
    assert (result.returncode, result.stdout) == (0, b"{}"), result.stderr


def plain_path(route):
    """A route's path without the patterns of its variables."""
    return web.DynamicResource(route.path).canonical


def eventually(probe, expected=True, timeout_s=WAIT_S):
    """Wait until `probe()` equals `expected`. The probe may look up what is not there yet, as `app.only()` does."""
    deadline, pause_s = time.monotonic() + timeout_s, 0.01
    while time.monotonic() < deadline:
        with suppress(LookupError, TypeError, ValueError):
            if probe() == expected:
                return
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.3, 0.1)
    found = probe()
    assert found == expected, f"{found!r} never became {expected!r}"


class App:
    def __init__(self, home):
        self.home = home
        self.process = None

    def launch(self, prefix=(), **options):
        """Without waiting for it. `prefix` is a command that runs it."""
        self.process = subprocess.Popen([*prefix, *COMMAND, "run", "--headless"], stdin=subprocess.DEVNULL, **options)

    def start(self, prefix=(), **options):
        self.home.control.unlink(missing_ok=True)
        self.launch(prefix, **options)
        eventually(lambda: self.home.control.exists() or self.process.poll() is not None)
        assert self.process.poll() is None, "the app exited at start"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def request(self, method, path, body=None):
        return Client(self.home).request(method, path, body)

    def get(self, path):
        return self.request("GET", path)

    def problems(self):
        """What the tray and the dashboard warn of."""
        control = json.loads(self.home.control.read_bytes())
        url, headers = (
            f"http://127.0.0.1:{control['port']}/api/v1/events",
            {"Authorization": f"Bearer {control['token']}"},
        )
        with DIRECT.open(urllib.request.Request(url, headers=headers), timeout=WAIT_S) as stream:
            return json.loads(next(line for line in stream if line.startswith(b"data: "))[6:])["problems"]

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
