"""The app of a benchmark, in a throwaway home."""

import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import psutil

from tests.support.app import App
from tray_monitor.system.home import Home

SCREENLESS = [sys.executable, str(Path(__file__).with_name("screenless.py"))]


class Missing(Exception):
    """This machine lacks what the message names."""


def need(program):
    if not shutil.which(program):
        raise Missing(program)


@contextmanager
def scratch_home():
    """Nothing inside may see the user's home or the agents' variables."""
    with tempfile.TemporaryDirectory() as scratch:
        variables = {name: value for name, value in os.environ.items() if name.startswith(("PATH", "AGENT_RIG_"))}
        variables |= {"HOME": scratch, "TRAY_MONITOR_HOME": f"{scratch}/data"}
        variables["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        with mock.patch.dict(os.environ, variables, clear=True):
            home = Home.locate()
            home.create()
            yield home


class TrayApp(App):
    """The real app with its tray's thread and libraries. Only the screen is missing."""

    def __init__(self, home, variables=None):
        super().__init__(home)
        self._variables = variables or {"PYSTRAY_BACKEND": "dummy"}

    def launch(self):
        self.home.control.unlink(missing_ok=True)
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        variables = os.environ | self._variables | {"TRAY_MONITOR_HOME": str(self.home.root)}
        self.process = subprocess.Popen(SCREENLESS, env=variables, **streams)
        self.glances = queue.SimpleQueue()  # When the icon was given a state, by the monotonic clock, and the state.
        threading.Thread(target=_listen, args=(self.process.stdout, self.glances), daemon=True).start()

    def __enter__(self):
        self.launch()
        self.glances.get(timeout=60)
        return self

    def __exit__(self, *_):
        self.kill()

    def memory_mib(self, field="VmRSS"):
        return memory_mib(self.process.pid, field)

    def cpu_s(self):
        """Exact, unlike the times that are counted in ticks."""
        return time.clock_gettime((~self.process.pid << 3) | 2)  # What clock_getcpuclockid gives.

    def bytes_written(self):
        """To files. Sockets are not counted, and a page that was dirty already is."""
        return psutil.Process(self.process.pid).io_counters().write_chars


def _listen(output, glances):
    with output:
        for line in output:
            if line.startswith("glance "):
                _, at_s, state = line.split()
                glances.put((float(at_s), state))


def memory_mib(pid, field="VmRSS"):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def scaled(count, scale, least=3):
    return max(least, round(count * scale))
