"""Saved progress is a cache: what cannot be read of it is folded again from the signals."""

import pytest

from tests.support.payloads import BASH, claude
from tests.support.simulation import envelope
from tray_monitor.store import outbox
from tray_monitor.store.damage import kept_aside

GARBLINGS = ["zeroblob(9)", "CAST(replace({0}, 'state', 'state\":\"dome\",\"was') AS BLOB)", "CAST(x'22ff22' AS BLOB)"]


def long_turn(simulation):
    """It has several snapshots, and waits for the user. Returns a time early in it."""
    simulation.send(*claude("UserPromptSubmit", prompt="Fix it"))
    early_us = simulation.now_us + 1
    for number in range(150):
        simulation.send(*claude("PostToolUse", tool_use_id=str(number), tool_name="Read"))
    simulation.send(*claude("PermissionRequest", **BASH))
    return early_us


def garble(simulation, garbling):
    for table, column in (("conversations", "tracking"), ("snapshots", "progress")):
        assert simulation.parts.database.execute(f"UPDATE {table} SET {column} = {garbling.format(column)}").rowcount


@pytest.mark.parametrize("garbling", GARBLINGS)
@pytest.mark.parametrize("is_rescued", [False, True])
def test_a_conversation_goes_on_whole_and_alerts_once(simulation, home, garbling, is_rescued):
    early_us = long_turn(simulation)
    before = simulation.only()
    garble(simulation, garbling)
    if is_rescued:  # For damage elsewhere in the file.
        home.damage_mark.touch()
    simulation.restart()
    simulation.deliver(envelope(*claude("PostToolUse", tool_use_id="late", tool_name="Read"), early_us))
    assert (simulation.only(), simulation.alerts()) == (before, ["needs_you"])
    simulation.send(*claude("PostToolUse", tool_use_id="asked", **BASH))
    simulation.send(*claude("Stop"))
    assert (simulation.states(), simulation.alerts()) == (
        ["working", "needs_you", "working", "done"],
        ["needs_you", "done"],
    )
    assert (len(kept_aside(home)), home.damage_mark.exists()) == (is_rescued, False)


def test_the_server_is_sent_the_same_records(simulation):
    long_turn(simulation)
    before = list(outbox.records_after(simulation.parts.database, 0, 100))
    garble(simulation, GARBLINGS[0])
    assert list(outbox.records_after(simulation.parts.database, 0, 100)) == before
