"""A full disk and a read-only folder, made by limits that any user may set."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.faults.ledger import doctor
from tests.faults.limits import NO_ROOM, WITHOUT_PRIVILEGES, set_room
from tests.support.app import WAIT_S, cli, eventually
from tray_monitor.core.messages import UserError
from tray_monitor.hook.spool import spooled

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit and capabilities")
# The limit would also stop its writing to the file that pytest captures in.
PIPED = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


@contextmanager
def read_only(home):
    modes = {path: path.stat().st_mode for path in (home.root, *home.root.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            if os.path.exists(path):
                path.chmod(mode)


def is_told(app, words):
    return any(words in problem for problem in app.problems())


@pytest.mark.slow
@pytest.mark.parametrize("first_run", [True, False])
def test_started_on_a_full_disk_it_says_so_and_waits_for_room(stopped, home, ledger, first_run):
    if not first_run:
        stopped.start()
        ledger.turn("before")
        ledger.check(stopped)
        stopped.kill()
    ledger.turn("spooled", "claude")
    stopped.launch(NO_ROOM, **PIPED)
    assert stopped.process.stdout.readline().startswith(f"Cannot write to {home.root}")
    assert [status for status, _ in doctor("folder", prefix=NO_ROOM)] == ["failure"]
    ledger.turn("meanwhile")
    set_room(stopped.process.pid, None)
    ledger.check(stopped)
    eventually(stopped.problems, [])
    assert (doctor("folder"), doctor("set_aside")) == ([], [])


@pytest.mark.parametrize("hooks", [(), NO_ROOM], ids=["the spool has room", "nor has the spool"])
def test_a_disk_that_fills_up_loses_nothing(stopped, ledger, hooks):
    stopped.start(**PIPED)
    ledger.turn("before")
    set_room(stopped.process.pid, 0)
    ledger.turn("before", prefix=hooks)
    ledger.turn("during", "claude", prefix=hooks)
    eventually(lambda: is_told(stopped, "Check that its disk has room"))
    set_room(stopped.process.pid, None)
    ledger.check(stopped)
    eventually(stopped.problems, [])


@pytest.mark.slow
def test_room_may_run_out_at_any_write(stopped, home, ledger):
    """Between storing an event, applying it and recording its alert, and in the middle of each."""
    stopped.start(**PIPED)
    for pages in range(40):
        set_room(stopped.process.pid, os.path.getsize(f"{home.database}-wal") + pages * 4096 + 100)
        ledger.turn(f"c-{pages}")
        set_room(stopped.process.pid, None)
    ledger.check(stopped)
    assert "cannot be written" in (home.logs / "tray-monitor.log").read_text()


@pytest.mark.slow
def test_a_read_only_folder_is_refused_at_start_and_its_spool_is_kept(stopped, home, ledger):
    stopped.start()
    ledger.turn("stored")
    stopped.kill()
    ledger.turn("spooled")
    with read_only(home):
        result = cli("run", "--headless", check=False, prefix=WITHOUT_PRIVILEGES)
        assert [status for status, _ in doctor("folder", prefix=WITHOUT_PRIVILEGES)] == ["failure"]
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert f"Cannot write to {home.root}: Permission denied" in result.stderr
    stopped.start()
    ledger.check(stopped)


@pytest.mark.slow
def test_a_folder_that_turns_read_only_loses_nothing_and_the_app_still_quits(stopped, home, ledger):
    stopped.start(WITHOUT_PRIVILEGES)
    ledger.turn("before")
    with read_only(home):
        ledger.turn("during", "claude", prefix=WITHOUT_PRIVILEGES)
        ledger.check(stopped)
        with pytest.raises(UserError, match="read-only"):
            stopped.request("PATCH", "/api/v1/settings", {"sound": False})
        stopped.request("POST", "/api/v1/quit")
        assert stopped.process.wait(WAIT_S) == 0
    stopped.start()
    ledger.check(stopped)


@pytest.mark.slow
def test_a_spool_that_cannot_be_emptied_counts_once(stopped, home, ledger):
    ledger.turn("spooled", "claude")
    home.spool.chmod(0o500)
    stopped.start(WITHOUT_PRIVILEGES)
    ledger.turn("live")
    ledger.check(stopped)
    eventually(lambda: is_told(stopped, "cannot be deleted"))
    home.spool.chmod(0o700)
    ledger.turn("live")
    eventually(lambda: (spooled(home), stopped.problems()), ([], []))
    ledger.check(stopped)
    assert (home.logs / "tray-monitor.log").read_text().count("cannot be deleted") == 1
