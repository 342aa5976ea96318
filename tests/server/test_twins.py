"""Which copy of a data folder a conversation belongs to, when it was open as the copy was made."""

from contextlib import ExitStack
from unittest import mock

import pytest

from tests.server.in_process import Pair
from tests.server.test_copies import copy_folder, rows
from tests.support.payloads import BASH, claude
from tests.support.simulation import Simulation
from tray_monitor.core.events import ProcessExited, Signal
from tray_monitor.system import whereabouts
from tray_monitor.system.home import Home


@pytest.fixture
def desk(pair):
    pair.configure('machine_name = "desk"')
    return pair


@pytest.fixture
def copy_of(tmp_path):
    def copy(pair, *, under_0_1_0=True):
        """It starts where the original's folder cannot be seen. Version 0.1.0 did not note where a folder was."""
        original, root = pair.pc, pair.pc.home.root
        if under_0_1_0:
            original.parts.database.execute("DELETE FROM meta WHERE name = 'residence'")
        original.stop()
        home = copy_folder(original.home, tmp_path / "laptop")
        hidden = root.rename(tmp_path / "hidden")
        simulation = Simulation(home, ahead_s=600)
        stack.callback(simulation.close)
        hidden.rename(root)
        original.start()
        original.sleep(5)
        return Pair(simulation, pair.server, pair.token)

    with ExitStack() as stack:
        yield copy


def forward(*pairs):
    for each in pairs:
        each.forward(leaving=True)
    for each in pairs:
        each.forward()


def miss_process(pc):
    """As its watcher does on another PC, where the agent's process does not exist."""
    conversations = pc.parts.conversations
    [(key, tracked)] = conversations.tracked.items()
    with conversations.changing():
        conversations.add_signal(key, Signal(pc.now_us, ProcessExited(tracked.progress.process)))


def live(pc):
    return [each["state"] for each in pc.conversations() if not each["ended"]]


@pytest.mark.parametrize("first", ["laptop", "desk"])
@pytest.mark.parametrize("knows_pid", [False, True])
def test_a_request_is_shown_and_pushed_for_the_twin_that_got_its_hook(desk, copy_of, first, knows_pid):
    agent = desk.pc.process("claude")
    hook = {"env": {"CLAUDE_PID": agent.pid}, "ancestors": [agent.ancestor]} if knows_pid else {}
    desk.pc.send(*claude("UserPromptSubmit", prompt="Fix it"), **hook)
    laptop = copy_of(desk)
    if knows_pid:
        miss_process(laptop.pc)
    forward(*((laptop, desk) if first == "laptop" else (desk, laptop)))
    assert [each["state"] for each in desk.server.conversations()] == ["working"]
    desk.pc.pair_with(desk.server.url)
    desk.pc.send(*claude("PermissionRequest", **BASH), **hook)
    desk.forward()
    assert rows(desk.server.conversations()) == [("s-1", "desk", "needs_you")]
    assert [each.conversation.machine for each in desk.server.peers().alerts] == ["desk"]
    [alert] = desk.server.get("/api/v1/history")["alerts"]
    assert alert["channels"].get("push") != "suppressed: no longer news"


@pytest.mark.slow
@pytest.mark.parametrize("first", ["laptop", "desk"])
@pytest.mark.parametrize("goes_on", [False, True])
def test_a_wait_that_ends_on_one_twin_ends_everywhere_and_counts_once(desk, copy_of, first, goes_on):
    desk.pc.send(*claude("UserPromptSubmit", prompt="Fix it"))
    desk.pc.send(*claude("PermissionRequest", **BASH))
    laptop = copy_of(desk)
    forward(*((laptop, desk) if first == "laptop" else (desk, laptop)))
    assert live(desk.pc) == live(laptop.pc) == ["needs_you"]  # Nothing tells them apart yet.
    desk.pc.sleep(55)
    desk.pc.send(*claude("PostToolUse", **BASH))
    desk.pc.send(*claude("Stop"))
    if goes_on:
        desk.pc.send(*claude("UserPromptSubmit", turn="p-2", prompt="And this"))
    desk.forward()
    expected = [("s-1", "desk", "working" if goes_on else "done")]
    assert rows(desk.server.conversations()) == expected
    assert desk.server.peers().roll_call == (laptop.pc.parts.conversations.machine.id,)
    laptop.forward()
    assert (live(laptop.pc), desk.server.peers().roll_call) == ([], ())
    laptop.configure("status_only = true")  # It sends everything again.
    laptop.forward()
    desk.server.pass_time(600)
    desk.forward()
    assert rows(desk.server.get("/api/v1/conversations?all=1")["conversations"]) == expected
    assert desk.server.get("/api/v1/history")["changes"] == desk.pc.history()["changes"]
    assert round(desk.server.get("/api/v1/usage")["waited_s"]) == 60


def test_a_timer_does_not_take_a_conversation_from_its_twin(desk, copy_of):
    desk.pc.send(*claude("UserPromptSubmit", prompt="Fix it"))
    laptop = copy_of(desk)
    forward(laptop, desk)
    desk.pc.send(*claude("PermissionRequest", **BASH))
    desk.forward()
    laptop.pc.wait(2 * 3600)
    laptop.forward()
    assert rows(desk.server.conversations()) == [("s-1", "desk", "needs_you")]


def test_a_copy_that_spoke_while_the_original_was_off_closes_its_rows_once_that_is_back(desk, copy_of):
    desk.pc.send(*claude("PermissionRequest", **BASH))
    laptop = copy_of(desk, under_0_1_0=False)
    forward(laptop, desk)
    assert (live(desk.pc), live(laptop.pc)) == (["needs_you"], [])
    assert rows(desk.server.conversations()) == [("s-1", "desk", "needs_you")]


@pytest.mark.parametrize(("installation", "left_open"), [("the same", ["needs_you"]), ("another", [])])
def test_a_folder_closes_its_rows_on_another_pc_but_not_when_moved_on_one(home, tmp_path, installation, left_open):
    def start(home, installation):
        with mock.patch.object(whereabouts, "_installation_id", return_value=installation):
            return Simulation(home, ahead_s=60 * (home.root.name == "moved"))

    pc = start(home, "the same")
    pc.send(*claude("PermissionRequest", **BASH))
    pc.close()
    pc = start(Home(home.root.rename(tmp_path / "moved")), installation)
    assert live(pc) == left_open
    pc.send(*claude("PostToolUse", **BASH))
    assert live(pc) == ["working"]
    pc.close()
