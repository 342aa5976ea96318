"""Each response counts once, with its truest reading, on the PC and on its server."""

import random
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from tests.importing.sessions import session, stored_bytes
from tests.server.in_process import Machine, Pair, Running
from tests.support.payloads import claude, claude_reply, claude_transcript
from tests.support.simulation import Simulation, iso
from tray_monitor.core import sync
from tray_monitor.core.describe import conversation_key
from tray_monitor.core.records import DAY_US, Response, Terms, Usage
from tray_monitor.store.database import Database
from tray_monitor.store.responses import add_responses
from tray_monitor.store.schema import MIGRATIONS
from tray_monitor.store.scrubbing import automatic_copies
from tray_monitor.system.home import Home
from tray_monitor.system.local_time import local_day

MACHINE = "a" * 16
ORIGINAL, FORK = MACHINE + "0" * 16, MACHINE + "f" * 16
MODEL = "claude-sonnet-4-5"
FINAL = Response("m", 30, MODEL, Usage(1, 8, 0, 50), terms=Terms(tier="fast"), cache_write_1h=8)
READINGS = [
    (ORIGINAL, FINAL),
    (ORIGINAL, replace(FINAL, at_us=20, usage=Usage(1, 8, 0, 5))),
    (ORIGINAL, replace(FINAL, usage=Usage(1, 8, 0, 6))),
    (ORIGINAL, replace(FINAL, at_us=40, terms=Terms(partial=True), cache_write_1h=0)),
    (FORK, replace(FINAL, at_us=99, copied=True)),
]


@pytest.fixture
def database(home):
    with closing(Database.open(home)) as database:
        yield database


@pytest.fixture
def running(tmp_path):
    (home := Home(tmp_path / "server")).root.mkdir()
    with Running(home) as running:
        yield running


def rows(database):
    return database.execute(
        "SELECT conversation, at_us, output, tier, cache_write_1h, partial FROM responses"
    ).fetchall()


def test_any_order_of_readings_leaves_the_truest(database):
    chance = random.Random(13)
    for _ in range(60):
        database.execute("DELETE FROM responses")
        for key, response in chance.sample(READINGS * 2, 10):
            add_responses(database, "claude", key, [response])
        assert rows(database) == [(ORIGINAL, 30, 50, "fast", 8, 0)]


def test_reading_again_sends_the_server_nothing(database):
    add_responses(database, "claude", ORIGINAL, [FINAL])
    before = database.execute("SELECT seq FROM responses").fetchall()
    for key, response in READINGS:
        add_responses(database, "claude", key, [response])
    assert database.execute("SELECT seq FROM responses").fetchall() == before


def test_a_forks_copy_tells_the_terms_of_a_response_whose_own_transcript_is_gone(database):
    for key, response in READINGS[3:]:
        add_responses(database, "claude", key, [response])
    assert rows(database) == [(ORIGINAL, 40, 50, "fast", 8, 0)]


def first_version(home, key, times_us, *, thinned):
    """A database as 0.1.0 left it, with responses of 20 output tokens each."""
    with closing(sqlite3.connect(home.database)) as old, old:
        old.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1")
        old.execute("INSERT INTO meta VALUES ('machine_id', ?)", (MACHINE,))
        row = (key, times_us[0], times_us[-1])
        old.execute(
            "INSERT INTO conversations VALUES (?, 1, 'claude', 'desk', 'shop', ?, ?, 1, 1, 0, '', NULL, NULL)", row
        )
        old.executemany(
            "INSERT INTO responses VALUES (?, ?, 'claude', ?, ?, 0, ?, ?, ?, 0, 100, 10, 1000, 20)",
            [(2 + n, MACHINE, f"m{n}", key, at_us, local_day(at_us), MODEL) for n, at_us in enumerate(times_us)],
        )
        if thinned:
            old.execute("DELETE FROM responses")
            old.execute("INSERT INTO tombstones VALUES (99, ?, ?, NULL)", (key, times_us[-1]))


@pytest.mark.slow
@pytest.mark.parametrize("server_has", ["nothing", "responses", "sums"])
@pytest.mark.parametrize(("still_there", "moved_by_us"), [(0, 0), (2, 0), (3, 0), (3, -DAY_US // 2)])
def test_what_the_first_version_summed_is_neither_lost_nor_doubled(
    home, tmp_path, server_has, still_there, moved_by_us
):
    key = conversation_key(MACHINE, "claude", "s-1")
    times_us = [1_760_000_000_000_000 + number * DAY_US for number in range(3)]
    first_version(home, key, times_us, thinned=True)
    (server_home := Home(tmp_path / "server")).root.mkdir()
    if server_has != "nothing":
        first_version(server_home, key, times_us, thinned=server_has == "sums")
    with closing(Simulation(home)) as pc, Running(server_home) as server:
        assert pc.usage()["total"]["output"] == 60
        replies = [claude_reply(f"m{n}", timestamp=iso(times_us[n] + moved_by_us)) for n in range(still_there)]
        pc.append(claude_transcript(), *replies, claude_reply("new"))
        pc.send(*claude("UserPromptSubmit", prompt="Go on"))
        pc.wait(1)
        Pair(pc, server).forward()
        for total in (pc.usage()["total"], server.get("/api/v1/usage")["total"]):
            assert (total["responses"], total["input"], total["output"]) == (4, 400, 80)


def test_a_response_that_gets_a_truer_id_is_voided_under_the_old_one(simulation, running):
    pair, database = Pair(simulation, running), simulation.parts.database
    simulation.send(*claude("UserPromptSubmit", prompt="Fix it"))
    key, old = simulation.only()["key"], Response("relay", simulation.now_us, MODEL, Usage(1, 0, 0, 20))
    for response in (replace(old, terms=Terms(partial=True)), replace(old, id="relay/1", supersedes="relay")):
        add_responses(database, "claude", key, [response])
        pair.forward()
        assert (simulation.usage()["total"]["output"], running.get("/api/v1/usage")["total"]["output"]) == (20, 20)
    assert pair.responses() == 1


@pytest.mark.parametrize(("send_names", "project"), [(True, "shop"), (False, None)])
def test_a_new_server_gets_the_usage_of_what_has_expired_here_and_no_more(simulation, running, send_names, project):
    pair = Pair(simulation, running)
    simulation.configure(keep_days=1, send_names=send_names)
    pair.turn(prompt="a private prompt")
    simulation.wait(3 * 86_400)
    simulation.tidy()
    assert simulation.conversations() == []
    pair.forward()
    [row] = running.get("/api/v1/usage?by=project")["rows"]
    assert (row["project"], row["output"], pair.titles()) == (project, 10, [])


@pytest.mark.slow
def test_the_server_says_that_figures_are_incomplete_until_it_has_been_sent_them_all(simulation, running):
    simulation.send(*claude("UserPromptSubmit", prompt="Fix it"))
    many = [Response(f"m{number}", simulation.now_us, MODEL, Usage(1, 0, 0, 1)) for number in range(2500)]
    with simulation.parts.database.transaction():
        add_responses(simulation.parts.database, "claude", simulation.only()["key"], many)
    pair, seen = Pair(simulation, running), []

    class Watching(pair.client):
        async def request(self, *arguments, **options):
            answer = await super().request(*arguments, **options)
            usage = running.get("/api/v1/usage")
            seen.append((usage["total"]["responses"], usage["import"] is not None))
            return answer

    pair.client = Watching
    pair.forward()
    assert {is_marked for responses, is_marked in seen if 0 < responses < 2500} == {True}
    assert seen[-1] == (2500, False)


def test_two_machines_that_import_one_folder_count_it_once(running):
    def spend(machine, id, at_us):
        key = machine.id + "0" * 16
        response = sync.ResponseRecord(key, "claude", id, at_us, local_day(at_us), MODEL, 0, Usage(1, 0, 0, 20))
        machine.send(sync.OwnerRecord(key, "claude", "shop", at_us), response)
        return running.get("/api/v1/usage")["total"]["output"]

    old, new = Machine(running), Machine(running, "b" * 16)
    assert [spend(each, "m", running.now_us) for each in (old, new, old)] == [20, 20, 20]
    assert spend(new, "m", running.now_us + 1) == 40  # A gateway may give another response the same id.
    assert spend(old, "m", running.now_us + 1) == 20  # But a folder may be synced between a response's rows.


def test_the_backup_from_before_an_upgrade_outlives_an_import_but_not_a_deletion(home):
    first_version(home, conversation_key(MACHINE, "claude", "s-1"), [1_760_000_000_000_000], thinned=True)
    session("old", 200, cwd="/old-client/code/shop")
    with closing(Simulation(home)) as pc:
        pc.import_past()
        pc.tidy()
        assert (len(automatic_copies(home)), b"old-client" in stored_bytes(home)) == (1, False)
        pc.delete(None)
        assert automatic_copies(home) == []


def test_a_forks_copy_under_a_truer_id_voids_what_the_first_version_stored(database):
    old = replace(FINAL, terms=Terms(partial=True))
    add_responses(database, "claude", ORIGINAL, [old, replace(old, id="other", at_us=31)])
    for id in ("m", "other"):
        add_responses(database, "claude", FORK, [replace(FINAL, id=f"{id}/1", supersedes=id, copied=True)])
    assert database.execute("SELECT id FROM responses WHERE NOT count").fetchall() == [("m",)]
