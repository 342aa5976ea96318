"""The ways to run a hook: on this system, and as a Windows program under Wine."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support import wine
from tray_monitor.hook.endpoint import CollectorLock
from tray_monitor.hook.envelope import parse_envelope
from tray_monitor.hook.spool import spooled

ARGUMENTS = ("--forward-hook", "claude")
PROMPT = '{"hook_event_name":"UserPromptSubmit","prompt":"한글 テスト 🙂"}'.encode()
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
# The Python hook of version 0.1.0, unchanged. Its name keeps the linters away.
RELEASED_HOOK = (
    sys.executable,
    "-Bc",
    "import runpy, sys; runpy.run_path(sys.argv.pop(1))['main']()",
    str(Path(__file__).with_name("v0.1.0") / "twin.py.txt"),
)
PATIENCE_S = 90  # Only so that a hook that hangs fails its test.


def spooled_envelopes(home):
    return [parse_envelope(path.read_bytes()) for path in spooled(home)]


def own_errors(stderr):
    """Without what Wine itself now and then says as a process exits on a busy machine."""
    return re.sub(rb"wine client error:.*\n?", b"", stderr)


def assert_harmless(process, payload=None):
    try:
        stdout, stderr = process.communicate(payload, timeout=PATIENCE_S)
    finally:
        process.kill()
    assert (process.returncode, stdout, own_errors(stderr)) == (0, b"{}", b""), (process.returncode, stdout, stderr)


class Hook:
    def __init__(self, path):
        self.path = path

    def start(self, arguments=ARGUMENTS, env=None, **options):
        """`None` in `env` removes a variable."""
        variables = {name: str(value) for name, value in {**os.environ, **(env or {})}.items() if value is not None}
        return subprocess.Popen([self.path, *arguments], env=variables, **PIPES | options)

    def run(self, payload=PROMPT, arguments=ARGUMENTS, env=None, **options):
        """Every run is also a test of the first promise: {} and exit 0."""
        assert_harmless(self.start(arguments, env, **options), payload)

    @contextmanager
    def collector_lock(self, home):
        lock = CollectorLock.acquire(home)
        yield
        lock.release()


class ReleasedHook(Hook):
    def __init__(self):
        super().__init__(RELEASED_HOOK[0])

    def start(self, arguments=ARGUMENTS, env=None, **options):
        return super().start((*RELEASED_HOOK[1:], *arguments), env, **options)


class WineHook(Hook):
    def __init__(self, path, python):
        super().__init__(path)
        self._python = python

    def start(self, arguments=ARGUMENTS, env=None, **options):
        return wine.start(self.path, *arguments, env=env, **PIPES | options)

    @contextmanager
    def collector_lock(self, home):
        self._python.run(f"lock = CollectorLock.acquire({self._python.home(home)}); assert lock")
        yield
        self._python.run("lock.release()")


class WinePython:
    """One Python for Windows that runs line after line, because each start takes seconds."""

    _LOOP = """
import sys
from pathlib import Path
from tray_monitor.hook.deploy import deploy_hook
from tray_monitor.hook.endpoint import CollectorLock
from tray_monitor.system.home import Home
for line in sys.stdin:
    try:
        exec(line)
        print("ok", flush=True)
    except Exception as error:
        print(repr(error), flush=True)
"""

    def __init__(self):
        self._process = wine.start(wine.PYTHON, "-c", self._LOOP, env=wine.python_environment(), **PIPES)

    def run(self, line):
        self._process.stdin.write(line.encode() + b"\n")
        self._process.stdin.flush()
        assert self._process.stdout.readline().decode().strip() == "ok"

    def path(self, path):
        return f"Path({wine.to_windows(path)!r})"

    def home(self, home):
        return f"Home({self.path(home.root)})"

    def deploy(self, home, bundled):
        self.run(f"deploy_hook({self.home(home)}, {self.path(bundled)})")
        return WineHook(home.bin / "tray-monitor-hook.exe", self)

    def deploy_twin_for(self, python, home):
        self.run(f"real, sys._base_executable = sys._base_executable, str({self.path(python)})")
        twin = self.deploy(home, home.root / "missing")
        self.run("sys._base_executable = real")
        return twin

    def close(self):
        self._process.communicate(timeout=PATIENCE_S)
