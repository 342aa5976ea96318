"""The spool: its cap, and what it leaves of an event that it cannot take."""

import os
import shutil
import stat
import subprocess
import time

from tests.hook.hooks import PIPES, assert_harmless, spooled_envelopes
from tray_monitor.hook import spool
from tray_monitor.hook.losses import conversation_digest, gap_marks, read_gaps, take_losses
from tray_monitor.hook.spool import BLOCK_BYTES, MAX_BLOCKS, finish_drafts, recount, spooled

TOOL = b'{"session_id":"s-1","hook_event_name":"PostToolUse","tool_name":"Bash","tool_use_id":"toolu_1"}'
STOP = b'{"session_id":"s-1","hook_event_name":"Stop"}'
GROK_STOP = b'{"hookEventName":"stop","sessionId":"k-1"}'
LONG = b'{"prompt":"%s"}' % (b"x" * BLOCK_BYTES)


def fill(home, blocks):
    """One sparse file stands in for a long backlog."""
    backlog = home.spool / "0.event"
    backlog.touch()
    os.truncate(backlog, blocks * BLOCK_BYTES)
    recount(home)
    return backlog


def kept(home, backlog):
    backlog.unlink()
    return [envelope.head for envelope in spooled_envelopes(home)]


def gaps(home):
    return [gap.conversation for gap in read_gaps(gap_marks(home))]


def test_every_kind_of_event_is_kept_up_to_the_cap_and_a_large_one_counts_by_its_size(hook, home):
    backlog = fill(home, MAX_BLOCKS - 3)
    for payload in (LONG, TOOL, STOP, TOOL):
        hook.run(payload)
    assert kept(home, backlog) == [LONG, TOOL]
    assert take_losses(home) == 2


def test_the_first_of_a_conversations_losses_in_a_row_marks_a_gap(hook, home):
    backlog = fill(home, MAX_BLOCKS)
    for payload in (TOOL, GROK_STOP, STOP, GROK_STOP):
        hook.run(payload)
    assert gaps(home) == [conversation_digest("s-1"), conversation_digest("k-1")]
    backlog.unlink()
    recount(home)
    hook.run(TOOL)
    fill(home, MAX_BLOCKS)
    for payload in (GROK_STOP, STOP):
        hook.run(payload)
    assert gaps(home)[2:] == [conversation_digest("s-1")]


def test_a_status_line_keeps_only_its_latest_input_for_each_conversation(hook, home):
    status = b'{"session_id":"%s","workspace":{},"rate_limits":{"five_hour":{"used_percentage":%d}}}'
    for each in ((b"s-1", 10), (b"s-2", 20), (b"s-1", 30)):
        hook.run(status % each)
    assert {each.head for each in spooled_envelopes(home)} == {status % (b"s-2", 20), status % (b"s-1", 30)}
    assert (home.root / "spool.used").stat().st_size == 2


def test_a_closed_spool_takes_nothing_until_it_is_reopened(hook, home):
    spool.close(home)
    hook.run(TOOL)
    assert [*home.spool.iterdir(), *home.root.glob("spool.*")] == []
    spool.reopen(home)
    hook.run(TOOL)
    assert len(spooled(home)) == 1


def test_draining_gives_the_room_back(hook, home):
    fill(home, MAX_BLOCKS).unlink()
    recount(home)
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
    assert_harmless(limited, LONG)
    assert (list(home.spool.iterdir()), take_losses(home)) == ([], 1)


def test_only_the_user_can_read_the_spool(posix_hook, home):
    shutil.rmtree(home.spool)
    posix_hook.run(umask=0)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home.spool, *spooled(home))] == [0o700, 0o600]


def test_only_abandoned_drafts_are_removed(home):
    paths = abandoned, old_event, in_progress = [home.spool / name for name in ("1.part", "2.event", "3.part")]
    for path in paths:
        path.touch()
    for path in (abandoned, old_event):
        os.utime(path, (time.time() - 3600,) * 2)
    assert spooled(home) == [old_event]
    finish_drafts(home)
    assert sorted(home.spool.iterdir()) == [old_event, in_progress]


def test_an_idle_collector_writes_nothing(home):
    before = sorted(home.root.rglob("*"))
    recount(home)
    assert (take_losses(home), sorted(home.root.rglob("*"))) == (0, before)
