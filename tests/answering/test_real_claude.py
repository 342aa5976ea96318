"""The real Claude Code, whose own dialog stays usable while the hook waits."""

import time

import psutil
import pytest

from tests.answering.asking import LONGEST_PLAN, question, switch
from tests.answering.real_claude import (
    APPROVED,
    BUILT,
    START_S,
    choose_first_option,
    claude_asking,
    claude_planning,
    next_request,
    told_answers,
    tool_result,
    tool_results,
    whole_result,
)
from tests.rigs.agents.run_agent import run_agent
from tests.rigs.agents.terminal import claude_in_terminal
from tests.support.app import eventually
from tray_monitor.connect.registration.connections import install

pytestmark = pytest.mark.agents


@pytest.fixture(autouse=True)
def connected(app, home):
    install(home, ["claude"])
    switch(app, answer_on_pc=True)


def running_hooks(home):
    commands = (each.info["cmdline"] for each in psutil.process_iter(["cmdline"]))
    return [command for command in commands if command and command[0].startswith(str(home.bin))]


def test_an_answer_in_the_terminal_takes_the_request_away_while_the_command_still_runs(app, pc, home, user_home):
    with claude_in_terminal(user_home, "Build mock:permission=30") as terminal:
        eventually(lambda: terminal.has_shown("Do you want to proceed?"), timeout_s=START_S)
        [request] = pc.sees()
        assert len(running_hooks(home)) == 1
        time.sleep(0.3)  # An answer sooner than any person could give one takes longer to be noticed.
        terminal.type("\r")
        eventually((terminal.project / "build.log").exists)
        pc.sees(0)
        eventually(lambda: running_hooks(home), [])
        assert (app.only()["state"], pc.answer(request, "deny"), app.history()["answers"]) == ("working", 409, [])


def test_a_subagents_dialog_is_not_held_back(pc, user_home):
    with claude_in_terminal(user_home, "Delegate mock:subagent-permission=0") as terminal:
        eventually(lambda: terminal.has_shown("Do you want to proceed?"), timeout_s=START_S)
        assert pc.requests() == []


def test_a_subagents_request_can_be_allowed_once_the_user_has_chosen_that(app, pc, user_home):
    switch(app, answer_subagents=True)
    with claude_in_terminal(user_home, "Delegate mock:subagent-permission=0") as terminal:
        eventually(lambda: len(pc.requests()), 1, timeout_s=START_S)
        [request] = pc.requests()
        assert (request["subagent"], pc.answer(request)) == ("general-purpose", 200)
        eventually((terminal.project / "build.log").exists)


def test_the_model_gets_exactly_the_answers_and_the_terminal_answering_first_wins(app, pc, user_home):
    database = question("Which database?", "Postgres", "SQLite")
    features = question("어떤 기능이 필요합니까?", "Cache, warm", "Search", "Export", multi=True)
    rounds = [database], [features, question("名前は？", "shop", "store")], [database], [database]
    with claude_asking(user_home, *rounds) as terminal:
        request = next_request(pc)
        eventually(lambda: terminal.has_shown("Which database?"))
        assert (pc.answer(request), pc.answer(request, answers={"Which database?": "SQLite"})) == (409, 200)
        assert told_answers(tool_result(terminal, 0)) == {"Which database?": "SQLite"}

        answers = {"어떤 기능이 필요합니까?": '"Cache, warm", Export', "名前は？": "주문 서비스、または「注文」🙂"}
        request = next_request(pc, after=request)
        assert pc.answer(request, answers=answers) == 200
        assert told_answers(tool_result(terminal, 1)) == answers

        request = next_request(pc, after=request)
        assert pc.answer(request, "deny", message="Ask the team") == 200
        assert tool_result(terminal, 2) == "The user declined to answer: Ask the team"

        request = next_request(pc, after=request)
        choose_first_option(terminal, until=lambda: len(tool_results(terminal)) == 4)
        assert told_answers(tool_result(terminal, 3)) == {"Which database?": "Postgres"}
        pc.sees(0)
        assert (pc.answer(request, answers={"Which database?": "SQLite"}), len(app.history()["answers"])) == (409, 3)


def test_a_plan_is_sent_back_and_the_longest_is_approved_from_a_phone_with_edits_still_asking(app, phone, user_home):
    with claude_planning(user_home, "# Drop the table", LONGEST_PLAN) as terminal:
        request = next_request(phone)
        assert request["plan"] == "# Drop the table"
        assert phone.answer(request, "deny", message="표는 남겨 두세요") == 200
        assert tool_result(terminal, 1) == "The user has not approved this plan, and wants it revised: 표는 남겨 두세요"

        request = next_request(phone, after=request)
        assert (request["plan"], phone.answer(request)) == (LONGEST_PLAN, 200)
        told = whole_result(terminal, 3)
        assert (told.startswith(APPROVED), told.endswith(f"## Approved Plan:\n{LONGEST_PLAN}")) == (True, True)
        assert next_request(phone, after=request)["tool"] == "Write"
        assert not (terminal.project / BUILT).exists()


def test_after_a_plan_is_approved_with_accept_edits_an_edit_asks_nothing(app, pc, user_home):
    with claude_planning(user_home, "# Add the column") as terminal:
        assert pc.answer(next_request(pc), mode="accept_edits") == 200
        assert tool_result(terminal, 1).startswith(APPROVED)
        assert tool_result(terminal, 1).endswith("# Add the column")
        eventually((terminal.project / BUILT).exists)
        eventually(lambda: app.only()["state"], "done")


def test_a_plan_that_the_terminal_approves_first_is_taken_away(app, pc, user_home):
    with claude_planning(user_home, "# Add the column") as terminal:
        request = next_request(pc)
        choose_first_option(terminal, until=lambda: len(tool_results(terminal)) >= 2)
        assert tool_result(terminal, 1).startswith(APPROVED)
        eventually(lambda: request["id"] not in [each["id"] for each in pc.requests()])
        assert (pc.answer(request, "deny"), app.history()["answers"]) == (409, [])


def test_a_headless_run_is_not_held_up(app, user_home):
    assert run_agent("claude", user_home, "Build mock:permission=0").returncode == 0
    assert (app.only()["state"], (user_home / "shop-api" / "build.log").exists()) == ("done", False)
