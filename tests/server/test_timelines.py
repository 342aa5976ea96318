"""A conversation's state changes reach the server whole, at a cost that does not grow with their number."""

import random
import sqlite3
from contextlib import closing

import pytest

from tests.server.in_process import Machine
from tests.support.payloads import cursor
from tests.support.relay import Relay
from tests.support.simulation import envelope
from tray_monitor.core import sync
from tray_monitor.core.records import SECOND_US, Change, State
from tray_monitor.store import outbox, timelines
from tray_monitor.store.database import Database
from tray_monitor.store.schema import MIGRATIONS


def waits_of_a_second(count, from_us):
    return [
        Change(State.WORKING if step % 2 else State.NEEDS_YOU, from_us + step * SECOND_US) for step in range(2 * count)
    ]


@pytest.mark.slow
def test_a_turn_costs_the_same_bytes_and_rows_at_ten_times_the_length(pair):
    def cost_after(turns, id):
        for number in range(turns):
            pair.turn(id, f"{id}-{number}")
        pair.forward()
        relay.batches.clear()
        written = pair.server.server.database.changes
        pair.turn(id, f"{id}-last")
        pair.forward()
        return sum(len(body) for _, body in relay.batches), pair.server.server.database.changes - written

    with Relay(pair.server.port) as relay:
        pair.url = relay.url
        (short_bytes, short_rows), (long_bytes, long_rows) = cost_after(20, "a"), cost_after(200, "b")
    assert (long_bytes < 1.05 * short_bytes, long_rows) == (True, short_rows)


@pytest.mark.slow
def test_late_events_and_outages_leave_the_same_timeline_on_both_sides(pair):
    chance, pc, events = random.Random(1), pair.pc, []
    for number in range(60):
        for step, event in enumerate(("beforeSubmitPrompt", "stop")):
            at_us = pc.now_us + (2 * number + step) * SECOND_US
            data = envelope(*cursor(event, turn=f"g-{number}", status="completed"), at_us)
            events.append((number + chance.choice([0, 0, 0, 1, 7, 30]), data))
    pc.sleep(200)
    for _, data in sorted(events, key=lambda event: event[0]):
        pc.deliver(data)
        if chance.random() < 0.3:
            pair.forward()
            assert pair.server.get("/api/v1/history")["changes"] == pc.history()["changes"]
    assert len(pc.states()) == 120


def test_no_wait_of_a_very_long_conversation_is_lost(pair):
    pair.turn()
    database = pair.pc.parts.database
    with database.transaction():
        timelines.add_changes(
            database, pair.pc.only()["key"], waits_of_a_second(3000, pair.pc.now_us - 7000 * SECOND_US)
        )
    pair.forward()
    assert pair.server.get("/api/v1/usage")["waited_s"] == 3000


def test_the_upgrade_cuts_a_long_timeline_into_stretches(home):
    key, changes = "a" * 32, waits_of_a_second(3000, SECOND_US)
    with closing(sqlite3.connect(home.database)) as old:
        old.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1; INSERT INTO meta VALUES ('seq_floor', 9)")
        old.executemany("INSERT INTO changes VALUES (?, ?, ?)", [(key, each.at_us, each.state) for each in changes])
        old.execute("INSERT INTO timelines VALUES (7, ?)", (key,))
        old.commit()
    with closing(Database.open(home)) as database:
        sent = list(outbox.records_after(database, 0, 10_000))
    assert [change for _, record in sent for change in record.changes] == changes
    assert ([seq for seq, _ in sent[:3]], {len(record.changes) for _, record in sent}) == ([7, 10, 11], {8})


def test_an_old_pc_that_sends_only_its_last_changes_erases_no_earlier_ones(running):
    machine, changes = Machine(running), waits_of_a_second(2600, running.now_us - 6000 * SECOND_US)
    record = machine.conversation()
    for sent in (changes[:400], changes[-sync.MAX_TIMELINE_CHANGES :]):
        machine.send(record, sync.TimelineRecord(record.conversation.key, sent))
    assert running.get("/api/v1/usage")["waited_s"] == 2600
