"""How many events the collector stores in a second, beside an aiohttp handler that does nothing.

One client sends both the hook's exact request, on a new connection each, for 20 agents at a time.
"""

import socket
import subprocess
import sys
import time

from tests.benchmarks.programs import Session
from tests.benchmarks.scratch import TrayApp, scaled, scratch_home
from tests.benchmarks.table import Row, amount, compare
from tests.support.app import eventually
from tests.support.simulation import envelope
from tray_monitor.store.database import Database

AGENTS = 20
SLICES = 10  # The two take turns, so that load hits them alike.
ANCESTORS = [(4000 + number, 100_000 + number, name) for number, name in enumerate(["node", "bash", "code", "init"])]

DO_NOTHING = """
import socket
from aiohttp import web
async def nothing(request):
    return web.Response()
app, listening = web.Application(), socket.create_server(("127.0.0.1", 0), backlog=512)
app.router.add_post("/hook/v1", nothing)
print(listening.getsockname()[1], flush=True)
web.run_app(app, sock=listening, access_log=None, print=None)
"""


def send(port, token, payloads):
    """Returns the seconds until all were answered."""
    start = f"POST /hook/v1 HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\nAuthorization: Bearer {token}\r\nContent-Length: "
    first_us = time.time_ns() // 1000
    bodies = [envelope("claude", each, first_us + at, ancestors=ANCESTORS) for at, each in enumerate(payloads)]
    requests = [f"{start}{len(body)}\r\n\r\n".encode() + body for body in bodies]
    start_s, waiting = time.perf_counter(), []
    for request in requests:
        if len(waiting) == AGENTS:
            await_answer(waiting.pop(0))
        waiting.append(connection := socket.socket())
        connection.connect(("127.0.0.1", port))
        connection.sendall(request)
    for connection in waiting:
        await_answer(connection)
    return time.perf_counter() - start_s


def await_answer(connection):
    with connection:
        assert connection.recv(4096).startswith(b"HTTP/1.0 200 ")


def count_signals(home):
    with Database.reading(home) as database:
        return database.execute("SELECT count(*) FROM signals").fetchone()[0]


def run(scale):
    each_slice, sessions = scaled(500, scale) * AGENTS, [Session() for _ in range(AGENTS)]
    nothing = subprocess.Popen([sys.executable, "-c", DO_NOTHING], stdout=subprocess.PIPE)
    with nothing, scratch_home() as home, TrayApp(home) as app:
        try:
            nothing_port = int(nothing.stdout.readline())
            endpoint = dict(line.split() for line in home.endpoint.read_text().splitlines())
            port, token = int(endpoint["port"]), endpoint["token"]
            send(port, token, [session.prompt() for session in sessions])
            ours_s, nothing_s, memory_mib = 0, 0, []
            for _ in range(SLICES):
                payloads = [sessions[number % AGENTS].tool() for number in range(each_slice)]
                ours_s += send(port, token, payloads)
                nothing_s += send(nothing_port, token, payloads)
                memory_mib.append(app.memory_mib())
        finally:
            nothing.kill()
        sent = SLICES * each_slice
        # An event is stored before its answer, but becomes a signal only after it.
        eventually(lambda: count_signals(home) >= sent + AGENTS)
    rate, ratio = sent / ours_s, nothing_s / ours_s
    figures = (amount(rate, "events/s"), f"{amount(sent / nothing_s, 'requests/s')}, aiohttp doing nothing", ratio)
    yield Row("Intake, stored before the answer", *figures, "≥ 2,000, ratio ≥ 0.25", rate >= 2000 and ratio >= 0.25)
    yield compare(f"Memory after {sent:,} live events", memory_mib[-1], "MiB", "after a tenth", memory_mib[0])
