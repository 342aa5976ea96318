"""The clock is set forward and back."""

import random
import re

import pytest

from tests.support.payloads import claude, cursor, tokens
from tray_monitor.hook.spool import spooled

HOUR_S, DAY_S = 3600, 86_400


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("by_s", [-HOUR_S, 600])
def test_a_jump_in_mid_turn_loses_no_turn(simulation, restart, by_s):
    for turn in ("p-1", "p-2"):
        simulation.send(*claude("UserPromptSubmit", turn=turn))
        simulation.set_clock(by_s)
        if restart:
            simulation.restart()
        simulation.send(*claude("Stop", turn=turn))
    assert (simulation.states(), simulation.alerts()) == (["working", "done"] * 2, ["done"] * 2)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("direction", [-1, 1])
def test_jumps_while_the_app_is_up_or_down_keep_the_order(simulation, seed, direction):
    chance = random.Random(seed)
    for turn in range(12):
        for event in ("beforeSubmitPrompt", "stop"):
            if chance.random() < 0.3:
                simulation.stop() if simulation.parts else simulation.start()
            if chance.random() < 0.3:
                simulation.set_clock(direction * chance.choice([10, HOUR_S, 400 * DAY_S]))
            simulation.sleep(chance.choice([0, 1, 20]))
            simulation.send(*cursor(event, turn=f"g-{turn}", status="completed", **tokens(output=turn)))
            simulation.poll()
    if simulation.parts is None:
        simulation.start()
    # A leap forward in mid-turn looks like a long silence.
    states = [state for state in simulation.states() if state != "unknown" or direction < 0]
    assert (states, simulation.only()["usage"]["output"]) == (["working", "done"] * 12, sum(range(12)))


def test_a_set_back_is_noticed_even_after_the_clock_has_caught_up(simulation):
    simulation.send(*claude("UserPromptSubmit"))
    simulation.stop()
    simulation.set_clock(-HOUR_S)
    simulation.send(*claude("Stop"))
    simulation.sleep(2 * HOUR_S)
    simulation.start()
    assert simulation.states() == ["working", "done"]


@pytest.mark.slow
def test_the_real_hooks_steady_clock_is_the_apps(stopped, home, ledger):
    ledger.turn("c-1")
    for path in spooled(home):  # As if the clock had been an hour fast until now.
        fast = re.sub(rb"(?<=wall_us )\d+", lambda us: b"%d" % (int(us[0]) + HOUR_S * 10**6), path.read_bytes())
        path.unlink()
        path.with_name(f"f{path.name}").write_bytes(fast)
    ledger.turn("c-1")
    stopped.start()
    ledger.check(stopped)


@pytest.mark.parametrize("while_down", [False, True])
@pytest.mark.parametrize(("corrected", "kept"), [(True, 1), (False, 0)])
def test_a_leap_forward_deletes_nothing_until_it_has_stood_for_a_day(simulation, while_down, corrected, kept):
    for event in ("UserPromptSubmit", "Stop", "SessionEnd"):
        simulation.send(*claude(event))
    simulation.wait(HOUR_S)
    if while_down:
        simulation.stop()
    simulation.set_clock(3650 * DAY_S)
    if while_down:
        simulation.start()
    simulation.tidy()
    simulation.restart()
    simulation.wait(HOUR_S)
    simulation.tidy()
    assert simulation.states() == ["working", "done"]
    if corrected:
        simulation.set_clock(-3650 * DAY_S)
    simulation.wait(DAY_S)
    simulation.tidy()
    assert len(simulation.conversations()) == kept


def test_nor_does_a_restart_of_the_system_make_a_leap_stand(simulation):
    for event in ("UserPromptSubmit", "Stop", "SessionEnd"):
        simulation.send(*claude(event))
    simulation.wait(2 * DAY_S)
    simulation.set_clock(3650 * DAY_S)
    simulation.tidy()
    simulation.stop()
    simulation.sleep(-2 * DAY_S)  # With the next line: the steady clock begins again, and the other runs on.
    simulation.set_clock(2 * DAY_S + 60)
    simulation.start()
    simulation.tidy()
    assert len(simulation.conversations()) == 1
    simulation.wait(DAY_S)
    simulation.tidy()
    assert simulation.conversations() == []


def test_a_retry_counts_once_even_after_its_id_was_forgotten(simulation):
    sent = [simulation.send(*cursor(event, status="completed", **tokens())) for event in ("beforeSubmitPrompt", "stop")]
    simulation.wait(3 * DAY_S)
    simulation.tidy()
    for data in sent:
        simulation.spool(data)
    simulation.wait(1)
    assert (simulation.states(), simulation.alerts(), simulation.usage()["total"]["output"]) == (
        ["working", "done"],
        ["done"],
        10,
    )
