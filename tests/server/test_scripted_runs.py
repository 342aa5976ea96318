"""Any number of scripted runs on one machine leaves room, and time, for the others."""

import random

import msgspec
import pytest

from tests.server.in_process import Machine, Running
from tray_monitor.core.overview import make_overview
from tray_monitor.core.records import SECOND_US
from tray_monitor.core.settings import Settings
from tray_monitor.server.board import Board
from tray_monitor.server.hub import Hub
from tray_monitor.web.documents import now_document


def run(machine, number, state="done", **fields):
    usual = {"key": f"{machine.id}{number + 1:016x}", "scripted": True, "project": "batch", "ended": state == "done"}
    return machine.conversation(state, **usual | fields)


@pytest.mark.parametrize("state", ["done", "working"])
@pytest.mark.parametrize("in_one_project", [True, False])
def test_they_push_no_other_machines_work_or_alert_out(running, simulation, state, in_one_project):
    desk, box = Machine(running), Machine(running, "b" * 16)
    desk.send(desk.conversation("working", id="at work"), desk.alert(0, kind="quiet"))
    running.pass_time(1)
    runs = [run(box, number, state, project="batch" if in_one_project else str(number)) for number in range(210)]
    alert = box.alert(0, kind="done" if state == "done" else "quiet")
    keys = [each.conversation.key for each in runs]
    box.send(*runs, *(msgspec.structs.replace(alert, uid=key, key=key) for key in keys))
    simulation.now_us, peers = running.now_us, simulation.parts.peers
    peers.update(running.peers())
    assert "at work" in [each.id for each in peers.conversations]
    assert "at work" in [each.conversation.id for each in running.peers().alerts]
    for snapshot in (simulation.parts.status(), running.call(running.server.hub.snapshot)):
        counts = sorted(each["runs"] for each in now_document(snapshot)["conversations"])
        assert counts == [1, 210] or not in_one_project


def test_an_event_costs_the_same_after_ten_times_as_many(home, monkeypatch):
    def cost(numbers):
        box.send(*(run(box, number) for number in numbers))
        looked_at.clear()
        return len(msgspec.json.encode(running.peers())), len(looked_at)

    looked_at, view = [], Hub.view
    monkeypatch.setattr(
        Hub, "view", lambda hub, conversation: looked_at.append(conversation) or view(hub, conversation)
    )
    with Running(home) as running:
        box = Machine(running)
        assert cost(range(100)) == cost(range(100, 999))


def test_the_board_shows_what_a_look_at_every_conversation_would(running):
    def rows(overview):
        return [(row.conversation.key, row.runs, row.counted) for row in overview.rows]

    chance, machine, board, everything = random.Random(1), Machine(running), Board([], lambda each: each), {}
    for _ in range(1500):
        running.now_us += chance.choice([1, 60, 600]) * SECOND_US
        state = chance.choice(["done", "done", "failed", "working", "idle"])
        flags = {name: chance.random() < 0.7 for name in ("scripted", "ended")} | {"seen": chance.random() < 0.1}
        conversation = run(machine, chance.randrange(400), state, project=chance.choice("ab"), **flags).conversation
        if chance.random() < 0.9:
            board.put(conversation)
            everything[conversation.key] = conversation
        else:
            board.remove(conversation.key)
            everything.pop(conversation.key, None)
        if chance.random() < 0.1:
            expected = make_overview(everything.values(), running.now_us, Settings().finished_counts_for_s)
            assert rows(board.overview(running.now_us)) == rows(expected)
