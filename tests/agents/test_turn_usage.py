"""What Cursor and Grok, which report whole turns, say was bought."""

import json

import pytest

from tests.support.ledger import Bought, bought, outputs
from tests.support.payloads import cursor, grok, tokens
from tests.support.simulation import iso
from tray_monitor.agents import AGENTS
from tray_monitor.hook.blanking import blank


def chosen(**values):
    return {"model_params": [{"id": id, "value": value} for id, value in values.items()]}


@pytest.mark.parametrize("spooled", [False, True])
def test_each_of_cursors_turns_has_its_own_model_and_terms(simulation, spooled):
    composer = {"model": "composer-2.5", "model_id": "composer-2.5"}
    turns = [
        (composer | chosen(effort="high", fast="true"), ("composer-2.5", "fast", False)),
        ({"model": "default"}, ("", "", True)),
        (composer | {"model": "composer-2.5-fast"}, ("composer-2.5", "fast", False)),
        ({"model": "Auto", "model_id": "default"}, ("", "", True)),
        (composer | chosen(fast="false"), ("composer-2.5", "", False)),
        ({"model": "grok-code-fast-1", "model_id": "grok-code-fast-1"}, ("grok-code-fast-1", "", False)),
        ({"model": "claude-4.5-sonnet-thinking"} | chosen(max_mode="true"), ("claude-4.5-sonnet-thinking", "", True)),
    ]
    for number, (fields, _) in enumerate(turns):
        agent, payload = cursor("stop", turn=f"g-{number}", status="completed", **tokens(), **fields)
        simulation.send(agent, blank(json.dumps(payload).encode())[0] if spooled else payload)
    assert [(each.model, each.tier, each.partial) for each in bought(simulation)] == [each for _, each in turns]
    assert {each.provider for each in bought(simulation)} == {"cursor"}


def test_a_cursor_turn_keeps_the_model_that_either_of_its_events_names(simulation):
    simulation.send(*cursor("afterAgentResponse", model="gpt-5.5", **tokens()))
    simulation.send(*cursor("stop", model="default", status="completed", **tokens()))
    assert bought(simulation) == [Bought("gpt-5.5", 10, 10, provider="cursor")]


def updates(id):
    return AGENTS["grok"].folder() / "sessions" / "C%3A%5Ccode%5Cshop" / id / "updates.jsonl"


def grok_turn(id, at_us, **usage):
    update = {
        "sessionUpdate": "turn_completed",
        "prompt_id": id,
        "usage": {"inputTokens": 9, "outputTokens": 2} | usage,
    }
    return {"params": {"update": update, "_meta": {"agentTimestampMs": at_us // 1000}}}


def test_a_grok_turn_that_names_no_model_has_its_sessions(files):
    simulation = files.simulation
    simulation.write(updates("k-1").with_name("summary.json"), {"current_model_id": "grok-4"})
    prompt = {"sessionUpdate": "user_message_chunk", "content": {"text": "Hi"}, "_meta": {"modelId": "grok-4.5"}}
    later = grok_turn("p2", simulation.now_us + 1000, usageIsIncomplete=True)
    rows = [grok_turn("p1", simulation.now_us), {"params": {"update": prompt}}, later]
    files.write(updates("k-1"), rows, grok("user_prompt_submit"))
    assert files.bought() == [Bought("grok-4", 9, 2), Bought("grok-4.5", 9, 2, partial=True)]


def test_groks_forks_and_subagents_add_only_what_is_their_own(files):
    simulation, first = files.simulation, grok_turn("p1", files.simulation.now_us)
    simulation.sleep(1)
    summary = {"parent_session_id": "k-1", "created_at": iso(simulation.now_us)}
    simulation.write(updates("k-2").with_name("summary.json"), summary)
    simulation.write(updates("k-3").with_name("summary.json"), summary | {"session_kind": "subagent"})
    files.write(updates("k-3"), [grok_turn("p3", simulation.now_us)])
    files.write(updates("k-2"), [first, grok_turn("p2", simulation.now_us)], grok("user_prompt_submit", "k-2"))
    files.bought()
    files.write(updates("k-1"), [first], grok("user_prompt_submit"))
    assert (len(files.bought()), outputs(simulation)) == (2, {"k-1": 2, "k-2": 2})
