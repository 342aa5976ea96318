"""What reaches the collector, and what goes to the spool instead."""

import socket
import struct
import time
from contextlib import suppress

import pytest

from tests.hook.hooks import PROMPT, assert_harmless, spooled_envelopes
from tests.hook.stand_in import http_reply
from tray_monitor.hook.endpoint import CollectorLock, Endpoint
from tray_monitor.hook.envelope import MAX_INPUT_BYTES


def test_an_event_reaches_the_collector_and_not_the_spool(hook, home, collector):
    hook.run()
    [envelope] = collector.envelopes
    assert (envelope.agent, envelope.head, envelope.tail) == ("claude", PROMPT, b"")
    assert list(home.spool.iterdir()) == []


def test_the_largest_envelope_is_delivered(hook, collector):
    hook.run(b"x" * (MAX_INPUT_BYTES + 1), arguments=["%" * 300] * 20)
    [envelope] = collector.envelopes
    assert len(envelope.head + envelope.tail) == MAX_INPUT_BYTES


def test_the_proof_is_never_sent(hook, collector):
    hook.run()
    [request] = collector.requests
    assert collector.endpoint.proof.encode() not in request


def test_proxy_variables_are_ignored(hook, collector):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        hook.run(env=dict.fromkeys(("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"), address))
    assert len(collector.envelopes) == 1


def test_a_reply_may_come_in_pieces_on_a_connection_that_stays_open(hook, home, collector):
    def answer(connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        reply = http_reply(collector.endpoint.stored_reply)
        for start in range(0, len(reply), 11):
            connection.sendall(reply[start : start + 11])
            time.sleep(0.001)
        collector.hang(connection)

    collector.answer = answer
    hook.run()
    assert (len(collector.envelopes), spooled_envelopes(home)) == (1, [])


def test_a_program_on_a_stale_port_gets_nothing(hook, home, listener):
    with hook.collector_lock(home):
        listener.endpoint.publish(home)
    hook.run()
    assert (listener.connections, len(spooled_envelopes(home))) == (0, 1)


def test_a_collector_that_is_still_starting_means_the_spool(hook, home):
    with hook.collector_lock(home):
        hook.run()
    assert len(spooled_envelopes(home)) == 1


def test_hooks_do_not_take_one_another_for_the_collector(posix_hook, home, listener):
    import fcntl

    listener.endpoint.publish(home)
    with home.lock.open("w") as another_hook:
        fcntl.flock(another_hook, fcntl.LOCK_SH)
        posix_hook.run()
    assert (listener.connections, len(spooled_envelopes(home))) == (0, 1)


def test_only_one_collector_holds_the_lock(home):
    first = CollectorLock.acquire(home)
    assert CollectorLock.acquire(home, wait_s=0) is None
    first.release()
    CollectorLock.acquire(home).release()


def test_a_closed_port_means_the_spool(hook, home):
    with socket.socket() as reserved, hook.collector_lock(home):
        reserved.bind(("127.0.0.1", 0))
        Endpoint(reserved.getsockname()[1]).publish(home)
        hook.run()
    assert len(spooled_envelopes(home)) == 1


@pytest.mark.parametrize(
    "damage",
    [lambda text: b"", lambda text: text[:-10], lambda text: text.replace(b"endpoint 1", b"endpoint 2")],
    ids=["empty", "cut", "newer"],
)
def test_an_unusable_endpoint_file_means_the_spool(hook, home, collector, damage):
    home.endpoint.write_bytes(damage(home.endpoint.read_bytes()))
    hook.run()
    assert (collector.connections, len(spooled_envelopes(home))) == (0, 1)


UNPROVEN_REPLIES = {
    "nothing": lambda endpoint: b"",
    "not-http": lambda endpoint: b"SSH-2.0-OpenSSH_9.2\r\n",
    "error": lambda endpoint: http_reply(endpoint.stored_reply, "503 Service Unavailable"),
    "a-decision": lambda endpoint: http_reply(b'{"decision":"block"}\n'),
    "token-echoed": lambda endpoint: http_reply(f"{endpoint.token} stored\n".encode()),
    "unknown-verb": lambda endpoint: http_reply(f'{endpoint.proof} wait\n{{"decision":"block"}}'.encode()),
    "cut": lambda endpoint: http_reply(endpoint.stored_reply)[:-1],
    "oversize": lambda endpoint: b"HTTP/1.1 200 OK\r\nX: " + b"x" * 5000 + b"\r\n\r\n" + endpoint.stored_reply,
}


@pytest.mark.parametrize("reply", UNPROVEN_REPLIES.values(), ids=UNPROVEN_REPLIES)
def test_without_proof_the_same_envelope_goes_to_the_spool(hook, home, collector, reply):
    collector.answer = lambda connection: connection.sendall(reply(collector.endpoint))
    hook.run()
    assert len(collector.envelopes) == 1
    assert spooled_envelopes(home) == collector.envelopes


def test_a_collector_that_never_answers_is_given_up(hook, home, collector):
    collector.answer = collector.hang
    hook.run()
    assert len(spooled_envelopes(home)) == 1


def test_a_collector_that_never_reads_is_given_up(hook, home, collector):
    collector.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    collector.on_connection = collector.hang
    hook.run(b"x" * MAX_INPUT_BYTES)
    assert len(spooled_envelopes(home)) == 1


def test_a_reply_that_drips_does_not_extend_the_deadline(hook, home, collector):
    def answer(connection):
        with suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nX: ")
            while not collector.stopped.wait(0.1):
                connection.sendall(b"x")

    collector.answer = answer
    hook.run()
    assert len(spooled_envelopes(home)) == 1


def test_a_connection_reset_in_mid_request_means_the_spool(hook, home, collector):
    def reset(handler):
        handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        handler.connection.close()

    collector.on_connection = reset
    hook.run(b"x" * MAX_INPUT_BYTES)
    assert len(spooled_envelopes(home)) == 1


def test_parallel_hooks_lose_nothing_and_have_ids_of_their_own(hook, home, collector):
    processes = [hook.start() for _ in range(8)]
    for number, process in enumerate(processes):
        assert_harmless(process, b"%d" % number)
    by_id = {envelope.id: envelope for envelope in collector.envelopes + spooled_envelopes(home)}
    assert len(by_id) == len(processes)
