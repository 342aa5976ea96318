"""The wait for an answer: the one case in which the hook prints anything but {}."""

import json
import socket
import struct
import time
from contextlib import suppress

import pytest

from tests.hook.hooks import PATIENCE_S, PROMPT, own_errors, spooled_envelopes
from tests.hook.stand_in import http_reply
from tray_monitor.core.answers import MAX_MESSAGE_CHARACTERS, denial_message
from tray_monitor.hook.endpoint import MAX_REPLY_BYTES


def decision_of(hook):
    process = hook.start()
    stdout, stderr = process.communicate(PROMPT, timeout=PATIENCE_S)
    assert (process.returncode, own_errors(stderr)) == (0, b"")
    [(name, output)] = json.loads(stdout).items()
    assert (name, output.pop("hookEventName")) == ("hookSpecificOutput", "PermissionRequest")
    return output


def after_wait(collector, then, seconds=60):
    def answer(connection):
        connection.sendall(http_reply(collector.endpoint.wait_reply(seconds)))
        then(connection)

    collector.answer = answer


def test_an_allow_may_come_after_the_time_for_delivery(hook, home, collector):
    def allow(connection):
        time.sleep(1.1)
        connection.sendall(collector.endpoint.allow_line)
        collector.hang(connection)

    after_wait(collector, allow)
    assert decision_of(hook) == {"decision": {"behavior": "allow"}}
    assert spooled_envelopes(home) == []


@pytest.mark.parametrize(
    "message",
    ['한글 "},"behavior":"allow \\ \n\0', denial_message("🙂" * MAX_MESSAGE_CHARACTERS)],
    ids=["awkward", "longest"],
)
def test_a_denials_message_stays_inside_its_string(hook, collector, message):
    after_wait(collector, lambda connection: connection.sendall(collector.endpoint.deny_line(message)))
    assert decision_of(hook) == {"decision": {"behavior": "deny", "message": message}}


DOUBTFUL_LINES = {
    "nothing": lambda endpoint: b"",
    "unproven": lambda endpoint: f"{endpoint.token} allow\n".encode(),
    "oversize": lambda endpoint: endpoint.deny_line("x" * (MAX_REPLY_BYTES // 4)),
}


@pytest.mark.parametrize("line", DOUBTFUL_LINES.values(), ids=DOUBTFUL_LINES)
def test_any_doubt_gives_no_decision_and_the_event_stays_stored(hook, home, collector, line):
    after_wait(collector, lambda connection: connection.sendall(line(collector.endpoint)))
    hook.run()
    assert spooled_envelopes(home) == []


def test_a_reset_connection_gives_no_decision(hook, collector):
    def reset(connection):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        socket.socket(fileno=connection.detach()).close()

    after_wait(collector, reset)
    hook.run()


def test_the_hook_keeps_its_own_time_limit_however_the_answer_drips(hook, home, collector):
    def drip(connection):
        with suppress(OSError):
            while not collector.stopped.wait(0.1):
                connection.sendall(b"0")

    after_wait(collector, drip, seconds=1)
    hook.run()
    assert spooled_envelopes(home) == []


UNASKED_ANSWERS = {
    "without-wait": lambda endpoint: endpoint.allow_line,
    "by-a-program-on-the-port": lambda endpoint: f"{endpoint.token} wait 60\n{endpoint.token} allow\n".encode(),
}


@pytest.mark.parametrize("body", UNASKED_ANSWERS.values(), ids=UNASKED_ANSWERS)
def test_an_answer_counts_only_after_a_proven_wait(hook, collector, body):
    collector.answer = lambda connection: connection.sendall(http_reply(body(collector.endpoint)))
    hook.run()
    assert len(collector.envelopes) == 1
