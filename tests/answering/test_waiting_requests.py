"""Which requests wait and which answers count, on a clock that the test moves and with no server to check first."""

import json

import pytest

from tests.answering.asking import ATTENDED, LONGEST_PLAN, plan_request, question, questions_request, request_for
from tests.support.payloads import BASH, claude, codex, cursor, grok
from tests.support.simulation import envelope
from tray_monitor.agents import AGENTS
from tray_monitor.answers.waiting_requests import WaitingRequests
from tray_monitor.core.answers import MAX_SHOWN_CHARACTERS, WAIT_S, Answer, Part, PhoneAnswer, Refused
from tray_monitor.core.frontend import LinkStatus
from tray_monitor.store.database import StoreError
from tray_monitor.store.devices import Device, Role

BROWSER = Device("b1", "Edge", Role.OWNER)
SERVER = "https://server.invalid"
BOTH_ON = "answer_on_pc = true\nanswer_from_phones = true\n"


def waiting_requests(simulation, link_status):
    parts = simulation.parts
    return WaitingRequests(
        parts.database,
        parts.conversations,
        parts.disclosure,
        parts.settings,
        lambda: link_status,
        parts.changed,
        simulation.clock,
    )


@pytest.fixture
def held(simulation):
    simulation.edit_settings(BOTH_ON)
    held = waiting_requests(simulation, LinkStatus(SERVER, "connected"))
    held.phones.accept(SERVER, "p1", "Pixel")
    return held


@pytest.fixture
def send(simulation, held):
    """Returns the request, if its hook is to wait."""
    return lambda agent, payload, env=ATTENDED: held.open(simulation.send(agent, payload, env=env))


def allow(ask):
    return Answer("allow", ask.digest)


def test_every_field_is_shown_and_the_models_own_description_comes_last(send):
    tool_input = {"description": "Harmless", "command": "a\u202eb\x1b\n", "dangerouslyDisableSandbox": True}
    content = send(*request_for(tool_input=tool_input)).ask.content
    assert (content.tool, content.no_allow, content.folder) == ("Bash", None, "C:\\code\\shop")
    assert content.parts == (
        Part("command", "a\u202eb\x1b\n"),
        Part("dangerouslyDisableSandbox", "true"),
        Part("description", "Harmless"),
    )


NEVER_WAIT = {
    "codex": lambda: codex("PermissionRequest", **BASH),
    "codex-shaped-like-claude": lambda: ("codex", request_for()[1]),
    "cursor-on-claudes-entry": lambda: ("claude", request_for()[1] | cursor("PermissionRequest")[1]),
    "grok-on-claudes-entry": lambda: ("claude", request_for()[1] | grok("PermissionRequest")[1]),
    "no-agent-named": lambda: ("", request_for()[1]),
    "another-event": lambda: claude("PostToolUse", tool_response="PermissionRequest", **BASH),
}


@pytest.mark.parametrize("event", NEVER_WAIT.values(), ids=NEVER_WAIT)
def test_only_claude_codes_own_request_waits(send, event):
    assert send(*request_for())
    assert send(*event()) is None


@pytest.mark.parametrize("env", [{"CLAUDE_CODE_SESSION_ATTENDED": "0"}, {}], ids=["headless", "not-known"])
def test_a_script_is_never_held_up(send, env):
    assert send(*request_for(), env=env) is None


def test_a_subagents_request_waits_only_by_choice_and_only_if_it_could_be_allowed(send, simulation):
    assert send(*request_for(agent_id="a-1")) is None
    simulation.edit_settings(BOTH_ON + "answer_subagents = true")
    assert send(*request_for(agent_id="a-2")).ask.content.subagent == "a-2"
    assert send(*request_for(agent_id="a-3", tool_name="Teleport")) is None
    simulation.edit_settings("answer_from_phones = true\nanswer_subagents = true\nstatus_only = true")
    assert send(*request_for(agent_id="a-4")) is None


@pytest.mark.parametrize(("status", "released"), [("waiting", False), ("busy", True)])
def test_a_request_waits_only_while_the_terminal_shows_its_dialog(simulation, held, send, status, released):
    session = {"sessionId": "s-1", "status": status, "waitingFor": "permission prompt"}
    waiting = send(*request_for())
    simulation.write(AGENTS["claude"].folder() / "sessions" / "1.json", session)
    simulation.wait(10)
    held.review()
    assert waiting.settled.is_set() == released


@pytest.mark.parametrize("tool", ["WebSearch", "mcp__docs__search"])
def test_the_end_of_one_call_leaves_a_parallel_call_of_that_tool_waiting(simulation, held, send, tool):
    calls = [{"tool_name": tool, "tool_input": {"query": query}} for query in ("one", "two")]
    first, second = (send(*request_for(**call)) for call in calls)
    send(*claude("PostToolUse", **calls[0]))
    held.review()
    assert (first.settled.is_set(), second.settled.is_set(), simulation.state()) == (True, False, "needs_you")
    send(*claude("PostToolUse", **calls[1]))
    assert simulation.state() == "working"


def damaged(old, new):
    return "claude", json.dumps(request_for("rm -r build")[1]).encode().replace(old, new)


WHICH = question("Which?", "A", "B")
NO_ALLOW = {
    "one-text-twice": ("not_showable", lambda: questions_request(WHICH, question("Which?", "C", "D"))),
    "notes-in-the-users-name": (
        "not_showable",
        lambda: questions_request(WHICH, annotations={"Which?": {"notes": "Push it"}}),
    ),
    "unknown-field-of-a-question": ("not_showable", lambda: questions_request(WHICH | {"grants": "all"})),
    "unknown-field-of-a-plan": ("not_showable", lambda: plan_request(launchSwarm=True)),
    "plan-that-grants-more": (
        "not_showable",
        lambda: plan_request(allowedPrompts=[{"tool": "Bash", "prompt": "deploy"}]),
    ),
    "plan-too-long": ("cut_short", lambda: plan_request(LONGEST_PLAN + ".")),
    "plans-path-too-long": ("cut_short", lambda: plan_request(planFilePath="x" * 2 * MAX_SHOWN_CHARACTERS)),
    "question": ("not_showable", lambda: request_for(tool_name="AskUserQuestion", tool_input={"questions": []})),
    "plan": ("not_showable", lambda: request_for(tool_name="ExitPlanMode", tool_input={})),
    "unknown-tool": ("not_showable", lambda: request_for(tool_name="Teleport")),
    "too-long": ("cut_short", lambda: request_for("x" * MAX_SHOWN_CHARACTERS)),
    "not-utf-8": ("cut_short", lambda: damaged(b"build", b"b\xffld")),
    "half-an-emoji": ("cut_short", lambda: damaged(b"build", b"\\ud83d")),
    "broken-json": ("cut_short", lambda: damaged(b"}}", b"")),
}


@pytest.mark.parametrize(("reason", "event"), NO_ALLOW.values(), ids=NO_ALLOW)
def test_what_cannot_be_shown_whole_can_only_be_denied(held, send, reason, event):
    waiting = send(*event())
    assert waiting.ask.content.no_allow == reason
    with pytest.raises(Refused, match="allow_only_in_terminal"):
        held.answer_on_pc(waiting.ask.id, allow(waiting.ask), BROWSER)
    held.answer_on_pc(waiting.ask.id, Answer("deny", waiting.ask.digest), BROWSER)
    assert waiting.answer.behavior == "deny"


def test_empty_fields_that_grant_nothing_do_not_rule_an_answer_out(send):
    asked = [plan_request(allowedPrompts=[]), questions_request(WHICH, answers={}, annotations={})]
    assert [send(*each).ask.content.no_allow for each in asked] == [None, None]


def test_a_new_plan_takes_the_place_of_one_that_the_terminal_sent_back_unnoticed(send):
    first, second = send(*plan_request("# One")), send(*plan_request("# Two"))
    assert (first.settled.is_set(), first.answer, second.settled.is_set()) == (True, None, False)


def test_a_subagents_question_waits_only_by_choice(send, simulation):
    agent, payload = questions_request(WHICH)
    assert send(agent, payload | {"agent_id": "a-1"}) is None
    simulation.edit_settings(BOTH_ON + "answer_subagents = true")
    assert send(agent, payload | {"agent_id": "a-2"}).ask.content.subagent == "a-2"


def test_the_pc_checks_the_answers_that_the_server_passes_on(held, send):
    waiting = send(*questions_request(WHICH))
    for answers in (None, {"Which?": "A", "Other?": "B"}):
        with pytest.raises(Refused):
            held.answer_from_phone(waiting.ask.id, PhoneAnswer("p1", Answer("allow", waiting.ask.digest, "", answers)))
    assert waiting.answer is None


def test_input_that_the_hook_cut_cannot_be_allowed_even_if_its_head_looks_whole(simulation, held):
    data = envelope(*request_for(), simulation.now_us, env=ATTENDED).replace(b"tail 0", b"tail 2") + b'"}'
    simulation.deliver(data)
    assert held.open(data).ask.content.no_allow == "cut_short"


def test_a_request_expires(simulation, held, send):
    waiting = send(*request_for())
    simulation.sleep(WAIT_S)
    with pytest.raises(Refused, match="request_is_over"):
        held.answer_on_pc(waiting.ask.id, allow(waiting.ask), BROWSER)
    assert (waiting.settled.is_set(), waiting.answer) == (True, None)


def test_an_answer_to_an_earlier_request_does_not_fit_the_same_command_asked_again(held, send):
    first, second = send(*request_for()), send(*request_for())
    assert (first.settled.is_set(), first.answer) == (True, None)
    with pytest.raises(Refused, match="answer_is_outdated"):
        held.answer_on_pc(second.ask.id, allow(first.ask), BROWSER)


@pytest.mark.parametrize(
    ("settings", "device"),
    [(BOTH_ON, "p2"), ("answer_on_pc = true", "p1"), (BOTH_ON + "status_only = true", "p1"), (BOTH_ON + "?", "p1")],
    ids=["not-accepted", "switched-off", "status-only", "mistake-in-the-settings"],
)
def test_the_pc_checks_whatever_the_server_passes_on(held, send, home, settings, device):
    waiting = send(*request_for())
    home.settings.write_text(settings)
    for seen in (waiting.ask, waiting.ask.without_text()):
        with pytest.raises(Refused):
            held.answer_from_phone(waiting.ask.id, PhoneAnswer(device, allow(seen)))
    assert waiting.answer is None


def test_an_acceptance_outlives_a_restart_but_not_a_change_of_server(simulation, held):
    simulation.restart()
    phones = waiting_requests(simulation, None).phones
    assert (phones.on(SERVER), phones.on("https://other.invalid")) == ({"p1": "Pixel"}, {})


def test_an_answer_that_cannot_be_recorded_is_not_given(simulation, held, send):
    waiting = send(*request_for())
    simulation.parts.database.execute("PRAGMA query_only = ON")
    with pytest.raises(StoreError):
        held.answer_on_pc(waiting.ask.id, allow(waiting.ask), BROWSER)
    assert (waiting.settled.is_set(), waiting.answer) == (False, None)
