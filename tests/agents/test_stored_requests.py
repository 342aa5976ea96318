"""A request that 0.1.0 stored, and that still waits after the upgrade. Its digest may be of another kind."""

import msgspec
import pytest

from tests.support.payloads import claude
from tray_monitor.core.events import Signal


def store_request(simulation, text, call):
    simulation.now_us += 10_000
    event = {"type": "InputRequested", "turn": "p-1", "call": call, "text": text}
    signal = msgspec.convert({"at_us": simulation.now_us, "event": event}, Signal)
    with simulation.parts.conversations.changing():
        simulation.parts.conversations.add_signal(simulation.only()["key"], signal)


@pytest.mark.parametrize("spooled", [False, True])
@pytest.mark.parametrize(("tool", "text"), [("mcp__shop__deploy", "mcp__shop__deploy"), ("Read", "Read: C:/a.txt")])
def test_each_use_of_its_tool_answers_one_stored_request(simulation, tool, text, spooled):
    simulation.send(*claude("UserPromptSubmit"))
    store_request(simulation, text, 1)
    store_request(simulation, text, 2)
    uses = [{"tool_name": "Grep"}, {"tool_name": tool, "agent_id": "a1"}, {"tool_name": tool}, {"tool_name": tool}]
    states = []
    for use in uses:
        simulation.stop() if spooled else simulation.restart()
        simulation.send(*claude("PostToolUse", **use))
        if spooled:
            simulation.start()
        states.append(simulation.state())
    assert states == ["needs_you"] * 3 + ["working"]


def test_a_new_request_is_answered_only_by_its_own_call(simulation):
    simulation.send(*claude("PermissionRequest", tool_name="Read", tool_input={"file_path": "a"}))
    simulation.restart()
    simulation.send(*claude("PostToolUse", tool_name="Read", tool_input={"file_path": "b"}))
    assert simulation.state() == "needs_you"
