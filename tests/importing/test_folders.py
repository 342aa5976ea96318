"""Which folders and files the import reads."""

import os
import sys

import pytest

from tests.importing.sessions import days_ago, output, padding, session, titles, write_rows
from tests.support.app import cli, eventually
from tests.support.payloads import claude, claude_reply, claude_transcript
from tray_monitor.connect.registration import connections
from tray_monitor.connect.registration.connections import install
from tray_monitor.text import say
from tray_monitor.tracking.importing import folder, importer


@pytest.mark.slow
def test_a_folder_that_is_connected_while_the_app_runs_is_imported(app, user_home):
    session(path=user_home / ".claude-work/projects/shop/s-1.jsonl")
    session("other", path=user_home / ".claude-other/projects/shop/other.jsonl")
    cli("hooks", "install", "--agent", "claude", "--folder", str(user_home / ".claude-work"))
    eventually(lambda: [(each["id"], each["account"]) for each in app.conversations()], [("s-1", "work")])
    assert app.get("/api/v1/conversations")["conversations"] == []
    assert ("Fix the login" in cli("status", "--all").stdout, app.problems()) == (True, [])


@pytest.mark.parametrize("choice", ["another agent", "another folder", "disconnected"])
def test_once_the_user_has_chosen_only_connected_folders_are_read(simulation, home, user_home, choice):
    session()
    if choice == "another agent":
        install(home, ["codex"])
    elif choice == "another folder":
        (user_home / ".claude-work").mkdir()
        install(home, ["claude"], folder=user_home / ".claude-work")
    else:
        install(home, ["claude"])
        connections.uninstall(home, ["claude"])
    simulation.import_past()
    assert output(simulation) == 0
    install(home, ["claude"])
    simulation.import_past()
    assert output(simulation) == 20


def test_a_folder_whose_receipt_is_lost_is_still_connected_by_its_entries(simulation, home):
    session()
    install(home, ["claude"])
    for receipt in (home.root / "registrations").iterdir():
        receipt.unlink()
    simulation.import_past()
    assert output(simulation) == 20


def test_a_transcript_that_hooks_led_to_is_not_read_a_second_time(simulation):
    session()
    simulation.send(*claude("UserPromptSubmit"))
    simulation.wait(1)
    changes = simulation.parts.database.changes
    simulation.import_past()
    assert (output(simulation), simulation.parts.database.changes) == (20, changes)


def test_a_session_that_begins_while_the_app_starts_is_left_to_its_hooks(simulation):
    session("earlier", output=1)
    session(days=0)
    with simulation.importing():
        simulation.run_until(lambda: output(simulation))
    simulation.send(*claude("UserPromptSubmit", prompt="Fix the login"))
    [row] = simulation.overview().rows
    assert simulation.parts.disclosure.shareable(row.conversation).title == "Fix the login"


def test_a_session_without_hooks_is_picked_up_while_the_app_runs(simulation, monkeypatch):
    monkeypatch.setattr(folder, "SOONEST_S", 0.05)
    monkeypatch.setattr(importer, "TICK_S", 0.01)
    session()
    with simulation.importing():
        simulation.run_until(lambda: output(simulation) == 20)
        session("later", output=5)
        simulation.run_until(lambda: output(simulation) == 25)
    assert simulation.parts.status().importing is None


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
def test_odd_files_are_passed_over_and_no_link_leads_out_of_the_folder(simulation, user_home):
    project = session().parent
    (project / "link.jsonl").symlink_to(session("outside", path=user_home / "outside/a.jsonl"))
    (project / "linked").symlink_to(user_home / "outside")
    (project / "broken.jsonl").symlink_to("nowhere")
    (project / "empty.jsonl").touch()
    (project / "folder.jsonl").mkdir()
    (project / "noise.jsonl").write_bytes(bytes(range(256)) * 99)
    os.mkfifo(project / "pipe.jsonl")
    odd = {"prompt": "Half \ud83d", "cwd": "/code/\ud83d", "more": padding(1_200_000)}  # Enough for a worker.
    session("odd", output=1, path=project.with_name(os.fsdecode(b"caf\xe9")) / "odd.jsonl", **odd)
    for _ in range(2):
        simulation.import_past()
    assert (titles(simulation), output(simulation)) == ({"s-1": "Fix the login", "odd": "Half \ufffd"}, 21)
    assert simulation.parts.status().problems == ()


def test_a_file_whose_time_is_centuries_off_is_read_once(simulation):
    os.utime(session(), (0, 13_000_000_000))
    simulation.import_past()
    simulation.restart()
    changes = simulation.parts.database.changes
    simulation.import_past()
    assert (output(simulation), simulation.parts.database.changes) == (20, changes)


def test_an_unexpected_failure_is_not_silent(simulation, monkeypatch):
    session()
    monkeypatch.setattr(importer.Pass, "run", None)
    with simulation.importing():
        simulation.run_until(lambda: simulation.parts.status().problems)
    assert say(simulation.parts.status().problems[0]).endswith("so the usage shown may be too low.")


def test_a_file_that_grows_is_rewritten_or_moves_counts_once(simulation):
    path = session()
    with path.open("a") as file:
        file.write('{"type": "assistant", "message": {"id": "half", "usage": {"output_')
    simulation.import_past()
    with path.open("a") as file:
        file.write('tokens": 3}}}\n')
    simulation.import_past()
    assert output(simulation) == 23
    write_rows(path, [claude_reply("rewritten", 100), claude_reply("s-1-m")], days_ago(0.5))
    simulation.import_past()
    assert output(simulation) == 123
    path.parent.rename(claude_transcript().parent.with_name("moved"))
    simulation.import_past()
    assert (titles(simulation), output(simulation)) == ({"s-1": "Fix the login"}, 123)
    assert simulation.parts.database.execute("SELECT count(*) FROM past_files").fetchone() == (1,)
