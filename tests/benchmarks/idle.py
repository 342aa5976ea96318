"""What the app costs while no agent works: after a turn, with the usual history and some conversations left open."""

import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from tests.benchmarks import programs
from tests.benchmarks.scratch import TrayApp, memory_mib, need, scaled, scratch_home
from tests.benchmarks.stores import write_history
from tests.benchmarks.table import Row, compare, limit
from tests.support.app import WAIT_S, cli, eventually
from tests.support.server import Server

MAX_MIB = 60
OPEN_CONVERSATIONS = 5
SETTLE_S, WATCH_S = 20, 65  # Past the reading of a turn's last rows; then over two rounds of housekeeping.
LIBRARIES = "import aiohttp.web, pystray, PIL.ImageDraw, sqlite3; print(flush=True); input()"


@contextmanager
def display():
    """pystray's X11 backend cannot be imported without one."""
    need("Xvfb")
    # By default it resets when its last client leaves, and drops one that is connecting just then.
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield {"DISPLAY": f":{int(server.stdout.readline())}", "PYSTRAY_BACKEND": "xorg"}
        finally:
            server.terminate()


def libraries_mib(variables):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", LIBRARIES], env=os.environ | variables, **pipes) as process:
        process.stdout.readline()
        resident_mib = memory_mib(process.pid)
        process.communicate(b"\n")
    return resident_mib


def measure(name, app, baseline_mib, scale):
    time.sleep(SETTLE_S * scale)
    cpu_s, written = app.cpu_s(), app.bytes_written()
    time.sleep(WATCH_S * scale)
    cpu_s, written = app.cpu_s() - cpu_s, app.bytes_written() - written
    yield compare(f"{name}: memory", app.memory_mib(), "MiB", "its libraries alone", baseline_mib, at_most=MAX_MIB)
    yield limit(f"{name}: CPU", 100 * cpu_s / (WATCH_S * scale), "% of a core", 0.1)
    yield Row(f"{name}: disk writes", f"{written} bytes", target="none", met=written == 0)


def first_cost(app):
    """The first request waits for another process to read the price table."""

    def request_ms():
        start_s = time.perf_counter()
        assert any(row["cost_usd"] for row in app.get("/api/v1/usage?days=30&by=model")["rows"])
        return 1000 * (time.perf_counter() - start_s)

    before_mib = app.memory_mib()
    yield compare("The first cost after a start", request_ms(), "ms", "the next", request_ms())
    yield compare("Memory once a cost has been shown", app.memory_mib(), "MiB", "before", before_mib, at_most=MAX_MIB)


def run(scale):
    with scratch_home() as home, display() as variables:
        write_history(home, scaled(1000, scale), days=89)
        cli("hooks", "install", "--agent", "claude")
        with TrayApp(home, variables) as app:
            hook = programs.registered_hook(home)
            for session in (programs.Session() for _ in range(OPEN_CONVERSATIONS)):
                for payload in (session.prompt(), *(session.tool() for _ in range(50)), session.event("Stop")):
                    programs.time_ms(hook, payload)
            while app.glances.get(timeout=WAIT_S)[1] != "done":
                pass
            yield from measure("Idle", app, libraries_mib(variables), scale)
            with closing(Server(Path.home() / "host")) as server:
                server.start()
                server.connect(app)
                eventually(lambda: app.get("/api/v1/server")["link"]["waiting"], 0, timeout_s=120)
                app.kill()
                with app:
                    yield from measure("Idle and paired", app, libraries_mib(variables), scale)
                    yield from first_cost(app)
