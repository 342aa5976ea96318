"""Whom Codex asks, when the wait ends, and which threads are the user's. Composed, unless a recording is played."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.payloads import BASH, codex, codex_event, codex_rollout, grok
from tests.support.recordings import Recording
from tests.support.turns import turns, waited_s
from tray_monitor.agents import AGENTS

OTHER = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
MCP = {"tool_name": "mcp__my_shop__deploy", "tool_input": {}}
QUESTION = {"tool_name": "request_user_input", "tool_input": {"questions": [{"question": "Which?"}]}}


def turn_rows(reviewer, turn="t-1", policy="on-request"):
    context = {"turn_id": turn, "approval_policy": policy, "approvals_reviewer": reviewer}
    started = codex_event("task_started", turn_id=turn, turn_attribution={"turn_trigger": "user"})
    return [started, {"type": "turn_context", "payload": context}]


def chosen(reviewer):
    return codex_event("thread_settings_applied", thread_settings={"approvals_reviewer": reviewer})


OUTPUT = {"type": "response_item", "payload": {"output": "x" * 700_000}}
QUOTE = {"type": "response_item", "payload": {"type": "turn_context", "approvals_reviewer": "auto_review"}}


@pytest.mark.parametrize(
    ("rows", "state"),
    [
        pytest.param(turn_rows("auto_review"), "working", id="reviewed"),
        pytest.param(turn_rows("guardian_subagent"), "working", id="older name"),
        pytest.param([*turn_rows("auto_review"), *[OUTPUT] * 8], "working", id="long turn"),
        pytest.param([*turn_rows("auto_review"), chosen("user")], "working", id="turned off in mid-turn"),
        pytest.param([*turn_rows("user"), chosen("auto_review")], "needs_you", id="turned on in mid-turn"),
        pytest.param([*turn_rows("auto_review", "t-0"), *turn_rows("user")], "needs_you", id="turned off before"),
        pytest.param([*turn_rows("auto_review"), *turn_rows("user", "t-2")], "working", id="hook arrives late"),
        pytest.param([*turn_rows("auto_review", "t-0"), chosen("user")], "needs_you", id="rollout lags"),
        pytest.param(turn_rows("auto_review", policy="untrusted"), "needs_you", id="policy that asks the user"),
        pytest.param([*turn_rows("user"), QUOTE], "needs_you", id="another kind of row"),
        pytest.param(turn_rows("something new"), "needs_you", id="unknown reviewer"),
    ],
)
def test_a_request_needs_you_unless_its_turn_has_a_reviewer(simulation, rows, state):
    simulation.append(codex_rollout(), *rows)
    simulation.send(*codex("PermissionRequest", **BASH))
    assert (simulation.states(), simulation.alerts()) == ([state], [state] * (state == "needs_you"))


def test_a_question_needs_you_whoever_reviews(simulation):
    simulation.append(codex_rollout(), *turn_rows("auto_review"))
    simulation.send(*codex("PreToolUse", **QUESTION))
    assert (simulation.state(), simulation.only()["maybe_answered"]) == ("needs_you", False)


def test_a_subagent_goes_by_its_own_reviewer(simulation):
    simulation.append(codex_rollout(), *turn_rows("auto_review"))
    simulation.append(codex_rollout("child"), *turn_rows("user", "t-9"))
    simulation.send(*codex("UserPromptSubmit"))
    child = {"agent_id": "child", "transcript_path": str(codex_rollout("child"))}
    simulation.send(*codex("PermissionRequest", turn="t-9", **child, **BASH))
    assert simulation.state() == "needs_you"


def test_without_a_log_the_row_says_so_and_the_commands_time_is_taken_out_afterwards(simulation):
    """The user answered after 8 s, and the command ran for 6."""
    shown = {
        (record.state.value, record.maybe_answered)
        for t_ms in Recording("codex/permission-approve").play(simulation)
        for record in simulation.parts.conversations.records()
        if t_ms > 12_000
    }
    assert shown == {("needs_you", True), ("working", False), ("done", False)}
    assert (turns(simulation), waited_s(simulation)) == ([("done", {"working": 6, "needs_you": 8})], 8)


def test_another_commands_end_answers_nothing(simulation):
    simulation.send(*codex("PermissionRequest", **BASH))
    simulation.wait(10)
    item = {"type": "CommandExecution", "command": ["sh", "-c", "ls"], "duration": {"secs": 5}}
    simulation.append(codex_rollout(), codex_event("item_completed", item=item))
    simulation.wait(1)
    assert simulation.states() == ["needs_you"]


def test_groks_approved_tool_is_not_waiting_either(simulation):
    simulation.send(*grok("notification", notificationType="permission_prompt"))
    simulation.wait(60)
    assert simulation.only()["maybe_answered"]
    simulation.send(*grok("post_tool_use", durationMs=50_000))
    assert turns(simulation) == [(None, {"needs_you": 10, "working": 50})]


@pytest.mark.parametrize(
    ("asked", "ended"),
    [
        pytest.param(codex("PermissionRequest", **BASH), codex("PostToolUse", **BASH), id="command"),
        pytest.param(codex("PermissionRequest", **MCP), codex("PostToolUse", **MCP), id="MCP tool"),
        pytest.param(codex("PermissionRequest", **BASH), codex("Interrupt"), id="Esc, maybe at the command"),
        pytest.param(grok("notification", notificationType="permission_prompt"), grok("post_tool_use"), id="Grok"),
    ],
)
def test_a_wait_whose_end_nothing_shows_is_not_counted(simulation, asked, ended):
    simulation.send(*asked)
    simulation.wait(60)
    assert (simulation.state(), simulation.only()["maybe_answered"]) == ("needs_you", True)
    simulation.send(*ended)
    assert (simulation.states()[:2], waited_s(simulation)) == (["needs_you", "unknown"], 0)
    assert (len(turns(simulation)), simulation.alerts()) == (1, ["needs_you"])


@pytest.mark.parametrize(
    ("asked", "ended"),
    [
        (codex("PermissionRequest", tool_name="apply_patch"), codex("PostToolUse", tool_name="apply_patch")),
        (grok("notification", notificationType="permission_prompt"), grok("post_tool_use", durationMs=5)),
        (grok("notification", notificationType="permission_prompt"), grok("permission_denied")),
    ],
    ids=["patch", "quick tool", "refusal"],
)
def test_an_answer_that_takes_effect_at_once_ends_a_wait_that_counts(simulation, asked, ended):
    simulation.send(*asked)
    simulation.wait(60)
    simulation.send(*ended)
    assert waited_s(simulation) == 60


def test_the_wait_for_a_question_counts_beside_a_request_that_may_have_been_answered(simulation):
    simulation.send(*codex("PermissionRequest", **BASH))
    simulation.send(*codex("PreToolUse", **QUESTION))
    for tool in (QUESTION, BASH):
        simulation.wait(20)
        simulation.send(*codex("PostToolUse", **tool))
    assert turns(simulation) == [(None, {"needs_you": 20, "unknown": 20})]


@pytest.mark.parametrize("ran_s", [0, 50])
@pytest.mark.parametrize(
    ("tool", "item"),
    [
        (BASH, {"type": "CommandExecution", "command": ["sh", "-c", "make"]}),
        (MCP, {"type": "McpToolCall", "server": "my-shop", "tool": "deploy"}),
    ],
)
def test_a_tools_duration_in_the_rollout_says_when_the_answer_came(simulation, tool, item, ran_s):
    simulation.send(*codex("PermissionRequest", **tool))
    asked_ms = simulation.now_us // 1000
    simulation.wait(60)
    completed = codex_event("item_completed", item=item | {"duration": {"secs": ran_s}}, started_at_ms=asked_ms)
    simulation.append(codex_rollout(), completed)
    simulation.send(*codex("PostToolUse", **tool))
    simulation.wait(1)
    assert turns(simulation) == [(None, {"needs_you": 60 - ran_s, "working": ran_s + 1})]


@pytest.fixture
def submit(simulation):
    """Writes to a log like Codex's, which has one row so far."""

    def write(operation, thread="x-1", ago_s=0, text=""):
        seconds, microseconds = divmod(simulation.now_us - ago_s * 10**6, 10**6)
        body = f'session_loop: Submission thread_id={thread} operation="{operation}" op={text}'
        row = (seconds, microseconds * 1000, "codex_core::session::handlers", body, thread)
        log.execute("INSERT INTO logs VALUES (NULL, ?, ?, ?, ?, ?)", row)

    AGENTS["codex"].folder().mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(AGENTS["codex"].folder() / "logs_2.sqlite", isolation_level=None)) as log:
        log.execute("PRAGMA journal_mode = WAL")
        log.execute("CREATE TABLE logs (id INTEGER PRIMARY KEY, ts, ts_nanos, target, feedback_log_body, thread_id)")
        write("turn_input")
        yield write


def test_the_log_ends_the_wait_while_the_command_runs(simulation, submit):
    submit("exec_approval")
    simulation.send(*codex("PermissionRequest", **BASH))
    simulation.wait(5)
    submit("exec_approval", thread="x-2")
    submit("turn_input", text='Why operation="exec_approval" here?')
    simulation.wait(7)
    assert (simulation.state(), simulation.only()["maybe_answered"]) == ("needs_you", False)
    submit("exec_approval", ago_s=2)
    simulation.wait(1)
    assert (turns(simulation), simulation.screen.showing) == ([(None, {"needs_you": 10, "working": 3})], {})


@pytest.mark.parametrize("finished", [BASH, OTHER, None])
def test_one_answer_leaves_the_other_of_two_requests_waiting(simulation, submit, finished):
    for tool in (BASH, OTHER):
        simulation.send(*codex("PermissionRequest", **tool))
    simulation.wait(1)
    submit("exec_approval")
    simulation.wait(2)
    if finished:
        simulation.send(*codex("PostToolUse", **finished))
    simulation.wait(2)
    assert simulation.states() == ["needs_you"]
    submit("exec_approval")
    simulation.wait(1)
    assert simulation.states() == ["needs_you", "working"]


def test_the_log_ends_the_wait_for_an_mcp_tool(simulation, submit):
    simulation.send(*codex("PermissionRequest", **MCP))
    for request_id, state in (("a_servers_own_question", "needs_you"), ("mcp_tool_call_approval_exec-1", "working")):
        simulation.wait(1)
        submit("resolve_elicitation", text=f'ResolveElicitation {{ request_id: String("{request_id}") }}')
        simulation.wait(1)
        assert (simulation.state(), simulation.only()["maybe_answered"]) == (state, False)


def test_a_tool_whose_approval_is_not_in_the_log_may_have_been_answered(simulation, submit):
    simulation.send(*codex("PermissionRequest", tool_name="a_new_tool"))
    assert simulation.only()["maybe_answered"]


def test_a_damaged_log_leaves_the_hooks_in_charge(simulation):
    for name in ("logs_2.sqlite", "logs_2.sqlite-wal"):
        simulation.write(AGENTS["codex"].folder() / name, b"damaged" * 1000)
    simulation.send(*codex("PermissionRequest", **BASH))
    simulation.wait(1)
    assert (simulation.state(), simulation.only()["maybe_answered"]) == ("needs_you", True)


SUGGESTIONS = "# Overview\n\nGenerate 0 to 3 hyperpersonalized suggestions for what this user can do with Codex"


@pytest.mark.parametrize(
    ("parent", "source", "rollout", "prompt", "scripted"),
    [
        pytest.param("ChatGPT.exe", "startup", False, "A new kind of helper", None, id="the app's"),
        pytest.param("Codex.exe", "startup", False, "A new kind of helper", None, id="the older app's"),
        pytest.param("wsl.exe", "startup", False, SUGGESTIONS, None, id="known by its prompt"),
        pytest.param("ChatGPT.exe", "fork", False, "This is an app-generated request", None, id="the app's fork"),
        pytest.param("ChatGPT.exe", "fork", False, "What is this?", False, id="side chat"),
        pytest.param("ChatGPT.exe", "startup", True, SUGGESTIONS, False, id="the user's, with the same words"),
        pytest.param("pwsh.exe", "startup", False, "Fix it", True, id="ephemeral exec"),
        pytest.param("codex.exe", "startup", False, "Fix it", True, id="ephemeral exec through a launcher"),
    ],
)
def test_only_the_desktop_apps_own_threads_are_hidden(simulation, parent, source, rollout, prompt, scripted):
    ancestors = [simulation.process("codex.exe").ancestor, (1, 1, parent), (2, 1, "ChatGPT.exe")]
    fields = {} if rollout else {"transcript_path": None}
    for event, own in (("SessionStart", {"source": source}), ("UserPromptSubmit", {"prompt": prompt}), ("Stop", {})):
        simulation.send(*codex(event, **fields, **own), ancestors=ancestors)
    simulation.wait(1)
    shown = [] if scripted is None else [scripted]
    assert [row.conversation.scripted for row in simulation.overview().rows] == shown
    assert ([each["scripted"] for each in simulation.conversations()], simulation.alerts()) == (
        shown,
        ["done"] * len(shown),
    )
