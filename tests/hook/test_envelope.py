"""What the hook puts into an envelope, and how the collector reads it."""

import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from tests.hook.hooks import PIPES, PROMPT, assert_harmless, spooled_envelopes
from tests.support import wine
from tray_monitor.hook.envelope import MAX_INPUT_BYTES, EnvelopeError, parse_envelope
from tray_monitor.hook.spool import spooled
from tray_monitor.system.processes import find_process

MINIMAL = b"tray-monitor-envelope 1\nid a\nwall_us 1\nmonotonic_us 2\nhead 2\ntail 1\n\n{}x"


@pytest.mark.parametrize(
    "payload",
    [b"", bytes(range(256)), b"\xef\xbb\xbf" * 2 + PROMPT + b"\r\n\x1a\n\nhead 0\n\n", b"x" * MAX_INPUT_BYTES],
    ids=["empty", "binary", "boms-and-line-ends", "largest"],
)
def test_input_arrives_byte_for_byte(hook, collector, payload):
    hook.run(payload)
    [envelope] = collector.envelopes
    assert (envelope.head, envelope.tail) == (payload, b"")


@pytest.mark.parametrize("size", [MAX_INPUT_BYTES + 1, 2 * MAX_INPUT_BYTES, 5 * MAX_INPUT_BYTES + 17])
def test_longer_input_is_drained_and_keeps_its_head_and_tail(hook, collector, size):
    payload = random.Random(size).randbytes(size)
    process = hook.start()
    process.stdin.write(payload)  # Unlike communicate(), this fails if the hook stops reading.
    assert_harmless(process)
    [envelope] = collector.envelopes
    half = MAX_INPUT_BYTES // 2
    assert (envelope.head, envelope.tail) == (payload[:half], payload[-half:])


@pytest.mark.parametrize(
    "arguments",
    [(), ("--help",), ("--forward-hook",), ("-c", "", "a b", "100%41", "한글 🙂", "line\n\nid forged", '"quoted"')],
    ids=["none", "help", "no-agent", "odd"],
)
def test_any_arguments_are_carried(hook, home, arguments):
    hook.run(arguments=arguments)
    [envelope] = spooled_envelopes(home)
    assert (envelope.arguments, envelope.agent, envelope.head) == (arguments, None, PROMPT)


def test_arguments_are_bounded(hook, home):
    hook.run(arguments=["x" * 300] * 40)
    assert spooled_envelopes(home)[0].arguments == ("x" * 256,) * 16


def test_an_argument_that_is_not_utf8_harms_nothing(posix_hook, home):
    posix_hook.run(arguments=[b"--forward-hook", b"claude", b"\xff\xfe"])
    assert spooled_envelopes(home)[0].agent == "claude"


def test_only_allowed_variables_are_forwarded(hook, home):
    allowed = {"CLAUDE_PID": "4290\nenv X=1", "CLAUDE_CODE_SESSION_ATTENDED": "0"}
    hook.run(env=allowed | {"ANTHROPIC_API_KEY": "sk-private", "CLAUDE_PID_2": "sk-private"})
    assert spooled_envelopes(home)[0].variables == allowed
    assert b"sk-private" not in spooled(home)[0].read_bytes()


def test_times_are_of_the_start_and_put_the_spool_in_order(hook, home):
    before_us = time.time_ns() // 1000
    for number in range(3):
        hook.run(b'{"n":%d}' % number)
    first, second, third = envelopes = spooled_envelopes(home)
    assert [envelope.head for envelope in envelopes] == [b'{"n":0}', b'{"n":1}', b'{"n":2}']
    assert before_us <= first.wall_us < second.wall_us < third.wall_us <= time.time_ns() // 1000
    assert first.monotonic_us < second.monotonic_us < third.monotonic_us


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_ancestors_come_nearest_first_with_names_and_start_times(posix_hook, home, tmp_path):
    shell = shutil.copy("/bin/sh", tmp_path / "a) 1 (한%\n")
    process = subprocess.Popen([shell, "-c", '"$0"; true', posix_hook.path], **PIPES)
    expected = [find_process(process.pid), find_process(os.getpid())]
    assert_harmless(process, PROMPT)
    ancestors = spooled_envelopes(home)[0].ancestors
    assert [(each.pid, each.start) for each in ancestors[:2]] == [(each.pid, each.start) for each in expected]
    assert ancestors[0].name == "a) 1 (한%\n"


def test_windows_ancestors_agree_with_the_liveness_check(windows_hook, home):
    script = """
import os, subprocess, sys
from tray_monitor.system.processes import find_process
subprocess.run(["cmd", "/c", "call", sys.argv[1]], input=b"{}", stdout=subprocess.DEVNULL, check=True)
print(os.getpid(), find_process(os.getpid()).start)
"""
    pid, start = map(int, wine.python("-c", script, windows_hook.path).stdout.split())
    shell, python = spooled_envelopes(home)[0].ancestors[:2]
    assert (shell.name, python.name, python.pid, python.start) == ("cmd.exe", "python.exe", pid, start)


def test_unknown_header_lines_are_ignored():
    assert parse_envelope(MINIMAL.replace(b"id a\n", b"id a\ncolour blue\n")) == parse_envelope(MINIMAL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"envelope 1", b"envelope 2"),
        (b"id a\n", b""),
        (b"wall_us 1", b"wall_us " + b"9" * 30),
        (b"head 2\ntail 1", b"head -1\ntail 4"),
        (b"id a\n", b"id a\nancestor 12\n"),
        (b"id a\n", b"id a\nenv CLAUDE_PID\n"),
        (b"{}x", b"{}xx"),
    ],
)
def test_a_damaged_envelope_is_refused(old, new):
    with pytest.raises(EnvelopeError):
        parse_envelope(MINIMAL.replace(old, new))


def test_a_torn_envelope_is_refused_wherever_it_ends():
    for size in range(len(MINIMAL)):
        with pytest.raises(EnvelopeError):
            parse_envelope(MINIMAL[:size])
