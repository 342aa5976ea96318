"""The loopback socket, with the real hook on the other side."""

import asyncio
import errno
import json
import socket

import pytest
from aiohttp import web

from tests.support.app import run_hook
from tests.support.payloads import claude
from tests.support.simulation import envelope
from tray_monitor.api.listener import Listener
from tray_monitor.hook.endpoint import HOOK_PATH, CollectorLock
from tray_monitor.hook.spool import spooled
from tray_monitor.store.devices import Role
from tray_monitor.web.guard import Route


@pytest.fixture
def listening(simulation, home):
    """Runs a coroutine function with the started listener."""

    async def around(scenario):
        parts = simulation.parts
        listener = Listener(parts.database, simulation.clock, parts.receiver.receive)

        async def hook(request):
            parts.receiver.receive(await request.read())
            return web.Response(body=listener.endpoint.stored_reply)

        await listener.start([Route("POST", HOOK_PATH, hook, {Role.HOOK})])
        try:
            await scenario(listener)
            await parts.intake.settled()
        finally:
            await listener.stop()

    lock = CollectorLock.acquire(home)
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        yield lambda scenario: runner.run(around(scenario))
    lock.release()


def test_a_listener_that_died_is_revived_and_nothing_is_lost(listening, simulation, home, monkeypatch):
    def out_of_descriptors(listening):
        raise OSError(errno.EMFILE, "Too many open files")

    async def scenario(listener):
        with monkeypatch.context() as patch:
            patch.setattr(socket.socket, "accept", out_of_descriptors)
            await asyncio.to_thread(run_hook, *claude("UserPromptSubmit"))
        await listener.revive()
        await asyncio.to_thread(run_hook, *claude("Stop"))

    simulation.sleep(30)
    listening(scenario)
    assert (len(spooled(home)), simulation.states()) == (1, ["done"])
    simulation.wait(1)
    assert simulation.states() == ["working", "done"]


def test_a_port_that_windows_has_reserved_is_given_up(listening, simulation, monkeypatch):
    def bind(listening, address, real_bind=socket.socket.bind):
        if address[1] == 50_000:
            raise PermissionError(errno.EACCES, "Access is denied")
        real_bind(listening, address)

    async def scenario(listener):
        await asyncio.to_thread(run_hook, *claude("UserPromptSubmit"))

    simulation.parts.database.set_meta("port", 50_000)
    monkeypatch.setattr(socket.socket, "bind", bind)
    listening(scenario)
    assert simulation.states() == ["working"]


def test_a_request_in_pieces_is_stored_however_many_connections_stay_silent(listening, simulation):
    async def scenario(listener):
        endpoint = listener.endpoint
        silent = [await asyncio.open_connection("127.0.0.1", endpoint.port) for _ in range(150)]
        body = envelope("claude", json.dumps(claude("UserPromptSubmit")[1]).encode(), simulation.now_us)
        head = f"POST {HOOK_PATH} HTTP/1.0\r\nHost: 127.0.0.1:{endpoint.port}\r\n"
        head += f"Authorization: Bearer {endpoint.token}\r\nContent-Length: {len(body)}\r\n\r\n"
        reader, writer = await asyncio.open_connection("127.0.0.1", endpoint.port)
        for piece in (head.encode() + body[:40], body[40:]):
            writer.write(piece)
            await asyncio.sleep(0.05)
        assert (await reader.read()).endswith(endpoint.stored_reply)
        for _, each in [*silent, (reader, writer)]:
            each.close()

    listening(scenario)
    assert simulation.states() == ["working"]
