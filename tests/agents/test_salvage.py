"""What is taken from input that is garbled or cut short: the event's own fields, and nothing nested in them."""

import random
import sys

import pytest

from tests.agents.test_cursor import garbled, utf8
from tests.support.payloads import claude, cursor
from tray_monitor.agents.payload import read_payload

NAMES = ["status", "model", "session_id", "hookEventName", "hook_event_name", "agent_id", "a-b", "キー", 'a"model']
PIECES = ["テストです", "内容教えて", "한글", *'"\\{}],: \n', '"status":"inner"', '{"model":"inner"}']


def any_text(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(5)))


def any_value(rng, depth):
    match rng.randrange(4 if depth else 2):
        case 0:
            return "inner"
        case 1:
            return any_text(rng)
        case 2:
            return [any_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    return {name: any_value(rng, depth - 1) for name in rng.sample(NAMES, rng.randrange(4))}


def any_event(rng):
    """In the order of Cursor's fields."""
    first = {"conversation_id": "c", "prompt": any_text(rng), "tool_input": any_value(rng, 3), "output": any_text(rng)}
    roots = rng.sample(PIECES[:3], rng.randrange(3))
    return first | {"session_id": "c", "hook_event_name": "stop", "workspace_roots": roots, "transcript_path": None}


@pytest.mark.slow
@pytest.mark.parametrize("code_page", ["cp932", "cp949"])
def test_a_garbled_event_keeps_its_identity_and_gains_no_field(code_page):
    for seed in range(1000):
        event = any_event(random.Random(seed))
        found = read_payload(garbled(("cursor", event), code_page)).values
        assert found.keys() <= event.keys(), seed
        assert (found["conversation_id"], found["session_id"], found["hook_event_name"]) == ("c", "c", "stop"), seed


def test_an_event_that_stops_at_any_brace_gains_no_field():
    for seed in range(500):
        event = any_event(random.Random(seed))
        data = utf8(("cursor", event))
        for end in (at + 1 for at, byte in enumerate(data[:-1]) if byte == ord("}")):
            found = read_payload(data[:end]).values
            assert found == {name: event.get(name) for name in found}, seed


def test_a_tools_arguments_do_not_name_the_model_or_the_agent(simulation):
    tool_input = {"model": "theirs", "model_id": "theirs", "hookEventName": "stop", "text": "テストです"}
    simulation.send("cursor", garbled(cursor("postToolUse", tool_input=tool_input, duration=1), "cp932"))
    found = simulation.only()
    assert (found["agent"], found["state"], found["model"]) == ("cursor", "working", "example-high")


def test_input_that_stops_after_a_tools_arguments_does_not_take_their_event(simulation):
    simulation.send(*claude("UserPromptSubmit"))
    simulation.send("claude", b'{"session_id": "s-1", "tool_input": {"a": 1, "hook_event_name": "Stop"}')
    assert (simulation.states(), dict(simulation.parts.interpreter.unusable)) == (
        ["working"],
        {"input_lacks_field": 1},
    )


@pytest.mark.slow
def test_no_depth_of_a_tools_arguments_loses_the_event(simulation):
    event = utf8(claude("PostToolUse", tool_name="mcp__a__b", tool_input={"a": "NESTED"}))
    for depth in range(sys.getrecursionlimit() - 200, sys.getrecursionlimit()):
        simulation.send("claude", event.replace(b'"NESTED"', b"[" * depth + b"]" * depth))
    assert (simulation.state(), dict(simulation.parts.interpreter.unusable)) == ("working", {})
