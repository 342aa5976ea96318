"""What a hook costs the agent, beside its baselines in the same run.

python -m tests.benchmarks.hook [--rounds N]

Needs a C compiler and `sh`. Each round runs every program once, in a shuffled order, so that load hits them alike.
"""

import argparse
import itertools
import json
import os
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.app import App
from tray_monitor.hook.compiler import compile_hook, compile_program, find_compiler
from tray_monitor.hook.deploy import deploy_hook
from tray_monitor.hook.spool import spooled, take_losses
from tray_monitor.system.home import Home

PYTHON = sys._base_executable
ARGUMENTS = ["--forward-hook", "claude"]
WARM_UP_ROUNDS = 5
EMPTY_C, C_HOOK, URLLIB, EMPTY_PYTHON, TWIN = "empty C program", "C hook", "urllib hook", "python -I -S -c pass", "twin"
# Each program, and the one that it is divided by.
BASELINES = {EMPTY_C: None, C_HOOK: EMPTY_C, URLLIB: C_HOOK, EMPTY_PYTHON: None, TWIN: EMPTY_PYTHON}

# The obvious hook, doing the same delivery.
URLLIB_HOOK = """
import sys, time, urllib.request, uuid
data = sys.stdin.buffer.read()
header = f"tray-monitor-envelope 1\\nid {uuid.uuid4().hex}\\nwall_us {time.time_ns() // 1000}\\n"
header += f"monotonic_us {time.monotonic_ns() // 1000}\\n"
header += f"arg --forward-hook\\narg claude\\nhead {len(data)}\\ntail 0\\n\\n"
try:
    endpoint = dict(line.split() for line in open(sys.argv[1]))
    url, headers = f"http://127.0.0.1:{endpoint['port']}/hook/v1", {"Authorization": f"Bearer {endpoint['token']}"}
    urllib.request.urlopen(urllib.request.Request(url, header.encode() + data, headers), timeout=1).read()
except OSError:
    pass
print("{}", end="")
"""


def claude_events(project):
    """A prompt, then PostToolUse events of about 1 kB, each of which changes the conversation."""
    common = {
        "session_id": "deb233f5-c376-4bf5-9192-b101bf6e891e",
        "transcript_path": f"{project}/deb233f5-c376-4bf5-9192-b101bf6e891e.jsonl",
        "cwd": str(project),
        "prompt_id": "cabb83d7-4f56-46ef-bcde-a6c08df47684",
        "permission_mode": "default",
    }
    yield json.dumps(common | {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the login test"}).encode()
    for number, tool in enumerate(itertools.cycle(["Bash", "Read", "Edit", "Grep"])):
        event = {
            "hook_event_name": "PostToolUse",
            "tool_name": tool,
            "tool_input": {"command": f"pytest tests/test_{number}.py", "description": "Run the tests"},
            "tool_response": {"stdout": f"test_{number:06} PASSED\n" * 22, "stderr": "", "interrupted": False},
            "tool_use_id": f"toolu_{number:020}",
            "duration_ms": 200 + number % 97,
        }
        yield json.dumps(common | event).encode()


def prepare_commands(scratch, home):
    compiler = find_compiler() or sys.exit("This benchmark needs a C compiler.")
    (scratch / "empty.c").write_text("int main(void) { return 0; }\n")
    compile_program(compiler, [scratch / "empty.c"], scratch / "empty")
    compile_hook(compiler, scratch / "hook")
    # A second `bin` in the same data folder, so that both hooks reach one collector.
    twin = deploy_hook(home, scratch / "missing").name
    twin_folder = home.bin.rename(home.root / "twin-bin")
    return {
        EMPTY_C: [scratch / "empty", *ARGUMENTS],
        C_HOOK: [deploy_hook(home, scratch / "hook"), *ARGUMENTS],
        URLLIB: [PYTHON, "-I", "-c", URLLIB_HOOK, home.endpoint],
        EMPTY_PYTHON: [PYTHON, "-I", "-S", "-c", "pass"],
        TWIN: [twin_folder / twin, *ARGUMENTS],
    }


def time_ms(command, payload):
    """From the start of the process to its exit, with the event on a pipe, as an agent runs it."""
    reader, writer = os.pipe()
    os.write(writer, payload)
    os.close(writer)
    start = time.perf_counter()
    subprocess.run(command, stdin=reader, stdout=subprocess.PIPE, check=True)
    elapsed = time.perf_counter() - start
    os.close(reader)
    return elapsed * 1000


def measure(commands, events, rounds):
    """Times by form and program. The C programs come in a pass of their own, or Python would evict their caches."""
    forms = {"exec": lambda words: words, "sh -c": lambda words: ["/bin/sh", "-c", shlex.join(map(str, words))]}
    times = {(form, name): [] for form in forms for name in commands}
    shuffle = random.Random(1).shuffle
    for names, count in [((EMPTY_C, C_HOOK), rounds), ((URLLIB, EMPTY_PYTHON, TWIN), max(rounds // 10, 2))]:
        order = [(form, name) for form in forms for name in names]
        for round_number in range(-WARM_UP_ROUNDS, count):
            shuffle(order)
            for form, name in order:
                elapsed = time_ms(forms[form](commands[name]), next(events))
                if round_number >= 0:
                    times[form, name].append(elapsed)
    return times


def print_rows(collector, times):
    for (form, name), samples in times.items():
        median, p95 = statistics.median(samples), statistics.quantiles(samples, n=20)[-1]
        baseline = BASELINES[name]
        ratio = f"{median / statistics.median(times[form, baseline]):.2f} x {baseline}" if baseline else ""
        print(f"| {collector:9} | {form:5} | {name:20} | {median:9.2f} | {p95:6.2f} | {ratio:27} |")


def run(scratch, rounds):
    search_path = os.environ["PATH"]
    os.environ.clear()  # Nothing here may see the user's home or the agents' variables.
    os.environ.update(PATH=search_path, HOME=str(scratch), TRAY_MONITOR_HOME=str(scratch / "data"))
    home = Home.locate()
    commands, events = prepare_commands(scratch, home), claude_events(scratch)
    app = App(home)
    app.start()
    try:
        time_ms(commands[C_HOOK], next(events))
        print("| Collector | Form  | Program              | Median ms | p95 ms | Ratio of medians            |")
        print("| --------- | ----- | -------------------- | --------: | -----: | --------------------------- |")
        print_rows("up", measure(commands, events, rounds))
        assert app.only()["state"] == "working"
        assert not (home.root / "spool.used").exists(), "some events went to the spool instead"
    finally:
        app.kill()
    print_rows("down", measure(commands, events, rounds))
    assert spooled(home)
    assert not take_losses(home), "the spool filled up; use fewer rounds"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=500, help="of the C programs; the others get a tenth")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), rounds)


if __name__ == "__main__":
    main()
