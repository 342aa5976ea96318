"""Clients that connect, and then stop at some point of a request."""

import asyncio
import json
import os
import socket
import sys
from contextlib import ExitStack, suppress

import pytest

from tests.faults.limits import set_descriptors
from tests.server.test_forwarding import view
from tests.support.app import WAIT_S, eventually
from tray_monitor.server.app import Options, Server
from tray_monitor.store.devices import Role
from tray_monitor.system.home import Home
from tray_monitor.web import connection_limits

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")


def stalls(port, token, path):
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n"
    anyone = head.replace(path, "/api/v1/pair")
    return [
        b"",
        b"POS",
        head.encode(),
        f"{anyone}Content-Length: 1000\r\n\r\n{{".encode(),
        f"{anyone}Transfer-Encoding: chunked\r\n\r\n5\r\nab".encode(),
        f"{head}Content-Length: 1000\r\n\r\n{{".encode(),
        f"{head}Authorization: Bearer {token}\r\nContent-Length: 1000\r\n\r\n{{".encode(),
        f"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode(),
    ]


def crowd(stack, port, requests, count):
    for number in range(count):
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        with suppress(ConnectionError):
            connection.sendall(requests[number % len(requests)])


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


@pytest.mark.slow
@on_linux
def test_hundreds_of_them_neither_block_hooks_nor_use_up_the_apps_descriptors(app, home, ledger):
    set_descriptors(app.process.pid, 400)
    endpoint = dict(line.split() for line in home.endpoint.read_text().splitlines())
    port = int(endpoint["port"])
    with ExitStack() as stack:
        counts = []
        for number in range(8):
            crowd(stack, port, stalls(port, endpoint["token"], "/hook/v1"), 100)
            ledger.turn(f"s-{number}", "claude")
            counts.append(descriptors(app.process))
        ledger.check(app)
        assert 200 < max(counts) < 350
    assert "Cannot accept" not in (home.logs / "tray-monitor.log").read_text()
    eventually(lambda: descriptors(app.process) < 30)


@pytest.mark.slow
@on_linux
def test_nor_the_servers(server, app, ledger):
    server.connect(app)
    with ExitStack() as stack:
        crowd(stack, server.port, stalls(server.port, server.pair("machine"), "/api/v1/sync"), 800)
        eventually(lambda: 300 < descriptors(server.process) < 420)
        ledger.turn("c-1")
        eventually(lambda: view(server) == view(app))
    eventually(lambda: descriptors(server.process) < 30)


def test_each_is_dropped_in_time_but_an_event_stream_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(connection_limits, "REQUEST_S", 0.5)
    monkeypatch.setattr(connection_limits, "BETWEEN_REQUESTS_S", 0.5)
    server = Server(Home(tmp_path), Options())
    token = server.devices.pair(server.devices.invite(Role.MACHINE), "pc")

    async def send(port, request):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(request)
        return reader, writer

    async def scenario():
        async with server.serving() as port, asyncio.timeout(WAIT_S):
            request = f"GET /api/v1/events HTTP/1.0\r\nAuthorization: Bearer {token}\r\n\r\n"
            stream, streaming = await send(port, request.encode())
            await stream.readuntil(b"\n\n")
            for reader, writer in [await send(port, each) for each in stalls(port, token, "/api/v1/sync")]:
                with suppress(ConnectionError):
                    await reader.read()
                writer.close()
            server.hub.delete([])  # Any change will do.
            event = await stream.readuntil(b"\n\n")
            streaming.close()
            return json.loads(event.partition(b"data: ")[2])

    assert asyncio.run(scenario())["conversations"] == []
