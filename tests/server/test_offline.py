"""What the server and the other PCs show of a machine that is no longer heard from."""

import pytest

from tests.server.in_process import Machine, Running
from tray_monitor.core import sync
from tray_monitor.core.records import SECOND_US, Change, State
from tray_monitor.web.document_parts import iso_time
from tray_monitor.web.documents import now_document


def begin_waiting(machine):
    record = machine.conversation("needs_you", request="Bash: make")
    machine.send(record, sync.TimelineRecord(record.conversation.key, [Change(State.NEEDS_YOU, machine.now_us)]))
    return record.conversation.key


def waited_s(running):
    return running.get("/api/v1/usage")["waited_s"]


@pytest.fixture
def peers(simulation, running):
    simulation.now_us = running.now_us
    return simulation.parts.peers


def shown(peers):
    return [(each.state, each.offline_state, each.seen) for each in peers.conversations]


def test_a_dead_machines_row_says_so_and_still_counts(running):
    begin_waiting(Machine(running))
    heard_at = iso_time(running.now_us)
    running.pass_time(3600)
    now = now_document(running.call(running.server.hub.snapshot))
    [row], [machine] = now["conversations"], now["machines"]
    assert (row["state"], row["offline_state"], row["counted"], row["request"]) == ("unknown", "needs_you", True, None)
    assert (row["state_since"], machine["last_seen_at"], machine["online"]) == (heard_at, heard_at, False)


@pytest.mark.parametrize("ahead_s", [0, 7200, -7200])
def test_a_dead_machines_wait_stops_growing_until_it_is_back(home, ahead_s):
    with Running(home) as running:
        machine = Machine(running, ahead_s=ahead_s)
        begin_waiting(machine)
        running.pass_time(60)
        machine.send()
        running.pass_time(600)
        assert waited_s(running) == 60
        machine.send()
        assert waited_s(running) == 660
        machine.send(leaving=True)
        later_us = running.now_us + 600 * SECOND_US
    with Running(home) as running:
        running.now_us = later_us
        assert waited_s(running) == 660


def test_a_pc_that_loses_the_server_shows_the_others_as_offline(running, simulation, peers):
    begin_waiting(Machine(running))
    peers.update(running.peers())
    simulation.sleep(45)
    peers.lose()
    assert shown(peers) == [("unknown", "needs_you", False)]
    assert (peers.conversations[0].since_us, peers.machines[0].online) == (running.now_us, False)
    peers.mark_seen(None)
    assert shown(peers) == [("unknown", "needs_you", False)]


def test_another_machines_live_row_stays_dismissed_until_its_state_changes(running, simulation, peers):
    machine = Machine(running)
    key = begin_waiting(machine)
    peers.update(running.peers())
    peers.dismiss([key, "no such row"])
    peers.lose()
    assert shown(peers) == [("unknown", "needs_you", True)]
    peers.update(running.peers())
    assert shown(peers) == [("unknown", None, True)]
    assert simulation.parts.status().overview.rows == ()
    running.pass_time(1)
    begin_waiting(machine)
    peers.update(running.peers())
    assert shown(peers) == [("needs_you", None, False)]


def test_a_dismissed_offline_row_returns_with_its_machine(running, simulation, peers):
    machine = Machine(running)
    key = begin_waiting(machine)
    running.pass_time(100)
    peers.update(running.peers())
    peers.dismiss([key])
    peers.update(running.peers())
    assert simulation.parts.status().overview.rows == ()
    machine.send()
    peers.update(running.peers())
    assert shown(peers) == [("needs_you", None, False)]
