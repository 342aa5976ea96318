"""Events that the hook can keep nowhere leave a state that is unknown, and never one that is false."""

import json
import os
import sys
import time
from datetime import datetime

import pytest

from tests.faults.limits import NO_ROOM, WITHOUT_PRIVILEGES
from tests.support.app import run_hook
from tests.support.payloads import BASH, claude, codex, grok
from tests.support.simulation import envelope
from tray_monitor.hook.spool import MAX_BLOCKS
from tray_monitor.system.clock import steady_clock
from tray_monitor.text import say

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit and capabilities")


@pytest.fixture(params=["full", "read-only", "no room on the disk"])
def lose(request, home):
    """Runs the real hook while it cannot spool."""

    def run(*event):
        used = home.root / "spool.used"
        used.touch()
        blocks = used.stat().st_size
        os.truncate(used, MAX_BLOCKS if request.param == "full" else blocks)
        home.spool.chmod(0o500 if request.param == "read-only" else 0o700)
        run_hook(*event, prefix=NO_ROOM if request.param == "no room on the disk" else WITHOUT_PRIVILEGES)
        home.spool.chmod(0o700)
        os.truncate(used, blocks)

    return run


def start_later(simulation, seconds):
    simulation.now_us = time.time_ns() // 1000 + seconds * 1_000_000
    started_us = time.time_ns() // 1000 - steady_clock()
    simulation.steady_us = lambda: simulation.now_us - started_us  # As the real hook has it.
    simulation.start()


def states(simulation):
    return {each["id"]: each["state"] for each in simulation.conversations()}


def waiting_s(simulation):
    """Over all conversations, with a wait that is still open counted until now."""
    total_s, since_s = 0, {}
    for change in simulation.history()["changes"]:
        at_s = datetime.fromisoformat(change["at"]).timestamp()
        total_s += at_s - since_s.pop(change["id"], at_s)
        if change["state"] == "needs_you":
            since_s[change["id"]] = at_s
    return total_s + sum(simulation.now_us / 1e6 - at_s for at_s in since_s.values())


def test_a_lost_answer_gives_no_alert_and_no_waiting_and_other_conversations_stay_true(simulation, home, lose):
    simulation.stop()
    for id in ("answered", "waiting"):
        run_hook(*claude("UserPromptSubmit", id, prompt="Go"))
        run_hook(*claude("PermissionRequest", id, **BASH))
    run_hook(*grok("user_prompt_submit", "parent", prompt="Go"))
    run_hook(*grok("subagent_start", "parent", subagentId="child"))
    run_hook(*grok("notification", "child", subagentType="explore", notificationType="permission_prompt"))
    lose(*claude("PostToolUse", "answered", **BASH, tool_use_id="u-1"))
    lose(*grok("post_tool_use", "child", subagentType="explore", toolUseId="u-1"))
    start_later(simulation, 3600)
    assert states(simulation) == {"answered": "unknown", "waiting": "needs_you", "parent": "unknown"}
    assert [(alert["id"], alert["kind"]) for alert in simulation.history()["alerts"]] == [("waiting", "needs_you")]
    assert waiting_s(simulation) == pytest.approx(3600, abs=60)
    assert "were lost" in say(simulation.parts.status().problems[0])
    assert not list(home.root.glob("spool.*-*"))


def test_the_next_events_that_are_kept_make_the_state_known_again(simulation, lose):
    simulation.stop()
    run_hook(*codex("UserPromptSubmit", prompt="Go"))
    run_hook(*codex("PermissionRequest", **BASH))
    lose(*codex("PostToolUse", **BASH, tool_use_id="u-1"))
    run_hook(*codex("Stop"))
    lose(*codex("UserPromptSubmit", turn="t-2", prompt="Again"))
    start_later(simulation, 3600)
    assert simulation.states() == ["working", "needs_you", "unknown", "done", "unknown"]
    simulation.send(*codex("PermissionRequest", turn="t-2", **BASH))
    assert (simulation.state(), simulation.alerts()) == ("needs_you", ["needs_you"])


def test_a_spool_that_0_1_0_filled_gives_no_alert_and_no_waiting_for_the_answers_that_it_dropped(simulation, home):
    def spool(agent, payload, after_s):
        simulation.sleep(after_s)
        simulation.spool(envelope(agent, json.dumps(payload).encode(), simulation.now_us))

    simulation.stop()
    for number, is_answer_kept in enumerate([True, False, False]):
        turn = f"p-{number}"
        spool(*claude("UserPromptSubmit", turn=turn, prompt="Go"), 3600)
        spool(*claude("PermissionRequest", turn=turn, **BASH), 5)
        spool(*claude("Notification", turn=turn, notification_type="permission_prompt"), 6)
        if is_answer_kept:
            spool(*claude("PostToolUse", turn=turn, **BASH, tool_use_id="u-1"), 4)
        if number < 2:
            spool(*claude("Stop", turn=turn), 1000)
    (home.root / "spool.used").write_bytes(bytes(12_288 + 8))
    simulation.write(home.root / "spool.lost", bytes(2))
    simulation.sleep(3600)
    simulation.start()
    assert (simulation.state(), simulation.alerts()) == ("unknown", [])
    assert (simulation.states().count("done"), waiting_s(simulation)) == (2, pytest.approx(10, abs=0.1))


def test_a_loss_that_was_only_counted_ends_a_wait_that_it_may_have_answered(simulation, home):
    simulation.send(*claude("UserPromptSubmit", prompt="Go"))
    simulation.send(*claude("PermissionRequest", **BASH))
    simulation.stop()
    simulation.sleep(600)
    simulation.write(home.root / "spool.lost", bytes(1))
    simulation.sleep(600)
    simulation.start()
    assert (simulation.state(), waiting_s(simulation)) == ("unknown", pytest.approx(0, abs=0.1))


def test_after_a_heavy_week_the_spool_still_takes_a_whole_turn(simulation, home):
    simulation.stop()
    (home.root / "spool.used").write_bytes(bytes(51_000))  # As the benchmark `week` leaves it.
    run_hook(*codex("UserPromptSubmit", prompt="Go"))
    run_hook(*codex("PermissionRequest", **BASH))
    run_hook(*codex("PostToolUse", **BASH, tool_use_id="u-1"))
    run_hook(*codex("Stop"))
    start_later(simulation, 3600)
    assert simulation.states() == ["working", "needs_you", "working", "done"]
    assert (simulation.parts.status().problems, (home.root / "spool.used").stat().st_size) == ((), 0)
