"""The real Claude Code, whose own dialog stays usable while the hook waits."""

import time

import psutil
import pytest

from tests.answering.asking import switch
from tests.rigs.agents.run_agent import run_agent
from tests.rigs.agents.terminal import claude_in_terminal
from tests.support.app import eventually
from tray_monitor.connect.registration.connections import install

pytestmark = pytest.mark.agents

START_S = 60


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


def test_a_question_is_shown_in_the_terminal_and_can_only_be_denied_from_elsewhere(pc, user_home):
    with claude_in_terminal(user_home, "Choose mock:ask") as terminal:
        eventually(lambda: terminal.has_shown("Which database?"), timeout_s=START_S)
        [request] = pc.sees()
        assert (pc.answer(request), pc.answer(request, "deny", message="Use SQLite")) == (409, 200)
        eventually(lambda: "Use SQLite" in str([each["tool_results"] for each in terminal.model.requests]))


def test_a_headless_run_is_not_held_up(app, user_home):
    assert run_agent("claude", user_home, "Build mock:permission=0").returncode == 0
    assert (app.only()["state"], (user_home / "shop-api" / "build.log").exists()) == ("done", False)
