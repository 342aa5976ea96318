"""The same totals whatever read them, in whatever order, on the PC and on its server; and what else a server gets."""

import os
import random
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.importing.sessions import figures, session, stored_bytes, write_rows
from tests.server.conftest import pair as pair
from tests.server.conftest import running as running
from tests.server.in_process import Pair
from tests.support.past import write_past
from tests.support.payloads import claude, claude_reply, claude_transcript, codex
from tests.support.server import Server
from tests.support.simulation import Simulation
from tray_monitor.agents import AGENTS
from tray_monitor.store.database import Database
from tray_monitor.system.home import Home
from tray_monitor.tracking.importing import one_pass, read_job, storing

OLD_DATABASE = Path(__file__).parents[1] / "formats/v0.1.0/data/monitor.db"
HOOKS = {"claude": claude, "codex": codex}


@pytest.fixture
def server_far_away(tmp_path, monkeypatch):
    """A day ahead of the PC."""
    server = Server(tmp_path / "host")
    with monkeypatch.context() as zones:
        zones.setenv("TZ", "<+14>-14")
        server.start()
        zones.setenv("TZ", "<-10>10")
        getattr(time, "tzset", lambda: None)()
        server.viewer = server.pair()
        yield server
    getattr(time, "tzset", lambda: None)()
    server.close()


def conversation_of(path):
    agent = "codex" if ".codex" in path.parts else "claude"
    return agent, AGENTS[agent].conversation_of(path)


def summary(document):
    rows = [(day["day"], row) for day in document["days"] for row in day["rows"]]
    return {(day, row["model"]): (figures(row), round(row["priced_cost_usd"], 6)) for day, row in rows}


def shuffle_and_finish(pair, chance, files):
    """Files grow while they are read live, imported and forwarded, and the app is killed between any two commits."""
    pc, owners = pair.pc, {path: conversation_of(path) for path in files}
    contents, written = {path: path.read_bytes() for path in files}, dict.fromkeys(files, 0)

    def grow(path, size):
        written[path] = min(len(contents[path]), written[path] + size)
        pc.write(path, contents[path][: written[path]])

    def hook():
        agent, id = owners[path := chance.choice(files)]
        event = chance.choice(("UserPromptSubmit", "Stop", "SessionEnd"))
        named = {"transcript_path": str(path)} if id in path.name else {"transcript_path": None}
        pc.send(*HOOKS[agent](event, id, **named))
        pc.look()

    def killed_import():
        last_write = pc.parts.database.changes + chance.randrange(1, 200)
        with pc.importing(once=True) as task:
            pc.run_until(lambda: task.done() or pc.parts.database.changes >= last_write, pause_s=0)
        pc.restart()

    def grow_some():
        for path in chance.sample(files, len(files) // 2):
            grow(path, chance.randrange(30_000))

    for path in files:
        grow(path, 0)
    steps = [grow_some, hook, *[killed_import] * 4, pair.forward, pc.tidy]
    for step in chance.sample(steps * 3, len(steps) * 3):
        pc.sleep(1)
        step()
    for path in files:
        grow(path, len(contents[path]))
    killed_import()
    pc.import_past()
    pc.wait(2)
    pair.forward()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_importing_live_reading_and_kills_in_any_order_give_the_same_totals(
    server_far_away, simulation, user_home, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(read_job, "PIECE_BYTES", 9000)
    monkeypatch.setattr(one_pass, "ONE_WORKER_BYTES", 10**9)  # A process would not know of the small pieces.
    monkeypatch.setattr(storing, "ROWS_AT_ONCE", 2)
    monkeypatch.setattr(storing, "ROWS_AMONG_HOOKS", 2)
    monkeypatch.setattr(one_pass, "TWO_WORKERS_BYTES", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 2 + seed)
    past = write_past(user_home, conversations=12, turns=2, result_bytes=100, seed=seed)
    (other := Home(tmp_path / "other")).create()
    with closing(Simulation(other)) as straight:
        straight.import_past()
        expected = straight.usage("model")
    assert figures(expected["total"]) == past.total()
    shuffle_and_finish(Pair(simulation, server_far_away), random.Random(seed), past.files)
    assert summary(simulation.usage("model")) == summary(expected)
    assert summary(server_far_away.get("/api/v1/usage?by=model")) == summary(expected)


def test_only_usage_and_the_project_reach_the_server_also_once_it_is_resumed(pair):
    pc, server, place = pair.pc, pair.server, {"cwd": "C:\\clients\\acme\\shop"}
    session(prompt="A private matter", **place)
    session("old", days=400, prompt="A private matter", **place)
    pc.import_past()
    pair.forward()
    assert [(row["project"], row["output"]) for row in server.get("/api/v1/usage?by=project")["rows"]] == [("shop", 40)]
    assert pair.titles() == []
    for id in ("s-1", "old"):
        pc.send(*claude("UserPromptSubmit", id, prompt="Go on", **place))
        pc.wait(1)
        pc.send(*claude("Stop", id, last_assistant_message="Finished.", **place))
    pair.forward()
    assert {(each["state"], each["last_reply"]) for each in server.conversations()} == {("done", "Finished.")}
    assert not [word for word in (b"private matter", b"acme", b"topic") if word in stored_bytes(server.home)]
    for_ntfy = [pc.parts.disclosure.shareable(alert.conversation) for alert in pc.screen.alerts]
    assert [(each.project, each.title, each.folder) for each in for_ntfy] == [("shop", None, None)] * 2


# What 0.1.0 does to a conversation that has ended, and then to one that is past `keep_days`.
ENDED = "UPDATE conversations SET watched = 0 WHERE agent = 'claude';"
EXPIRED = """
    UPDATE conversations SET ended = 1, hidden = 1, words = '', record = NULL, tracking = NULL WHERE agent = 'claude';
    INSERT INTO tombstones SELECT 999, conversation, at_us, NULL FROM responses WHERE agent = 'claude';
    DELETE FROM responses WHERE agent = 'claude';
    DELETE FROM transcripts WHERE path LIKE '%.claude%';
"""


@pytest.mark.slow
@pytest.mark.parametrize("since", ["", ENDED, ENDED + EXPIRED], ids=["tracked", "ended", "expired"])
def test_what_the_first_version_stored_is_corrected_and_not_doubled(home, since):
    shutil.copy(OLD_DATABASE, home.database)
    with closing(sqlite3.connect(home.database)) as old:
        [(at_us,)] = old.execute("SELECT at_us FROM responses WHERE id = 'm-1'")
        old.executescript(since)
    Database.open(home).close()
    row = claude_reply("m-1", output=20)
    row["message"]["usage"]["cache_creation"] = {"ephemeral_1h_input_tokens": 10}

    def claudes():
        [found] = [each for each in pc.usage()["rows"] if each["agent"] == "claude"]
        return found["responses"], found["output"], found["priced_cost_usd"], found["lower_bound"]

    with closing(Simulation(home, ahead_s=max(0, at_us // 10**6 + 60 - int(time.time())))) as pc:
        assert claudes() == (1, 20, pytest.approx((100 * 3 + 10 * 3.75 + 1000 * 0.3 + 20 * 15) / 1e6, abs=1e-6), True)
        write_rows(claude_transcript(), [row], at_us)
        pc.import_past()
        assert claudes() == (1, 20, pytest.approx((100 * 3 + 10 * 6 + 1000 * 0.3 + 20 * 15) / 1e6, abs=1e-6), False)
        assert not any(each["imported"] for each in pc.conversations())
