"""The real Claude Code making 50 tool calls against the scripted model, in paired runs.

The baselines have the same entries with an empty C program for the hook, and no hooks at all.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks import programs
from tests.benchmarks.scratch import Missing, TrayApp, need, scaled, scratch_home
from tests.benchmarks.table import Row, amount
from tests.rigs.agents import run_agent as rig
from tests.support.app import cli

CALLS = 50


def time_s(settings, calls):
    (Path.home() / ".claude" / "settings.json").write_text(settings)
    start_s = time.perf_counter()
    result = rig.run_agent("claude", Path.home(), f"Run them mock:tools={calls}")
    elapsed_s = time.perf_counter() - start_s
    assert (result.returncode, len(result.requests)) == (0, calls + 1), result.stderr
    return elapsed_s


def measure(rounds, calls):
    """Inside the rig's isolation. The app runs throughout, but hears only of the runs with our hook."""
    with scratch_home() as home, TrayApp(home) as app:
        cli("hooks", "install", "--agent", "claude")
        ours = (Path.home() / ".claude" / "settings.json").read_text()
        empty = ours.replace(str(programs.registered_hook(home)[0]), str(programs.empty_program()[0]))
        assert empty != ours
        settings = {"ours": ours, "empty": empty, "none": "{}"}
        order, shuffle, times = list(settings), random.Random(1).shuffle, {name: [] for name in settings}
        time_s("{}", calls=1)  # Its first run also sets up its folder.
        for _ in range(rounds):
            shuffle(order)
            for name in order:
                times[name].append(time_s(settings[name], calls))
        reported = [each["state"] for each in app.conversations() if each["title"] and not each["imported"]]
        assert reported == ["done"] * rounds
        programs.assert_nothing_spooled(home)
    return times


def paired(what, ours, name, baseline):
    ratios = sorted(each / other for each, other in zip(ours, baseline, strict=True))
    what += f" (pairs from {ratios[0]:.2f} to {ratios[-1]:.2f})"
    figures = (amount(statistics.median(ours), "s"), f"{amount(statistics.median(baseline), 's')}, {name}")
    return Row(what, *figures, statistics.median(ratios))


def run(scale):
    need("unshare")
    try:
        rig.binary("claude")
    except FileNotFoundError:
        raise Missing("`python tests/rigs/agents/run_agent.py install`") from None
    sizes = (scaled(15, scale, least=1), scaled(CALLS, scale))
    command = [sys.executable, rig.__file__, "isolate", sys.executable, "-m", __name__, *map(str, sizes)]
    times = json.loads(subprocess.check_output(command, env=os.environ | {"AGENT_RIG_CACHE": str(rig.CACHE)}))
    yield paired(f"Claude Code, {sizes[1]} tool calls", times["ours"], "empty C as the hook", times["empty"])
    yield paired("The same", times["ours"], "no hooks", times["none"])


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:]))))
