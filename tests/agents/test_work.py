"""What a row says of the work: the call that runs, the to-do list, the context, and what a request is for."""

import json

import pytest

from tests.support.payloads import (
    claude,
    claude_reply,
    claude_says,
    claude_transcript,
    codex,
    codex_event,
    codex_rollout,
    grok,
)
from tests.support.recordings import Recording
from tests.support.simulation import iso
from tests.tracking.test_disclosure import sent
from tray_monitor.agents import AGENTS

WINDOW = {"context_window": {"context_window_size": 200_000}}
PATCH = "*** Begin Patch\n*** Update File: src/vat.ts\n+CONTENT\n*** Add File: b.ts\n+CONTENT\n*** End Patch"


def call(id, tool, **given):
    row = claude_reply(f"m-{id}")
    row["message"]["content"] = [{"type": "tool_use", "id": id, "name": tool, "input": given}]
    return row


def result(id, **outcome):
    content = [{"tool_use_id": id, "type": "tool_result", "content": "Fine"}]
    return {"type": "user", "message": {"role": "user", "content": content}, "toolUseResult": outcome}


def item(type, id, **fields):
    return {"type": "response_item", "payload": {"type": type, "call_id": id, **fields}}


def after(simulation, *rows, path=None):
    simulation.append(path or claude_transcript(), *rows)
    simulation.wait(1.25)
    return simulation.only()


@pytest.fixture
def working(simulation):
    simulation.send(*claude("UserPromptSubmit", prompt="Go"))
    return simulation


@pytest.fixture
def in_codex(simulation):
    simulation.send(*codex("UserPromptSubmit", prompt="Go"))
    return lambda *rows: after(simulation, *rows, path=codex_rollout())


@pytest.mark.parametrize(
    ("tool", "given", "shown"),
    [
        ("Bash", {"command": "npm test", "description": "Test"}, "Bash: npm test"),
        ("Bash", {"command": "cat > a <<EOF\nCONTENT\nEOF"}, "Bash: cat > a <<EOF …"),
        ("Edit", {"file_path": "c:/code/shop/src/vat.ts", "new_string": "CONTENT"}, "Edit: src/vat.ts"),
        ("Write", {"file_path": "C:\\code\\shop-2\\a", "content": "CONTENT"}, "Write: C:\\code\\shop-2\\a"),
        ("Grep", {"pattern": "round", "path": "src"}, "Grep: round"),
        ("mcp__files__put", {"body": "CONTENT"}, "mcp__files__put"),
    ],
)
def test_a_call_shows_until_its_result_is_in(working, tool, given, shown):
    assert after(working, call("u-1", tool, **given))["activity"] == shown
    assert after(working, result("u-1"))["activity"] is None


def test_of_several_calls_the_oldest_shows_and_a_hook_ends_it_too(working):
    commands = [call(f"u-{number}", "Bash", command=f"step {number}") for number in (3, 1, 2)]
    assert after(working, *commands)["activity"] == "Bash: step 3"
    working.send(*claude("PostToolUse", tool_name="Bash", tool_use_id="u-3"))
    assert working.only()["activity"] == "Bash: step 1"
    working.restart()
    assert after(working, result("u-1"))["activity"] == "Bash: step 2"


def test_a_row_that_comes_after_its_hook_shows_nothing(working):
    working.send(*claude("PostToolUse", tool_name="Bash", tool_use_id="u-1"))
    assert after(working, call("u-1", "Bash", command="make"))["activity"] is None


def test_nothing_runs_during_a_request_nor_in_the_turn_after_an_interrupt(working):
    after(working, call("u-1", "Bash", command="make"))
    working.send(*claude("PermissionRequest", tool_name="Bash", tool_input={"command": "make"}))
    assert working.only()["activity"] is None
    assert after(working, claude_says("[Request interrupted by user for tool use]"))["state"] == "interrupted"
    working.send(*claude("UserPromptSubmit", turn="p-2", prompt="Again"))
    assert (working.state(), working.only()["activity"]) == ("working", None)


def test_a_subagent_gives_its_call_but_not_its_context(working):
    own = claude_transcript().with_suffix("") / "subagents" / "agent-a1.jsonl"
    working.send(*claude("SubagentStart", agent_id="a1", agent_type="Explore"))
    working.send(*claude("PostToolUse", **WINDOW))
    assert after(working, call("u-1", "Agent", description="Check orders"))["activity"] == "Agent: Check orders"
    row = after(working, call("u-2", "Bash", command="make"), claude_reply("m-9", input=90_000), path=own)
    assert (row["activity"], row["context"]["used"]) == ("Bash: make", 1110)
    working.send(*claude("SubagentStop", agent_id="a1"))
    assert working.only()["activity"] == "Agent: Check orders"


def test_a_call_is_no_sign_of_life(working):
    working.configure(unknown_after_s=60)
    after(working, claude_reply("m-0"))
    updated = working.only()["updated_at"]
    working.wait(50)
    assert after(working, call("u-1", "Bash", command="make"))["updated_at"] == updated
    working.wait(15)
    assert (working.state(), working.only()["activity"], working.alerts()) == ("unknown", None, [])


def test_a_call_is_masked_and_one_from_a_private_time_stays_on_the_pc(working):
    working.configure(status_only=True)
    shown = after(working, call("u-1", "Bash", command="deploy --password hunter2secret"))["activity"]
    working.configure(status_only=False)
    assert (shown.startswith("Bash: deploy"), "deploy" in sent(working)) == (True, False)
    assert b"hunter2" not in b"".join(each.read_bytes() for each in working.home.root.glob("monitor.db*"))


def test_claudes_tasks_are_counted_from_the_changes_that_succeeded(working):
    def update(id, task, status, success=True):
        rows = call(id, "TaskUpdate", taskId=task, status=status), result(id, success=success)
        return after(working, *rows)["tasks"]

    for task in "123":
        after(working, call(f"c-{task}", "TaskCreate", subject="A"), result(f"c-{task}", task={"id": task}))
    assert update("u-1", "1", "completed") == {"done": 1, "total": 3}
    assert update("u-2", "2", "completed", success=False) == {"done": 1, "total": 3}
    assert update("u-3", "2", "deleted") == {"done": 1, "total": 2}
    assert update("u-4", "3", "completed") == {"done": 2, "total": 2}
    rows = claude_says("Next", "p-2"), call("c-4", "TaskCreate", subject="B"), result("c-4", task={"id": "4"})
    assert after(working, *rows)["tasks"] == {"done": 0, "total": 1}


@pytest.mark.parametrize(("last", "next_turn"), [("completed", None), ("pending", {"done": 1, "total": 2})])
def test_only_an_unfinished_list_goes_on_into_the_next_turn(working, last, next_turn):
    after(working, call("u-1", "TodoWrite", todos=[{"status": "completed"}, {"status": last}]), result("u-1"))
    working.send(*claude("Stop"))
    assert working.only()["tasks"]["total"] == 2
    working.send(*claude("UserPromptSubmit", turn="p-2", prompt="Next"))
    assert working.only()["tasks"] == next_turn


def write_task(simulation, number, content):
    simulation.sleep(0.001)
    simulation.write(AGENTS["claude"].folder() / f"tasks/s-1/{number}.json", content)
    simulation.wait(1.25)
    return simulation.only()["tasks"]


def test_claudes_task_files_count_before_its_transcript(working):
    write_task(working, 1, {"status": "pending"})
    assert write_task(working, 2, {"status": "pending"}) == {"done": 0, "total": 2}
    assert write_task(working, 1, b"") == {"done": 0, "total": 2}
    assert write_task(working, 1, {"status": "completed"}) == {"done": 1, "total": 2}
    rows = call("c-2", "TaskCreate", subject="A"), result("c-2", task={"id": "2"})
    assert after(working, *rows)["tasks"] == {"done": 1, "total": 2}
    assert write_task(working, 2, {"status": "completed"}) == {"done": 2, "total": 2}
    working.send(*claude("Stop"))
    working.send(*claude("UserPromptSubmit", turn="p-2", prompt="Next"))
    working.restart()
    assert working.only()["tasks"] is None


def test_a_fork_has_none_of_its_originals_tasks(working):
    rows = call("c-1", "TaskCreate", subject="A"), result("c-1", task={"id": "1"})
    assert after(working, *(row | {"forkedFrom": {"messageUuid": "m"}} for row in rows))["tasks"] is None


def test_a_resumed_conversation_shows_neither_its_finished_list_nor_its_last_call(simulation):
    simulation.append(claude_transcript(), call("u-1", "TodoWrite", todos=[{"status": "completed"}]))
    simulation.sleep(60)
    simulation.send(*claude("UserPromptSubmit", prompt="Go on"))
    assert (after(simulation)["tasks"], simulation.only()["activity"]) == (None, None)


def test_a_call_shows_though_its_row_is_dated_just_before_the_prompt(working):
    row = call("u-1", "Bash", command="make") | {"timestamp": iso(working.now_us - 900_000)}
    assert after(working, row)["activity"] == "Bash: make"


@pytest.mark.parametrize(("compose", "tool", "field"), [(claude, "TodoWrite", "todos"), (codex, "update_plan", "plan")])
def test_a_list_is_counted_without_a_transcript(simulation, compose, tool, field):
    tasks = [{"status": "completed"}, {"status": "pending"}]
    simulation.send(*compose("UserPromptSubmit", prompt="Go"))
    simulation.send(*compose("PostToolUse", tool_name=tool, tool_input={field: tasks}))
    simulation.send(*compose("PostToolUse", tool_name=tool, tool_input={field: tasks[:1]}, agent_id="a1"))
    assert simulation.only()["tasks"] == {"done": 1, "total": 2}


def test_codexs_review_ends_though_it_has_no_stop(in_codex, simulation):
    assert in_codex(codex_event("task_started", turn_id="t-1", root_turn_id="t-0"))["state"] == "working"
    assert (in_codex(codex_event("task_complete", turn_id="t-0"))["state"], simulation.alerts()) == ("done", ["done"])


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ('{"type": "error", "error": {"message": "No such model."}}', "No such model."),
        ('unexpected status 400: {"detail": "No such model."}', "unexpected status 400: No such model."),
        ("Expected { here", "Expected { here"),
    ],
)
def test_codexs_failure_is_in_words(in_codex, message, shown):
    assert in_codex(codex_event("task_complete", turn_id="t-1", error={"message": message}))["error"] == shown


def test_a_failure_that_claude_has_no_code_for_is_in_the_services_words(working):
    working.send(*claude("StopFailure", error="unknown", last_assistant_message="API Error: 400 No such tool"))
    assert working.only()["error"] == "API Error: 400 No such tool"


def test_claudes_context_needs_both_figures_and_follows_a_compaction_and_a_change_of_model(working):
    assert after(working, claude_reply("m-1"))["context"] is None
    working.send(*claude("PostToolUse", model="claude-sonnet-4-5", **WINDOW))
    assert (working.only()["context"], working.only()["compacts_soon"]) == ({"used": 1110, "size": 200_000}, False)
    assert after(working, claude_reply("m-2", input=150_000))["compacts_soon"] is True
    row = after(working, {"type": "system", "compactMetadata": {"trigger": "auto", "postTokens": 3000}})
    assert (row["context"]["used"], row["compacts_soon"]) == (3000, False)
    changed = {"type": "user", "message": {"content": "<local-command-stdout>Set model to Opus</local-command-stdout>"}}
    assert after(working, changed)["context"] is None
    assert after(working, claude_reply("m-3", model="claude-opus-4-5"))["context"] is None
    working.send(*claude("Stop", model="claude-opus-4-5", context_window={"context_window_size": 1_000_000}))
    assert working.only()["context"] == {"used": 1110, "size": 1_000_000}


@pytest.mark.parametrize(("model", "marked"), [("claude-opus-5-6", [340, 900]), ("claude-opus-4-6[1m]", [900])])
def test_claudes_newer_models_compact_early_in_a_large_window(working, model, marked):
    working.send(*claude("PostToolUse", model=model, context_window={"context_window_size": 1_000_000}))
    rows = {k: claude_reply(f"m-{k}", model=model.partition("[")[0], input=k * 1000) for k in (300, 340, 500, 900)}
    assert [k for k, row in rows.items() if after(working, row)["compacts_soon"]] == marked


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"name": "exec_command", "arguments": json.dumps({"cmd": "npm test"})}, "Bash: npm test"),
        ({"name": "shell", "arguments": json.dumps({"command": ["bash", "-lc", "npm test"]})}, "Bash: npm test"),
        ({"name": "exec", "input": 'const r = await tools.exec_command({cmd: "echo \\"a\\""})'}, 'Bash: echo "a"'),
        ({"name": "apply_patch", "input": PATCH}, "apply_patch: src/vat.ts, b.ts"),
        ({"name": "exec", "input": f"await tools.apply_patch({json.dumps(PATCH)})"}, "apply_patch: src/vat.ts, b.ts"),
        ({"name": "exec", "input": "text('CONTENT')"}, "exec"),
    ],
)
def test_codexs_call_shows_until_its_output_is_in(in_codex, fields, shown):
    kind = "custom_tool_call" if "input" in fields else "function_call"
    assert in_codex(item(kind, "c-1", **fields))["activity"] == shown
    assert in_codex(item(f"{kind}_output", "c-1"))["activity"] is None


def test_codexs_plan_is_counted_unless_a_script_works_it_out(in_codex):
    def script(plan):
        return in_codex(item("custom_tool_call", "c-2", name="exec", input=f"tools.update_plan({{plan: {plan}}})"))

    plan = json.dumps({"plan": [{"status": "completed"}, {"status": "pending"}]})
    assert in_codex(item("function_call", "c-1", name="update_plan", arguments=plan))["tasks"] == {
        "done": 1,
        "total": 2,
    }
    assert script('[{step: "A", status: "completed"}]')["tasks"] == {"done": 1, "total": 1}
    assert script("steps.map(step => ({step, status: of(step)}))")["tasks"] is None


@pytest.mark.parametrize(("used", "soon"), [(200_000, False), (230_000, True)])
def test_codexs_context(in_codex, used, soon):
    info = {"last_token_usage": {"total_tokens": used}, "model_context_window": 258_400}
    row = in_codex(codex_event("token_count", info=info), codex_event("token_count", info=None))
    assert (row["context"], row["compacts_soon"]) == ({"used": used, "size": 258_400}, soon)


def test_groks_call_list_and_context(simulation):
    def update(kind, **fields):
        row = {"params": {"update": {"sessionUpdate": kind, **fields}}}
        return after(simulation, row, path=folder / "updates.jsonl")

    folder = AGENTS["grok"].folder() / "sessions/shop/k-1"
    simulation.send(*grok("user_prompt_submit", prompt="Go"))
    simulation.write(folder / "signals.json", {"contextTokensUsed": 160_000, "contextWindowTokens": 200_000})
    update("plan", entries=[{"status": "completed"}, {"status": "in_progress"}])
    row = update("tool_call", toolCallId="u-1", title="run_terminal_command", rawInput={"command": "make"})
    assert (row["activity"], row["tasks"]) == ("run_terminal_command: make", {"done": 1, "total": 2})
    assert (row["context"], row["compacts_soon"]) == ({"used": 160_000, "size": 200_000}, True)
    assert update("tool_call_update", toolCallId="u-1", status="completed")["activity"] is None


@pytest.mark.parametrize(
    ("compose", "tool", "given", "expected"),
    [
        (claude, "Bash", {"command": "make"}, ("tool", "Bash: make")),
        (claude, "WebSearch", {"query": "VAT rules"}, ("tool", "WebSearch: VAT rules")),
        (claude, "mcp__db__run", {"query": "DROP TABLE a"}, ("tool", "mcp__db__run: DROP TABLE a")),
        (claude, "AskUserQuestion", {"questions": [{"question": "Which?"}]}, ("question", "Which?")),
        (claude, "ExitPlanMode", {"plan": "\n# **Add** a column\n\n1. Go"}, ("plan", "Add a column")),
        (codex, "apply_patch", {"command": PATCH}, ("tool", "apply_patch: src/vat.ts, b.ts")),
        (codex, "request_user_input", {"questions": [{"question": "Which?"}]}, ("question", "Which?")),
    ],
)
def test_a_request_says_what_it_is_for(simulation, compose, tool, given, expected):
    simulation.send(*compose("PermissionRequest", tool_name=tool, tool_input=given))
    assert (simulation.only()["request_kind"], simulation.only()["request"]) == expected
    simulation.send(*compose("Stop"))
    assert simulation.only()["request_kind"] is None


@pytest.mark.parametrize(("agent", "used"), [("claude", 1110), ("codex", 1120)])
def test_a_recorded_command_shows_while_it_runs(simulation, agent, used):
    seen = {
        (record.state.value, record.activity)
        for _ in Recording(f"{agent}/permission-approve").play(simulation)
        for record in simulation.parts.conversations.records()
    }
    assert {state for state, activity in seen if activity} <= {"working"}
    assert any(activity.startswith("Bash: touch") for _, activity in seen if activity)
    assert (simulation.only()["activity"], simulation.only()["context"]["used"]) == (None, used)
