"""However events travel, the result is the same."""

import asyncio
import random

import pytest

from tests.agents.test_recordings import totals, true_totals
from tests.support.payloads import BASH, claude, cursor, tokens
from tests.support.recordings import NAMES, Recording
from tests.support.simulation import Simulation, envelope
from tray_monitor.system.home import Home

COMPARED = ("id", "state", "ended", "title", "project", "usage", "background", "subagents")
COMPARED += ("prompt", "activity", "tasks", "context", "request_kind")
# Those with long waits take longest, and add nothing here.
SHORT = [name for name in NAMES if Recording(name).steps[-1][0] < 45_000]


def outcome(simulation):
    return [{name: each[name] for name in COMPARED} for each in simulation.conversations()]


@pytest.fixture
def clean_run(tmp_path, monkeypatch):
    def play(name):
        home = Home(tmp_path / "clean")
        home.create()
        with monkeypatch.context() as patch:
            for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
                patch.setenv(variable, str(tmp_path / "agent"))
            simulation = Simulation(home)
            for _ in Recording(name).play(simulation):
                pass
            result = outcome(simulation), simulation.alerts()
            simulation.close()
            return result

    return play


@pytest.mark.parametrize("name", [SHORT[0], *(pytest.param(name, marks=pytest.mark.slow) for name in SHORT[1:])])
@pytest.mark.parametrize("fault", ["repeat", "restart", "spool"])
def test_repeats_restarts_and_the_spool_change_nothing(name, fault, simulation, clean_run):
    chance, sent, held = random.Random(f"{name} {fault}"), [], []

    def deliver(data):
        if simulation.parts is None:
            simulation.spool(data)
        elif fault == "spool" and chance.random() < 0.5:
            held.append(data)
        else:
            simulation.deliver(data)
        if fault == "repeat":
            sent.append(data)
            simulation.spool(chance.choice(sent))  # A retry.
            simulation.deliver(data.replace(b"\nid ", b"\nid 2", 1))  # A second registration.

    for _ in Recording(name).play(simulation, deliver):
        if fault == "restart" and chance.random() < 0.08:
            simulation.stop() if simulation.parts else simulation.start()
        if held and chance.random() < 0.1:
            simulation.spool(held.pop(chance.randrange(len(held))))
    for data in held:
        simulation.spool(data)
    if simulation.parts is None:
        simulation.start()
    simulation.wait(3)
    expected, alerts = clean_run(name)
    assert outcome(simulation) == expected
    assert totals(simulation) == true_totals(name)
    if fault == "repeat":
        assert simulation.alerts() == alerts


@pytest.mark.parametrize("seed", range(10))
def test_any_order_of_arrival_gives_the_same_history(simulation, seed):
    steps = []
    for turn in map(str, range(6)):
        steps.append(cursor("beforeSubmitPrompt", turn=turn, prompt=f"Turn {turn}"))
        steps += [cursor("postToolUse", turn=turn)] * 4
        steps.append(cursor("stop", turn=turn, status="error" if turn == "5" else "completed", **tokens()))
    envelopes = [envelope(*step, simulation.now_us - 1_000_000 + number) for number, step in enumerate(steps)]
    random.Random(seed).shuffle(envelopes)
    for data in envelopes:
        simulation.deliver(data)
    assert simulation.states() == ["working", "done"] * 5 + ["working", "failed"]
    assert (simulation.only()["title"], simulation.only()["usage"]["output"]) == ("Turn 0", 60)
    assert simulation.alerts().count("failed") == 1


def test_a_prompt_that_comes_after_its_stop_changes_only_the_history(simulation):
    prompt = envelope(*claude("UserPromptSubmit", prompt="Late"), simulation.now_us)
    simulation.send(*claude("Stop"))
    simulation.spool(prompt)
    simulation.wait(1)
    assert (simulation.states(), simulation.alerts(), simulation.only()["title"]) == (
        ["working", "done"],
        ["done"],
        "Late",
    )


@pytest.mark.parametrize(
    ("events", "age_s", "alerts"),
    [
        (["Stop"], 30, ["done"]),
        (["Stop"], 90, []),
        (["PermissionRequest"], 900, ["needs_you"]),
        (["PermissionRequest", "PostToolUse"], 5, []),
    ],
)
def test_a_backlog_alerts_only_for_what_is_current_and_fresh_or_still_waiting(simulation, events, age_s, alerts):
    simulation.stop()
    for event in ("UserPromptSubmit", *events):
        simulation.send(*claude(event, **BASH))
    simulation.sleep(age_s)
    simulation.start()
    simulation.restart()
    assert simulation.alerts() == alerts


def test_an_event_that_was_acknowledged_survives_a_crash_before_it_was_applied(simulation):
    async def take_and_stop():
        data = envelope(*cursor("stop", status="completed", **tokens()), simulation.now_us)
        assert await simulation.parts.intake.receive(data, simulation.parts.follow_hooks)
        simulation.parts.intake.close()

    asyncio.run(take_and_stop())
    assert simulation.conversations() == []
    simulation.restart()
    assert (simulation.state(), simulation.only()["usage"]["output"], simulation.alerts()) == ("done", 10, ["done"])
