"""Each turn has the prompt that began it."""

import random

import pytest

from tests.support.claude_client import Client
from tests.support.payloads import BASH, claude, claude_says, claude_transcript, cursor
from tests.support.recordings import Recording
from tests.support.simulation import envelope
from tray_monitor.web import documents

TICK = "Check the deploy"
CRONS = {"session_crons": [{"id": "c1", "recurring": True, "prompt": TICK}]}


def prompts(simulation):
    turns = documents.detail_document(simulation.parts.database, simulation.only()["key"])["turns"]
    return [turn["prompt"] for turn in turns]


@pytest.fixture
def client(simulation):
    return Client(simulation)


@pytest.mark.parametrize(
    ("name", "first_words"),
    [
        ("claude/queued-prompt", ["One", "Two", "Three", "Four"]),
        pytest.param("claude/cron", ["Watch", None, "Thanks"], marks=pytest.mark.slow),
        pytest.param("claude/compact-long", ["One", "Two", None, "Three", None], marks=pytest.mark.slow),
        ("codex/interrupt", ["Explain", "Run", "Carry"]),
    ],
)
def test_the_real_agents_turns_have_their_prompts(simulation, name, first_words):
    list(Recording(name).play(simulation))
    assert [each and each.split()[0] for each in prompts(simulation)] == first_words


def test_a_prompt_is_a_masked_excerpt(client, simulation):
    client.hook("UserPromptSubmit", prompt="Log in with\nDB_PASS=hunter2-fake " + "and so on " * 50)
    [prompt] = prompts(simulation)
    assert (prompt[:27], len(prompt)) == ("Log in with DB_PASS=••• and", 200)


@pytest.mark.parametrize(("is_taken_in", "expected"), [(False, "Queued"), (True, None)])
def test_a_queued_prompt_begins_the_next_turn_unless_the_running_one_took_it_in(
    client, simulation, is_taken_in, expected
):
    client.hook("UserPromptSubmit", prompt="First")
    simulation.wait(1)
    client.hook("UserPromptSubmit", prompt="Queued")
    if is_taken_in:
        client.hook("PostToolUse", **BASH)
    simulation.restart()
    client.hook("Stop")
    client.hook("PostToolUse", turn="p-2", **BASH)
    assert prompts(simulation) == ["First", expected]


def test_several_queued_prompts_begin_their_turns_in_order(client, simulation):
    for prompt in ("First", "Second", "Third"):
        client.hook("UserPromptSubmit", prompt=prompt)
        simulation.wait(1)
    client.hook("Stop")
    for turn in ("p-2", "p-3", "p-4"):
        client.hook("PostToolUse", turn=turn, **BASH)
        client.hook("Stop", turn=turn)
    assert prompts(simulation) == ["First", "Second", "Third", None]


def test_a_queued_prompt_that_was_taken_back_begins_nothing(client, simulation):
    client.hook("UserPromptSubmit", prompt="First")
    simulation.wait(1)
    client.hook("UserPromptSubmit", prompt="Taken back")
    client.hook("Stop")
    client.hook("UserPromptSubmit", turn="p-2", prompt="Instead")
    assert prompts(simulation) == ["First", "Instead"]


@pytest.mark.parametrize(
    ("prompt", "row", "expected"),
    [
        (TICK, None, None),
        ("Another text", {"scheduledTaskId": "c1"}, None),
        (TICK, {"origin": {"kind": "human"}}, TICK),
    ],
)
def test_a_timers_turn_has_none_but_the_user_may_type_the_same(client, simulation, prompt, row, expected):
    client.hook("UserPromptSubmit", prompt="Watch it")
    client.hook("Stop", **CRONS)
    client.hook("UserPromptSubmit", turn="p-2", prompt=prompt)
    if row:
        simulation.append(claude_transcript(), claude_says(prompt, "p-2") | row)
    simulation.wait(1)
    assert prompts(simulation) == ["Watch it", expected]


def test_a_doubled_hook_gives_one_prompt_and_a_repeated_prompt_two(client, simulation):
    for turn in ("p-1", "p-2"):
        for event in ("UserPromptSubmit", "UserPromptSubmit", "Stop", "Stop"):
            client.hook(event, turn=turn, prompt="Go on")
    client.hook("PostToolUse", turn="p-3", **BASH)
    assert prompts(simulation) == ["Go on", "Go on", None]
    assert simulation.parts.database.execute("SELECT count(*) FROM prompts").fetchone() == (2,)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_late_events_and_restarts_give_the_same_prompts(simulation, seed):
    chance, steps = random.Random(seed), []
    for number in range(12):
        own, queued = f"p-{number}", f"q-{number}"
        steps.append(claude("UserPromptSubmit", turn=own, prompt=own))
        steps += [claude("PostToolUse", turn=own, **BASH)] * chance.randrange(1, 20)
        steps.append(claude("UserPromptSubmit", turn=own, prompt=queued))
        steps += [claude("Stop", turn=own), claude("PostToolUse", turn=queued, **BASH), claude("Stop", turn=queued)]
    start_us = simulation.now_us - 600_000_000
    delayed = [
        (number + chance.choice([0] * 6 + [3, 40, 150]), envelope(*step, start_us + number * 1_000_000))
        for number, step in enumerate(steps)
    ]
    for _, data in sorted(delayed):
        simulation.deliver(data)
        if chance.random() < 0.02:
            simulation.restart()
    assert prompts(simulation) == [f"{kind}-{number}" for number in range(12) for kind in "pq"]


@pytest.mark.slow
def test_the_first_real_prompt_that_is_left_replaces_an_expired_title(simulation):
    for text, days in (("Old task", 62), ("hi", 1), ("New task", 30)):
        simulation.send(*cursor("beforeSubmitPrompt", turn=text, prompt=text))
        simulation.send(*cursor("stop", turn=text, status="completed"))
        simulation.sleep(days * 86_400)
        simulation.poll()
    simulation.tidy()
    assert (simulation.only()["title"], prompts(simulation)) == ("New task", ["hi", "New task"])


@pytest.mark.parametrize("app_runs", [True, False])
def test_a_clock_that_is_set_back_keeps_each_prompt_with_its_turn(simulation, app_runs):
    for text in ("One", "Two", "Three"):
        simulation.send(*cursor("beforeSubmitPrompt", turn=text, prompt=text))
        simulation.sleep(60)
        simulation.send(*cursor("stop", turn=text, status="completed"))
        if not app_runs:
            simulation.stop()
        simulation.set_clock(-3600)
        if not app_runs:
            simulation.start()
    assert prompts(simulation) == ["One", "Two", "Three"]
