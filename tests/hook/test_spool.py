"""The spool: its cap, what it prefers to keep, and its count of what was lost."""

import json
import os
import shutil
import stat
import subprocess
import time

from tests.hook.hooks import PIPES, PROMPT, assert_harmless, spooled_envelopes
from tray_monitor.hook.spool import BLOCK_BYTES, MAX_BLOCKS, MAX_TOOL_BLOCKS, spooled, sweep, take_losses

TOOL = b'{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_use_id":"toolu_1"}'
GROK_TOOL = b'{"hookEventName":"post_tool_use","toolName":"shell","toolUseId":"1"}'
PERMISSION = b'{"hook_event_name":"PermissionRequest","tool_name":"Bash"}'
STOP = b'{"hook_event_name":"Stop"}'


def fill(home, blocks):
    """One sparse file stands in for a long backlog."""
    backlog = home.spool / "0.event"
    backlog.touch()
    os.truncate(backlog, blocks * BLOCK_BYTES)
    sweep(home)
    return backlog


def kept(home, backlog):
    backlog.unlink()
    return [envelope.head for envelope in spooled_envelopes(home)]


def test_tool_events_are_dropped_first_and_counted(hook, home):
    backlog = fill(home, MAX_TOOL_BLOCKS - 1)
    about_tools = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": 'What is "tool_use_id"?'}).encode()
    for payload in (TOOL, TOOL, GROK_TOOL, about_tools, PERMISSION, STOP):
        hook.run(payload)
    assert kept(home, backlog) == [TOOL, about_tools, PERMISSION, STOP]
    assert take_losses(home) == 2


def test_nothing_passes_the_cap_and_a_large_event_counts_by_its_size(hook, home):
    backlog = fill(home, MAX_BLOCKS - 4)
    three_blocks = b"x" * (2 * BLOCK_BYTES)
    for payload in (three_blocks, three_blocks, STOP, STOP):
        hook.run(payload)
    assert kept(home, backlog) == [three_blocks, STOP]
    assert take_losses(home) == 2


def test_draining_gives_the_room_back(hook, home):
    fill(home, MAX_BLOCKS).unlink()
    sweep(home)
    hook.run(TOOL)
    assert (len(spooled(home)), take_losses(home)) == (1, 0)


def test_each_loss_is_reported_once(hook, home):
    fill(home, MAX_BLOCKS)
    counts = [take_losses(home)]
    for _ in range(2):
        hook.run()
        counts += [take_losses(home), take_losses(home)]
    assert counts == [0, 1, 0, 1, 0]


def test_parallel_losses_are_all_counted(hook, home):
    fill(home, MAX_BLOCKS)
    for process in [hook.start(stdin=subprocess.DEVNULL) for _ in range(8)]:
        assert_harmless(process)
    assert take_losses(home) == 8


def test_a_deleted_spool_is_made_again(hook, home):
    shutil.rmtree(home.spool)
    assert spooled(home) == []
    hook.run()
    assert len(spooled(home)) == 1


def test_a_spool_that_cannot_be_written_is_a_counted_loss(hook, home):
    home.spool.rmdir()
    home.spool.touch()
    hook.run()
    assert take_losses(home) == 1


def test_a_write_that_fails_half_way_leaves_nothing(posix_hook, home):
    posix_hook.run()  # Lets the twin cache its bytecode before the limit applies.
    spooled(home)[0].unlink()
    limited = subprocess.Popen(["sh", "-c", 'ulimit -f 1; exec "$0"', posix_hook.path], **PIPES)
    assert_harmless(limited, PROMPT * 1000)
    assert (list(home.spool.iterdir()), take_losses(home)) == ([], 1)


def test_only_the_user_can_read_the_spool(posix_hook, home):
    shutil.rmtree(home.spool)
    posix_hook.run(umask=0)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home.spool, *spooled(home))] == [0o700, 0o600]


def test_sweep_removes_only_abandoned_drafts(home):
    paths = abandoned, old_event, in_progress = [home.spool / name for name in ("1.part", "2.event", "3.part")]
    for path in paths:
        path.touch()
    for path in (abandoned, old_event):
        os.utime(path, (time.time() - 3600,) * 2)
    assert spooled(home) == [old_event]
    sweep(home)
    assert sorted(home.spool.iterdir()) == [old_event, in_progress]


def test_an_idle_collector_writes_nothing(home):
    before = sorted(home.root.rglob("*"))
    sweep(home)
    assert (take_losses(home), sorted(home.root.rglob("*"))) == (0, before)
