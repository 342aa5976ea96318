"""The real interactive Claude Code, brought to where it asks a question or shows a plan."""

import json
import re
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.rigs.agents.mock_model import Reply
from tests.rigs.agents.terminal import claude_in_terminal
from tests.support.app import eventually

START_S = 60
APPROVED = "User has approved your plan."  # How the model is told.
BUILT = "built.txt"  # In the project. The model writes it after its last plan.
_BETWEEN_KEYS_S = 1


def _calls(tool, **tool_input):
    return Reply("Working on it.", ((tool, tool_input),))


@contextmanager
def claude_asking(home, *rounds):
    """Asks each list of questions in turn. The answers to round N are `tool_result(terminal, N)`."""
    with claude_in_terminal(home, "Set up the shop") as terminal:
        terminal.model.script += [_calls("AskUserQuestion", questions=questions) for questions in rounds]
        yield terminal


@contextmanager
def claude_planning(home, *plans):
    """Writes and shows each plan in turn, then writes `BUILT`. Plan N's verdict is `tool_result(terminal, 2N + 1)`."""

    def write(plan, request):
        path = re.search(r"create your plan at (\S+\.md)", json.dumps(request))[1]
        return _calls("Write", file_path=path, content=plan)

    with claude_in_terminal(home, "Plan the change", ["--permission-mode", "plan"]) as terminal:
        for plan in plans:
            terminal.model.script += [partial(write, plan), _calls("ExitPlanMode")]
        terminal.model.script.append(_calls("Write", file_path=str(terminal.project / BUILT), content="built"))
        yield terminal


def next_request(device, after=None):
    def new():
        return [each for each in device.requests() if not after or each["id"] != after["id"]]

    eventually(lambda: len(new()), 1, timeout_s=START_S)
    return new()[0]


def tool_results(terminal):
    """All that the model has been told of its tools."""
    return max((each["tool_results"] for each in terminal.model.requests), key=len, default=[])


def tool_result(terminal, number):
    eventually(lambda: len(tool_results(terminal)) > number, timeout_s=START_S)
    return tool_results(terminal)[number]


def whole_result(terminal, number):
    """Claude Code gives the model only the start of a long result, and the name of a file with all of it."""
    saved = re.search(r"Full output saved to: (.*)", tool_result(terminal, number))
    return Path(saved[1]).read_text(encoding="utf-8") if saved else tool_result(terminal, number)


def told_answers(result):
    """The questions and answers in what the model is told."""
    return dict(re.findall(r'"([^"]*)"="(.*?)"(?=, "[^"]*"="|\. )', result))


def choose_first_option(terminal, until):
    """A dialog ignores keys for a moment after it opens, and does not show when that ends."""
    deadline_s = time.monotonic() + START_S
    while not until():
        assert time.monotonic() < deadline_s
        terminal.type("\r")
        time.sleep(_BETWEEN_KEYS_S)
