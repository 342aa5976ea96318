"""How many events the app takes in a second, and what each costs.

One client sends the hook's exact request, on a new connection each time, for 20 agents at once.
"""

import socket
import time

from tests.benchmarks.programs import Session
from tests.benchmarks.scratch import TrayApp, scaled, scratch_home
from tests.benchmarks.table import Row, amount, compare
from tests.support.app import eventually
from tests.support.simulation import envelope
from tray_monitor.store.database import Database

AGENTS = 20
SLICES = 10
ANCESTORS = [(4000 + number, 100_000 + number, name) for number, name in enumerate(["node", "bash", "code", "init"])]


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
    sent, elapsed_s, memory_mib = SLICES * each_slice, 0, []
    with scratch_home() as home, TrayApp(home) as app:
        endpoint = dict(line.split() for line in home.endpoint.read_text().splitlines())
        port, token = int(endpoint["port"]), endpoint["token"]
        send(port, token, [session.prompt() for session in sessions])
        cpu_before_s = app.cpu_s()
        for _ in range(SLICES):
            elapsed_s += send(port, token, [sessions[number % AGENTS].tool() for number in range(each_slice)])
            memory_mib.append(app.memory_mib())
        # An event is stored before its answer, but becomes a signal only after it.
        eventually(lambda: count_signals(home) >= sent + AGENTS)
        cpu_s = app.cpu_s() - cpu_before_s
    rate = sent / elapsed_s
    yield Row("Intake, stored before the answer", amount(rate, "events/s"), target="≥ 1,000", met=rate >= 1000)
    yield Row("The app's CPU for an event", amount(1000 * cpu_s / sent, "ms"))
    yield compare(f"Memory after {sent:,} live events", memory_mib[-1], "MiB", "after a tenth", memory_mib[0])
