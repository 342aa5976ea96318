"""Turns that no user's prompt started. Composed; the `cron`, `wakeup` and `compact-*` recordings show the real ones."""

import pytest

from tests.support.claude_client import Client
from tests.support.payloads import BASH, claude_says, claude_transcript, codex, codex_event, codex_rollout, grok
from tests.support.turns import turns

TICK = "Check the deploy"
CRONS = {"session_crons": [{"id": "c1", "recurring": True, "prompt": TICK}]}
RUNNING = {"background_tasks": [{"id": "a1", "type": "subagent", "status": "running"}]}


@pytest.fixture
def client(simulation):
    return Client(simulation)


@pytest.fixture
def looping(client, simulation):
    client.hook("UserPromptSubmit", prompt="/loop 1m Check the deploy")
    client.hook("Stop", **CRONS)
    simulation.wait(60)
    assert simulation.alerts() == ["done"]
    return client


@pytest.mark.parametrize("sign", ["scheduled prompt", "source", "row", "row that was not read yet"])
def test_any_one_sign_of_a_timer_stops_the_done_alert(looping, simulation, sign):
    fields = {"scheduled prompt": {"prompt": TICK}, "source": {"source": "loop_wakeup"}}.get(sign, {})
    looping.hook("UserPromptSubmit", turn="p-2", **{"prompt": "Another text"} | fields)
    if sign.startswith("row"):
        simulation.append(claude_transcript(), claude_says("Another text", "p-2") | {"scheduledTaskId": "c1"})
    if sign == "row":
        simulation.wait(1)
        simulation.restart()
    looping.hook("Stop", turn="p-2", **({} if sign == "row" else CRONS))
    simulation.wait(1)
    assert (simulation.states(), simulation.alerts()) == (["working", "done"] * 2, ["done"])
    looping.hook("UserPromptSubmit", turn="p-3", prompt="Thanks")
    looping.hook("Stop", turn="p-3", **CRONS)
    assert simulation.alerts() == ["done"] * 2


def test_a_ticks_request_and_failure_alert(looping, simulation):
    for event in ("UserPromptSubmit", "PermissionRequest", "PostToolUse", "StopFailure"):
        looping.hook(event, turn="p-2", prompt=TICK, **BASH)
    assert simulation.alerts() == ["done", "needs_you", "failed"]


def test_the_user_may_type_the_scheduled_prompt(looping, simulation):
    simulation.append(claude_transcript(), claude_says(TICK, "p-2") | {"origin": {"kind": "human"}})
    looping.hook("UserPromptSubmit", turn="p-2", prompt=TICK)
    looping.hook("Stop", turn="p-2", **CRONS)
    assert simulation.alerts() == ["done"] * 2


def test_a_prompt_typed_during_a_tick_gets_its_alert(looping, simulation):
    looping.hook("UserPromptSubmit", turn="p-2", prompt=TICK)
    simulation.wait(3)
    looping.hook("UserPromptSubmit", turn="p-2", prompt="And the logs")
    looping.hook("PostToolUse", turn="p-2", **BASH)
    looping.hook("Stop", turn="p-2", **CRONS)
    assert simulation.alerts() == ["done"] * 2


@pytest.mark.parametrize(("prompt", "alerts"), [(TICK, 1), ("Review it", 2)])
def test_a_subagent_that_outlasts_a_tick_alerts_only_if_the_user_started_it(looping, simulation, prompt, alerts):
    for turn, text in (("p-2", prompt), ("p-3", TICK)):
        looping.hook("UserPromptSubmit", turn=turn, prompt=text)
        looping.hook("Stop", turn=turn, **CRONS, **RUNNING)
        simulation.wait(5)
    looping.hook("SubagentStop", agent_id="a1")
    looping.hook("UserPromptSubmit", turn="p-4", prompt="<task-notification>")
    looping.hook("Stop", turn="p-4", background_tasks=[], **CRONS)
    assert (simulation.state(), simulation.alerts()) == ("done", ["done"] * alerts)


def run_turn(client, simulation, turn, prompt, *running, end="Stop"):
    """Returns the alerts that the turn raised."""
    before = len(simulation.alerts())
    client.hook("UserPromptSubmit", turn=turn, prompt=prompt)
    tasks = [{"id": id, "type": "shell", "status": "running"} for id in running]
    client.hook(end, turn=turn, background_tasks=tasks, **CRONS)
    simulation.wait(5)
    return simulation.alerts()[before:]


def report(task):
    return f"<task-notification>\n<task-id>{task}</task-id>" if task else "<task-notification>"


@pytest.mark.slow
@pytest.mark.parametrize(("listed", "named"), [(["b1"], "b1"), (["b1"], None), ([], "b1")])
@pytest.mark.parametrize(("prompt", "alerts"), [(TICK, []), ("Build it", ["done"])])
@pytest.mark.parametrize("seen_busy", [False, True])
def test_a_background_commands_report_alerts_only_if_the_user_started_it(
    looping, simulation, prompt, alerts, listed, named, seen_busy
):
    assert run_turn(looping, simulation, "p-2", prompt, *listed) == alerts
    if seen_busy:
        looping.status("busy")
        simulation.wait(2)
    assert run_turn(looping, simulation, "p-3", report(named)) == alerts


def test_each_background_command_keeps_its_owner_across_other_turns(looping, simulation):
    run_turn(looping, simulation, "p-2", "Start the server", "server")
    assert run_turn(looping, simulation, "p-3", TICK, "server", "b1") == []
    assert run_turn(looping, simulation, "p-4", "Any news?", "server", "b1") == ["done"]
    simulation.restart()
    assert run_turn(looping, simulation, "p-5", report("b1"), "server", "b2") == []
    assert run_turn(looping, simulation, "p-6", report("b2")) == []
    assert run_turn(looping, simulation, "p-7", report("server")) == ["done"]


def test_a_command_of_the_users_interrupted_turn_is_not_taken_for_a_ticks(looping, simulation):
    run_turn(looping, simulation, "p-2", "Build it", end="Interrupt")
    assert run_turn(looping, simulation, "p-3", TICK, "b1") == []
    assert run_turn(looping, simulation, "p-4", report("b1")) == ["done"]


def test_a_tick_that_is_known_only_from_the_transcript_owns_its_command(looping, simulation):
    looping.hook("UserPromptSubmit", turn="p-2", prompt="Another text")
    simulation.wait(1)
    simulation.append(claude_transcript(), claude_says("Another text", "p-2") | {"scheduledTaskId": "c1"})
    looping.hook("Stop", turn="p-2", background_tasks=[{"id": "b1"}], **CRONS)
    run_turn(looping, simulation, "p-3", report("b1"))
    assert simulation.alerts() == ["done"]


def test_a_tick_that_takes_up_the_users_command_alerts(looping, simulation):
    run_turn(looping, simulation, "p-2", "Build it", "b1")
    looping.hook("UserPromptSubmit", turn="p-3", prompt=TICK)
    simulation.wait(3)
    assert run_turn(looping, simulation, "p-3", report("b1")) == ["done"]


def test_a_grok_ticks_background_command_raises_no_done(simulation):
    for id, running in (("p1", "a"), ("scheduler-fired-1", "ab"), ("task-completed-b", "a"), ("task-completed-a", "")):
        simulation.send(*grok("user_prompt_submit", promptId=id))
        simulation.send(*grok("stop", promptId=id, backgroundTasks=[{"id": each} for each in running]))
        assert simulation.alerts() == ["done"] * (1 if running else 2)


@pytest.mark.parametrize(
    ("trigger", "prompt", "alerts"),
    [("automation_cron_scheduled", "Check", []), (None, "<heartbeat>\n", []), ("user", "Check", ["done"])],
)
def test_a_codex_automation_raises_no_done(simulation, trigger, prompt, alerts):
    started = codex_event("task_started", turn_id="t-1", turn_attribution={"turn_trigger": trigger})
    simulation.append(codex_rollout(), started)
    simulation.send(*codex("UserPromptSubmit", prompt=prompt))
    simulation.wait(1)
    simulation.send(*codex("Stop"))
    assert (simulation.states(), simulation.alerts()) == (["working", "done"], alerts)


def test_a_grok_loop_raises_no_done(simulation):
    for id in ("p1", "scheduler-fired-1", "scheduler-fired-2"):
        simulation.send(*grok("user_prompt_submit", promptId=id))
        simulation.send(*grok("stop", promptId=id))
    assert (simulation.states(), simulation.alerts()) == (["working", "done"] * 3, ["done"])


def boundary(trigger, seconds):
    facts = {"trigger": trigger, "durationMs": seconds * 1000}
    return {"type": "system", "subtype": "compact_boundary", "compactMetadata": facts}


@pytest.mark.parametrize("files", ["session", "transcript", "session and transcript"])
@pytest.mark.parametrize(("seconds", "alerts"), [(3, 1), (90, 2)])
def test_only_a_long_compaction_ends_with_an_alert(client, simulation, files, seconds, alerts):
    client.hook("UserPromptSubmit")
    client.hook("Stop")
    simulation.wait(1)
    if "session" in files:
        client.status("busy")
    simulation.wait(seconds)
    assert simulation.state() == ("working" if "session" in files else "done")
    if "transcript" in files:
        simulation.append(claude_transcript(), boundary("manual", seconds))
    client.hook("SessionStart", source="compact")
    client.status("idle")
    simulation.wait(2)
    assert (simulation.state(), simulation.alerts()) == ("done", ["done"] * alerts)
    if alerts == 2:
        assert turns(simulation)[1][1]["working"] == pytest.approx(seconds, abs=1)


@pytest.mark.parametrize("announced", [True, False])
def test_an_automatic_compaction_in_mid_turn_adds_no_alert(client, simulation, announced):
    client.hook("UserPromptSubmit" if announced else "SessionStart")
    client.status("busy")
    simulation.wait(90)
    simulation.append(claude_transcript(), boundary("auto", 80))
    client.hook("SessionStart", source="compact")
    simulation.wait(10)
    assert (simulation.state(), simulation.alerts()) == ("working", [])
    client.hook("Stop")
    client.status("idle")
    simulation.wait(2)
    assert (len(turns(simulation)), simulation.alerts()) == (1, ["done"])
