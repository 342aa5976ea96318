"""The work for one event does not grow with what came before. It is counted here; tests/benchmarks times it."""

import random
import sys

import pytest

from tests.support.payloads import BASH, claude, cursor
from tests.support.simulation import envelope

SCRIPTED = {"CLAUDE_CODE_SESSION_ATTENDED": "0"}


def python_calls(action):
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += event == "call"

    sys.setprofile(note)
    try:
        action()
    finally:
        sys.setprofile(None)
    return count


def long_conversation(id, turns, start_us, step_us=1000):
    events = ("UserPromptSubmit", "PostToolUse", "PermissionRequest", "PostToolUse", "PostToolUse", "Stop")
    steps = [(event, f"p-{turn}") for turn in range(turns) for event in events]
    return [
        envelope(*claude(event, id, turn, prompt=turn, tool_use_id=f"u-{number}", **BASH), start_us + number * step_us)
        for number, (event, turn) in enumerate(steps)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("late_by", ["a few turns", "all of it"])
def test_a_late_event_costs_the_same_in_a_conversation_ten_times_as_long(simulation, late_by):
    def cost(id, turns):
        start_us = simulation.now_us - 10_000_000
        for data in long_conversation(id, turns, start_us):
            simulation.deliver(data)
        step = 1 if late_by == "all of it" else (turns - 10) * 6 + 1
        late = envelope(*claude("PostToolUse", id, f"p-{step // 6}", tool_use_id="late"), start_us + step * 1000 + 1)
        return python_calls(lambda: simulation.deliver(late))

    assert cost("long", 300) < 2 * cost("short", 30)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_very_late_events_and_restarts_give_the_history_of_a_clean_run(simulation, seed):
    def outcome(id):
        [found] = (each for each in simulation.conversations() if each["id"] == id)
        changes = [(each["state"], each["at"]) for each in simulation.history()["changes"] if each["id"] == id]
        return changes, [found[name] for name in ("state", "title", "state_since", "turn_started_at")]

    chance, start_us = random.Random(seed), simulation.now_us - 10_000_000
    for data in long_conversation("clean", 50, start_us):
        simulation.deliver(data)
    delayed = [
        (number + chance.choice([0] * 6 + [3, 40, 150, 400]), data)
        for number, data in enumerate(long_conversation("late", 50, start_us))
    ]
    for _, data in sorted(delayed):
        simulation.deliver(data)
        if chance.random() < 0.01:
            simulation.restart()
    assert outcome("late") == outcome("clean")


def run_scripts(simulation, numbers, last="Stop"):
    for number in numbers:
        for event in ("UserPromptSubmit", last, "SessionEnd"):
            simulation.send(*claude(event, f"run-{number}"), env=SCRIPTED)
    simulation.wait(20)


@pytest.mark.slow
def test_finished_scripted_runs_add_nothing_to_the_work_for_an_event(simulation):
    def one_event():
        simulation.send(*cursor("postToolUse"))
        simulation.wait(0.25)
        simulation.overview()

    costs = []
    for numbers in (range(20), range(20, 200)):
        run_scripts(simulation, numbers)
        one_event()
        costs.append(python_calls(one_event))
    assert costs[1] < 1.2 * costs[0]


def test_finished_runs_stay_one_row_until_they_are_old_or_dismissed(simulation):
    def rows():
        return [(row.conversation.state, row.runs, len(set(row.keys))) for row in simulation.overview().rows]

    run_scripts(simulation, range(3))
    simulation.wait(1000)
    run_scripts(simulation, [3], last="StopFailure")
    run_scripts(simulation, [4])
    assert rows() == [("failed", 5, 5)]
    simulation.restart()
    assert rows() == [("failed", 5, 5)]
    simulation.sleep(800)
    assert rows() == [("failed", 2, 2)]
    simulation.wait(1)
    simulation.dismiss(simulation.overview().rows[0].keys)
    assert rows() == []
