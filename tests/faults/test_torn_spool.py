"""Whatever else lies in the spool, the whole events around it count."""

import os
import random
import sys
import time

import pytest

from tests.faults.ledger import doctor
from tests.faults.limits import WITHOUT_PRIVILEGES
from tests.support.app import eventually, run_hook
from tests.support.payloads import cursor
from tests.support.server import http
from tray_monitor.hook.spool import spooled


@pytest.fixture
def whole(home):
    """What the real hook spools."""
    run_hook(*cursor("beforeSubmitPrompt", "torn", prompt="a private prompt"))
    [path] = spooled(home)
    data = path.read_bytes()
    path.unlink()
    return data


def grow_old(path):
    os.utime(path, (time.time() - 3600,) * 2)


def test_torn_files_are_counted_and_removed(stopped, home, ledger, whole):
    chance, body_start = random.Random(1), whole.index(b"\n\n") + 2
    torn = [whole[:size] for size in range(len(whole))]
    torn += [whole[:size].ljust(len(whole), b"\0") for size in range(0, body_start + 2, 7)]
    torn += [chance.randbytes(len(whole)), whole + whole]
    ledger.turn("before")
    for data in torn:
        (home.spool / f"{chance.randrange(2**64):016x}.event").write_bytes(data)
    ledger.turn("after", "claude")
    stopped.start()
    ledger.check(stopped)
    eventually(lambda: spooled(home), [])
    assert sum(stopped.get("/api/v1/diagnostics")["unusable"].values()) == len(torn)
    assert [status for status, _ in doctor("unusable")] == ["warning"]
    assert "private" not in (home.logs / "tray-monitor.log").read_text()


@pytest.mark.slow
def test_a_draft_counts_if_its_hook_was_killed_only_before_renaming_it(stopped, home, ledger, whole):
    ledger.turn("drafted")
    grow_old((last := spooled(home)[-1]).rename(last.with_suffix(".part")))
    for name in ("half.part", "being-written.part"):
        (home.spool / name).write_bytes(whole[:-10])
    grow_old(home.spool / "half.part")
    stopped.start()
    ledger.check(stopped)
    eventually(lambda: os.listdir(home.spool), ["being-written.part"])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs capabilities and named pipes")
def test_what_cannot_be_read_stays_until_it_can(stopped, home, ledger):
    for name in ("0.event", "0.part"):
        (home.spool / name).mkdir()
        os.mkfifo(home.spool / f"1{name}")
        grow_old(home.spool / f"1{name}")
    ledger.turn("locked")
    (locked := spooled(home)[0]).chmod(0)
    stopped.start(WITHOUT_PRIVILEGES)
    ledger.turn("live")
    eventually(lambda: ["cannot be read (Permission denied)" in problem for problem in stopped.problems()], [True])
    locked.chmod(0o600)
    ledger.check(stopped)
    eventually(lambda: (stopped.problems(), len(os.listdir(home.spool))), ([], 4))


@pytest.mark.slow
def test_an_envelope_from_a_newer_version_is_neither_destroyed_nor_acknowledged(stopped, home, ledger, whole):
    newer = whole.replace(b"envelope 1\n", b"envelope 2\n")
    (home.spool / "0.event").write_bytes(newer)
    ledger.turn("ours")
    stopped.start()
    ledger.check(stopped)
    eventually(lambda: len(spooled(home)), 1)
    assert [path.read_bytes() for path in spooled(home)] == [newer]
    eventually(lambda: "from a newer version" in stopped.problems()[0])
    endpoint = dict(line.split() for line in home.endpoint.read_text().splitlines())
    assert http("POST", f"http://127.0.0.1:{endpoint['port']}/hook/v1", endpoint["token"], newer)[0] == 503
