"""However its stdin and stdout are set up, the hook ends and exits 0."""

import os
import subprocess
import time

import pytest

from tests.hook.hooks import PATIENCE_S, PIPES, PROMPT, assert_harmless, spooled_envelopes


def test_input_may_pause(hook, home):
    process = hook.start()
    process.stdin.write(PROMPT[:9])
    process.stdin.flush()
    time.sleep(0.2)
    assert_harmless(process, PROMPT[9:])
    assert spooled_envelopes(home)[0].head == PROMPT


@pytest.mark.slow
def test_input_that_is_never_closed_is_still_delivered(posix_hook, home):
    process = posix_hook.start()
    process.stdin.write(PROMPT)
    process.stdin.flush()
    process.wait(PATIENCE_S)
    assert_harmless(process)
    assert spooled_envelopes(home)[0].head == PROMPT


def test_a_windows_pipe_that_is_never_closed_is_still_delivered(windows_hook, home, wine_python):
    wine_python.run(
        f"from subprocess import *; p = Popen([{wine_python.path(windows_hook.path)}], 0, None, PIPE, PIPE)"
    )
    wine_python.run(f"p.stdin.write(b'{{}}'); assert p.wait({PATIENCE_S}) == 0; assert p.stdout.read() == b'{{}}'")
    assert spooled_envelopes(home)[0].head == b"{}"


def test_input_from_the_null_device_is_an_empty_event(hook, home):
    hook.run(None, stdin=subprocess.DEVNULL)
    assert spooled_envelopes(home)[0].head == b""


def test_input_that_does_not_block_is_read_to_its_end(posix_hook, home):
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    process = posix_hook.start(stdin=reader)
    time.sleep(0.2)
    os.write(writer, PROMPT)
    os.close(writer)
    os.close(reader)
    assert_harmless(process)
    assert spooled_envelopes(home)[0].head == PROMPT


def test_a_terminal_is_not_an_event(posix_hook, home):
    controller, terminal = os.openpty()
    posix_hook.run(None, stdin=terminal)
    os.close(controller)
    os.close(terminal)
    assert spooled_envelopes(home) == []


@pytest.mark.parametrize(
    ("redirection", "printed", "carried"),
    [("<&-", b"{}", b""), (">&-", b"", PROMPT), ("<&- >&- 2>&-", b"", b""), (">/dev/full", b"", PROMPT)],
    ids=["stdin", "stdout", "all", "full"],
)
def test_streams_may_be_closed(posix_hook, home, redirection, printed, carried):
    process = subprocess.Popen(["sh", "-c", f'exec "$0" {redirection}', posix_hook.path], **PIPES)
    stdout, _ = process.communicate(PROMPT, timeout=PATIENCE_S)
    assert (process.returncode, stdout) == (0, printed)
    assert spooled_envelopes(home)[0].head == carried


def test_an_agent_that_has_stopped_listening_does_not_kill_the_hook(hook, home):
    process = hook.start()
    process.stdout.close()
    process.stdin.write(PROMPT)
    process.stdin.close()
    assert process.wait(PATIENCE_S) == 0
    assert spooled_envelopes(home)[0].head == PROMPT
