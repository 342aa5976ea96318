import pytest

from tests.support.payloads import BASH, codex, codex_rollout, grok
from tests.support.payloads import codex_event as event
from tray_monitor.agents import AGENTS


def test_codex_lives_as_long_as_its_daemon_not_the_terminal_that_started_it(simulation):
    daemon, first_client = simulation.process("codex"), simulation.process("codex")
    simulation.send(*codex("UserPromptSubmit"), ancestors=[daemon.ancestor, first_client.ancestor])
    first_client.kill()
    simulation.wait(15)
    assert simulation.state() == "working"


def test_codex_run_by_claude_code_is_not_tied_to_its_variables(simulation):
    claude = simulation.process("claude")
    env = {"CLAUDE_PID": claude.pid, "CLAUDE_CODE_SESSION_ATTENDED": 0}
    simulation.send(*codex("PermissionRequest", **BASH), env=env, ancestors=[claude.ancestor])
    claude.kill()
    simulation.wait(15)
    assert simulation.state() == "needs_you"


@pytest.mark.parametrize(("source", "alerts"), [("startup", []), ("resume", ["needs_you"])])
def test_codex_exec_never_needs_you_until_a_person_resumes_it(simulation, source, alerts):
    simulation.append(codex_rollout(), {"type": "session_meta", "payload": {"id": "x-1", "source": "exec"}})
    simulation.send(*codex("SessionStart", source=source))
    simulation.send(*codex("PermissionRequest", **BASH))
    assert simulation.alerts() == alerts


@pytest.mark.parametrize(("trigger", "alerts"), [("exec", []), ("user", ["needs_you"])])
def test_a_resumed_codex_needs_you_only_if_a_person_began_the_turn(simulation, trigger, alerts):
    turns = [event("task_started", turn_attribution={"turn_trigger": each}) for each in ("exec", trigger)]
    simulation.append(codex_rollout(), {"type": "session_meta", "payload": {"id": "x-1", "source": "exec"}}, turns[0])
    simulation.send(*codex("SessionStart", source="resume"))
    simulation.append(codex_rollout(), turns[1])
    simulation.send(*codex("PermissionRequest", **BASH))
    assert simulation.alerts() == alerts


def test_an_approved_command_that_goes_on_running_ends_the_wait_at_the_next_response(simulation):
    output, response = {"type": "response_item", "payload": {"type": "custom_tool_call_output"}}, "token_usage_record"
    simulation.append(codex_rollout(), output)
    simulation.send(*codex("PermissionRequest", **BASH))
    simulation.append(codex_rollout(), {"type": response})
    simulation.wait(5)
    simulation.append(codex_rollout(), output)
    simulation.wait(5)
    assert simulation.state() == "needs_you"
    simulation.append(codex_rollout(), {"type": response})
    simulation.wait(0.5)
    assert simulation.state() == "working"


def test_a_row_from_the_future_neither_freezes_the_plan_limit_nor_dates_the_usage(simulation):
    def limit(percent):
        return event("token_count", rate_limits={"primary": {"used_percent": percent, "window_minutes": 300}})

    usage = {"type": "token_usage_record", "payload": {"response_id": "r1", "usage": {"output_tokens": 5}}}
    simulation.send(*codex("UserPromptSubmit"))
    simulation.append(codex_rollout(), *({"timestamp": "9000-01-01T00:00:00Z"} | row for row in (limit(10), usage)))
    simulation.wait(1)
    simulation.append(codex_rollout(), limit(20))
    simulation.wait(1)
    assert [each["used_percent"] for each in simulation.usage()["limits"]] == [20]
    assert simulation.usage("day")["rows"][0]["day"] <= simulation.usage()["to"]


@pytest.mark.parametrize(("source", "state", "alerts"), [("exec", "done", ["done"]), ("cli", "interrupted", [])])
def test_an_exit_with_a_subagent_at_work_is_a_scripts_normal_end(simulation, source, state, alerts):
    simulation.append(codex_rollout(), {"type": "session_meta", "payload": {"id": "x-1", "source": source}})
    simulation.send(*codex("UserPromptSubmit"))
    simulation.send(*codex("SubagentStart", agent_id="child"))
    simulation.send(*codex("Stop"))
    simulation.send(*codex("SessionEnd"))
    simulation.wait(1)
    assert (simulation.states(), simulation.alerts()) == (["working", state], alerts)


def test_the_late_end_of_an_unknown_codex_subagent_starts_nothing(simulation):
    for name, fields in (("UserPromptSubmit", {}), ("Stop", {}), ("SubagentStop", {"agent_id": "child"})):
        simulation.send(*codex(name, **fields))
        simulation.wait(3)
    assert (simulation.states(), simulation.alerts()) == (["working", "done"], ["done"])


def test_a_codex_subagent_that_fails_without_a_hook_frees_its_parent(simulation):
    child = codex_rollout("child")
    simulation.send(*codex("UserPromptSubmit"))
    simulation.send(*codex("SubagentStart", agent_id="child", transcript_path=str(child)))
    simulation.append(child, {"type": "session_meta", "payload": {"id": "child", "parent_thread_id": "x-1"}})
    simulation.send(*codex("Stop"))
    simulation.wait(1)
    assert simulation.state() == "working"
    simulation.append(child, event("task_complete", error={"message": "Overloaded"}))
    simulation.wait(1)
    assert (simulation.state(), simulation.alerts()) == ("done", ["done"])


def test_codex_running_totals_give_the_plan_limits(simulation):
    window = {"used_percent": 81.0, "window_minutes": 300, "resets_at": simulation.now_us // 1_000_000 + 600}
    simulation.send(*codex("UserPromptSubmit"))
    simulation.append(codex_rollout(), *[event("token_count", info=None, rate_limits={"primary": window})] * 2)
    simulation.wait(1)
    assert (simulation.only()["usage"], simulation.alerts()) == (None, ["limit"])


def test_a_patch_that_awaits_approval_is_not_kept(simulation):
    patch = {"command": "*** Begin Patch\n*** Add File: .env\n+private"}
    simulation.send(*codex("PermissionRequest", tool_name="apply_patch", tool_input=patch))
    assert simulation.only()["request"] == "apply_patch: .env"


@pytest.mark.parametrize(
    ("ending", "state"),
    [
        (grok("stop_failure", error="rate_limit"), "failed"),
        (grok("stop_cancelled", reason="user_interrupt"), "interrupted"),
        (grok("stop_cancelled", reason="max_turns"), "failed"),
        (grok("stop", reason="channel_closed"), "working"),
        (grok("stop_cancelled", reason="user_interrupt", promptId="p0"), "working"),
        (grok("post_compact", source="auto"), "working"),
        (grok("notification", notificationType="idle_prompt"), "unknown"),
    ],
)
def test_how_a_grok_turn_ends(simulation, ending, state):
    simulation.send(*grok("user_prompt_submit", promptId="p0"))
    simulation.send(*grok("user_prompt_submit", promptId="p1"))
    simulation.send("claude", ending[1])
    assert (simulation.only()["agent"], simulation.state()) == ("grok", state)


def test_a_grok_subagent_belongs_to_its_parents_row(simulation):
    inside = {"id": "child", "subagentType": "explore"}
    simulation.send(*grok("user_prompt_submit"))
    simulation.send(*grok("subagent_start", subagentId="child", subagentType="explore"))
    simulation.send(*grok("notification", notificationType="permission_prompt", **inside))
    simulation.send(*grok("post_tool_use", **inside))
    simulation.send(*grok("stop", reason="end_turn", **inside))
    simulation.send(*grok("subagent_stop", subagentId="child", **inside))
    simulation.send(*grok("stop", reason="end_turn"))
    assert simulation.only()["id"] == "k-1"
    assert simulation.states() == ["working", "needs_you", "working", "done"]


def test_grok_usage_counts_each_turn_once_across_a_fork(simulation):
    def turn(id):
        usage = {"inputTokens": 1000, "cachedReadTokens": 400, "cacheCreationTokens": 20, "outputTokens": 80}
        update = {
            "sessionUpdate": "turn_completed",
            "prompt_id": id,
            "usage": usage | {"modelUsage": {"grok-4": usage}},
        }
        return {"params": {"update": update}}

    for id, rows in (("k-1", [turn("p1")]), ("k-2", [turn("p1"), turn("p2")])):
        simulation.send(*grok("user_prompt_submit", id))
        simulation.append(AGENTS["grok"].folder() / "sessions" / "C%3A%5Ccode" / id / "updates.jsonl", *rows)
        simulation.wait(2)
    each_turn = {"input": 580, "cache_write": 20, "cache_read": 400, "output": 80}
    assert [(each["model"], each["usage"]) for each in simulation.conversations()] == [("grok-4", each_turn)] * 2
