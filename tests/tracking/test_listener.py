"""The loopback socket, with the real hook on the other side."""

import asyncio
import errno
import json
import select
import socket
import sys
from contextlib import ExitStack

import pytest

from tests.support.app import run_hook
from tests.support.payloads import claude
from tests.support.simulation import envelope
from tray_monitor.hook.endpoint import HOOK_PATH, CollectorLock
from tray_monitor.hook.spool import spooled
from tray_monitor.tracking.steps import give_way

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs loopback to deliver before `send` returns")


@pytest.fixture
def listening(simulation, home):
    """Runs a coroutine function with the started listener."""

    async def around(scenario):
        parts = simulation.parts
        listener = parts.listener
        await listener.start(parts.routes)
        try:
            await scenario(listener)
            await parts.intake.settled()
        finally:
            await listener.stop()

    lock = CollectorLock.acquire(home)
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        yield lambda scenario: runner.run(around(scenario))
    lock.release()


def hook_request(simulation, event, conversation="s-1"):
    simulation.now_us += 10_000
    endpoint = simulation.parts.listener.endpoint
    body = envelope("claude", json.dumps(claude(event, conversation)[1]).encode(), simulation.now_us)
    head = f"POST {HOOK_PATH} HTTP/1.0\r\nHost: 127.0.0.1:{endpoint.port}\r\n"
    return f"{head}Authorization: Bearer {endpoint.token}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def send(listener, request):
    """Without a turn of the loop, so that the app has seen nothing of it yet."""
    connection = socket.create_connection(("127.0.0.1", listener.endpoint.port))
    connection.sendall(request)
    return connection


def is_answered(connection):
    return bool(select.select([connection], [], [], 0)[0])


@on_linux
def test_a_hook_is_answered_before_its_event_is_applied(listening, simulation):
    answered_when_applied = []

    async def scenario(listener):
        with send(listener, hook_request(simulation, "UserPromptSubmit")) as hook:
            simulation.parts.changed.listen_for_keys(lambda keys: answered_when_applied.append(is_answered(hook)))
            await give_way()
            await simulation.parts.intake.settled()
            simulation.parts.changed.close()

    listening(scenario)
    assert answered_when_applied[:1] == [True]


@on_linux
def test_hooks_that_have_arrived_are_answered_within_one_pause_of_a_long_job(listening, simulation):
    async def scenario(listener):
        with ExitStack() as stack:
            requests = [hook_request(simulation, "UserPromptSubmit", f"s-{number}") for number in range(10)]
            hooks = [stack.enter_context(send(listener, request)) for request in requests]
            await give_way()
            assert all(map(is_answered, hooks))

    listening(scenario)
    assert simulation.states() == ["working"] * 10


def test_a_hook_is_not_pushed_out_by_a_burst_of_silent_connections_behind_it(listening, simulation):
    async def scenario(listener):
        with ExitStack() as stack:
            hook = stack.enter_context(send(listener, hook_request(simulation, "UserPromptSubmit")))
            for _ in range(400 if sys.platform == "linux" else 100):  # Windows queues 200 at most.
                stack.enter_context(send(listener, b""))
            assert (await asyncio.to_thread(hook.recv, 4096)).startswith(b"HTTP/1.0 200 ")

    listening(scenario)
    assert simulation.states() == ["working"]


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
        silent = [await asyncio.open_connection("127.0.0.1", endpoint.port) for _ in range(300)]
        request = hook_request(simulation, "UserPromptSubmit")
        reader, writer = await asyncio.open_connection("127.0.0.1", endpoint.port)
        for piece in (request[:-40], request[-40:]):
            writer.write(piece)
            await give_way()
        assert (await reader.read()).endswith(endpoint.stored_reply)
        for _, each in [*silent, (reader, writer)]:
            each.close()

    listening(scenario)
    assert simulation.states() == ["working"]
