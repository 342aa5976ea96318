"""How the collector works through the spool."""

import io
import os
import threading

from tests.support.payloads import BASH, claude
from tray_monitor.hook.spool import spooled
from tray_monitor.tracking.conversations import Conversations


def spool_turn(simulation, id, tools):
    simulation.send(*claude("UserPromptSubmit", id, prompt="Go"))
    for number in range(tools):
        simulation.send(*claude("PostToolUse", id, **BASH, tool_use_id=f"u-{number}"))
    simulation.send(*claude("Stop", id))


def test_the_event_loop_touches_none_of_its_files_and_the_store_is_synced_before_one_is_deleted(
    simulation, home, monkeypatch
):
    calls = []

    def watch(module, name):
        def watched(target, *arguments, real=getattr(module, name), **options):  # noqa: B008
            if name == "fsync" or str(target).startswith(str(home.spool)):
                calls.append((name, threading.current_thread() is threading.main_thread()))
            return real(target, *arguments, **options)

        monkeypatch.setattr(module, name, watched)

    parts, simulation.parts = simulation.parts, None
    spool_turn(simulation, "s-1", 1)
    simulation.parts = parts
    for name in ("scandir", "stat", "fsync", "unlink", "truncate"):
        watch(os, name)
    watch(io, "open")
    simulation.poll()
    assert [name for name, on_the_loop in calls if on_the_loop] == []
    assert [name for name, _ in calls if name in ("fsync", "unlink")] == ["fsync", "unlink", "unlink", "unlink"]
    assert simulation.state() == "done"


def test_an_event_that_meets_a_fault_takes_none_of_its_neighbours_with_it(simulation, home, monkeypatch):
    def apply(self, agent, report, real=Conversations.apply):
        if report.conversation == "faulty":
            raise ZeroDivisionError
        real(self, agent, report)

    monkeypatch.setattr(Conversations, "apply", apply)
    simulation.stop()
    spool_turn(simulation, "faulty", 30)
    spool_turn(simulation, "sound", 600)
    simulation.start()
    assert (simulation.states(), spooled(home)) == (["working", "done"], [])
    assert simulation.parts.interpreter.unusable == {"input_fault": 32}
