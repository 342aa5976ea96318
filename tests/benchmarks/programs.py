"""Starts a hook as an agent does, and composes what it is given."""

import itertools
import json
import os
import random
import statistics
import subprocess
import time
import uuid
from pathlib import Path

from tests.benchmarks.scratch import Missing
from tests.support.payloads import claude
from tray_monitor.hook.compiler import compile_program, find_compiler
from tray_monitor.hook.deploy import deploy_hook

ARGUMENTS = ["--forward-hook", "claude"]
WARM_UP_ROUNDS = 5
# What the collector does after it has answered must not be charged to the next program.
BETWEEN_PROGRAMS_S = 0.003


def empty_program():
    """Built like the hook: static, so it starts sooner than what a plain `cc` makes."""
    if not (compiler := find_compiler()):
        raise Missing("a C compiler")
    source = Path.home() / "empty.c"
    source.write_text("int main(void) { return 0; }\n")
    compile_program(compiler, [source], source.with_suffix(""))
    return [source.with_suffix(""), *ARGUMENTS]


def registered_hook(home):
    hook = deploy_hook(home)
    if hook.read_bytes()[:4] != b"\x7fELF":
        raise Missing("the project installed with a C compiler")
    return [hook, *ARGUMENTS]


class Session:
    """A Claude Code conversation, as payloads."""

    def __init__(self):
        self.id = str(uuid.uuid4())
        self._turn = None
        self._calls = itertools.count()

    def event(self, name, **fields):
        common = {"cwd": str(Path.home() / "shop-api"), "permission_mode": "default"}
        return json.dumps(claude(name, self.id, self._turn, **common, **fields)[1]).encode()

    def prompt(self):
        self._turn = str(uuid.uuid4())
        return self.event("UserPromptSubmit", prompt="Fix the login test")

    def tool(self):
        """About 1 kB, and each changes the conversation."""
        number = next(self._calls)
        return self.event(
            "PostToolUse",
            tool_name=("Bash", "Read", "Edit", "Grep")[number % 4],
            tool_input={"command": f"pytest tests/test_{number}.py", "description": "Run the tests"},
            tool_response={"stdout": f"test_{number:06} PASSED\n" * 22, "stderr": "", "interrupted": False},
            tool_use_id=f"toolu_{number:020}",
            duration_ms=200 + number % 97,
        )


def time_ms(command, payload):
    """From the start of the process to its exit, with the event on a pipe."""
    reader, writer = os.pipe()
    os.write(writer, payload)
    os.close(writer)
    start = time.perf_counter()
    subprocess.run(command, stdin=reader, stdout=subprocess.PIPE, check=True)
    elapsed = time.perf_counter() - start
    os.close(reader)
    return elapsed * 1000


def medians_ms(commands, session, rounds):
    """Each round runs every command once, in a shuffled order, so that load hits them alike."""
    order, shuffle, times = list(commands), random.Random(1).shuffle, {name: [] for name in commands}
    for _ in range(WARM_UP_ROUNDS + rounds):
        shuffle(order)
        for name in order:
            time.sleep(BETWEEN_PROGRAMS_S)
            times[name].append(time_ms(commands[name], session.tool()))
    return {name: statistics.median(samples[WARM_UP_ROUNDS:]) for name, samples in times.items()}


def assert_nothing_spooled(home):
    assert not (home.root / "spool.used").exists(), "a hook was not answered, and spooled its event"
