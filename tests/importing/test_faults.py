"""The import in the real app, with its worker processes, on disks that stall, fill up or refuse."""

import json
import subprocess
import sys

import psutil
import pytest

from tests.faults.limits import WITHOUT_PRIVILEGES, set_room
from tests.faults.test_slow_drives import stalled
from tests.importing.sessions import output, padding, session, titles
from tests.support.app import App, cli, eventually, run_hook_only
from tests.support.payloads import cursor
from tray_monitor.connect.registration.connections import install
from tray_monitor.hook import spool
from tray_monitor.tracking.importing import one_pass, workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs file leases, prlimit and capabilities")


@pytest.fixture
def stopped(home):
    app = App(home)
    yield app
    app.kill()


def total(app):
    return app.get("/api/v1/usage")["total"]["output"]


def workers_of(app):
    children = psutil.Process(app.process.pid).children()
    return [each for each in children if "read-past" in (words_of(each) or ())]


def words_of(process):
    """None once it has ended."""
    try:
        return process.cmdline() or None
    except psutil.NoSuchProcess:
        return None


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["kill", "quit"])
def test_an_import_goes_newest_first_answers_hooks_and_resumes_after_the_app_has_ended(stopped, home, ending):
    oldest = session("oldest", days=3, output=1)
    hanging = session("hanging", days=2, output=10, more=padding(34_000_000))
    session("newest", days=1, output=100)
    with stalled(hanging), stalled(oldest):
        stopped.start()
        eventually(lambda: list(titles(stopped)), ["newest"])
        run_hook_only(*cursor("beforeSubmitPrompt"))
        assert spool.spooled(home) == []
        running = workers_of(stopped)
        assert running
        assert all(each.nice() > psutil.Process().nice() for each in running)
        stopped.kill() if ending == "kill" else cli("quit")
        eventually(lambda: not any(map(words_of, running)))
    progress = json.loads(cli("usage", "--json").stdout)["import"]
    assert progress["done_bytes"] < 34_000_000 < progress["total_bytes"]
    stopped.start()
    eventually(lambda: stopped.get("/api/v1/usage")["import"], None)
    assert total(stopped) == 111
    eventually(lambda: workers_of(stopped), [])


@pytest.mark.slow
def test_a_stalled_drive_holds_up_no_other_folder(simulation, home, user_home, monkeypatch):
    monkeypatch.setattr(one_pass, "STALL_S", 2)
    hanging = session("hanging", days=1, output=1, path=user_home / ".claude-work/projects/shop/hanging.jsonl")
    session(days=2)
    install(home, ["claude"])
    install(home, ["claude"], folder=user_home / ".claude-work")
    holder = "import fcntl, signal, sys; signal.signal(signal.SIGIO, signal.SIG_IGN); file = open(sys.argv[1], 'r+b')"
    holder += "; fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", holder, hanging], stdin=-1, stdout=-1) as holding:
        holding.stdout.readline()
        simulation.import_past()
        assert (output(simulation), simulation.parts.status().importing is not None) == (20, True)
    eventually(lambda: simulation.import_past() or output(simulation), 21)
    assert simulation.parts.status().importing is None


@pytest.mark.slow
def test_what_is_unreadable_is_named_until_it_can_be_read(stopped, home):
    session()
    (locked := session("locked", output=1)).chmod(0)
    (closed := session("closed", output=2, path=locked.parent.with_name("closed") / "closed.jsonl").parent).chmod(0)
    stopped.start(WITHOUT_PRIVILEGES)
    eventually(stopped.problems, [f"Cannot read {locked} and 1 more, so the usage shown may be too low."])
    eventually(lambda: total(stopped), 20)
    assert "2 of the transcripts cannot be read" in cli("usage", "--csv").stderr
    locked.chmod(0o600)
    closed.chmod(0o700)
    cli("hooks", "install", "--agent", "claude")  # Which has the folder looked at sooner.
    eventually(lambda: (total(stopped), stopped.problems()), (23, []))
    assert cli("usage").stderr == ""


@pytest.mark.slow
def test_it_waits_for_room_on_a_full_disk(stopped, home):
    path = session()
    with stalled(path):
        stopped.start(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        set_room(stopped.process.pid, 0)
    eventually(lambda: any(each.startswith("Cannot write") for each in stopped.problems()))
    set_room(stopped.process.pid, None)
    eventually(lambda: (total(stopped), stopped.problems()), (20, []))


def test_it_goes_on_if_no_worker_can_be_started(simulation, monkeypatch):
    monkeypatch.setattr(workers, "console_words", lambda: ["/no/such/program"])
    session(more=padding(2_000_000))
    simulation.import_past()
    assert output(simulation) == 20


def test_after_a_rescue_the_transcripts_are_read_again(simulation, home):
    session()
    simulation.import_past()
    simulation.parts.database.execute("DELETE FROM responses")  # As if their pages had been the damaged ones.
    simulation.stop()
    home.damage_mark.touch()
    simulation.start()
    simulation.import_past()
    assert (output(simulation), simulation.only()["usage"]["output"]) == (20, 20)
