"""The real app's first read of a long conversation: time, extra memory, and how long hooks take meanwhile.

python -m tests.benchmarks.transcripts [--megabytes N]

Linux only. The rows are a recording's, with new ids and with text of realistic sizes. The files are in the page cache.
"""

import argparse
import itertools
import json
import random
import statistics
import time
from pathlib import Path

import psutil

from tests.benchmarks.scratch import scratch_home
from tests.support.app import App, run_hook
from tests.support.payloads import claude, claude_transcript, codex, codex_rollout, cursor
from tests.support.recordings import RECORDINGS, read_lines
from tray_monitor.hook.spool import spooled

# Most tool results are small, and most bytes are in the few large ones.
RESULT_BYTES = [200] * 50 + [2000] * 35 + [20_000] * 14 + [200_000]
TEXT = 'def total(order):\n    return sum(line["price"] for line in order)  # 合計\n' * 3000


def recorded_rows(agent):
    [path] = (RECORDINGS / agent / "tools").glob("*/**/*.jsonl")
    return read_lines(path)


def claude_step():
    """One response, as a row of text and a row with a tool call, and then the tool's result."""
    rows = recorded_rows("claude")
    reply = next(row for row in rows if row["type"] == "assistant") | {"session_id": "s-1"}
    result = next(row for row in rows if "toolUseResult" in row) | {"toolUseResult": {"stdout": "RESULT"}}
    reply["message"] |= {"id": "RESPONSE", "content": [{"type": "text", "text": TEXT[:400]}]}
    result["message"]["content"][0]["content"] = "RESULT"
    return [reply, reply, result]


def codex_step():
    by_type = {row["payload"].get("type") or row["type"]: row for row in recorded_rows("codex")}
    by_type["token_usage_record"]["payload"] |= {"response_id": "RESPONSE", "session_id": "x-1"}
    by_type["custom_tool_call_output"]["payload"]["output"] = "RESULT"
    kinds = ("message", "custom_tool_call", "token_usage_record", "custom_tool_call_output", "token_count")
    return [by_type[kind] for kind in kinds]


def write(paths, step, total_bytes, result_bytes):
    """Returns the number of responses."""
    template = "".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in step)
    bodies = {size: template.replace('"RESULT"', json.dumps(TEXT[:size], ensure_ascii=False)) for size in result_bytes}
    chance, numbers = random.Random(1), itertools.count()
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            while file.tell() < total_bytes / len(paths):
                id = f"msg_{chance.getrandbits(64):016x}{next(numbers)}"
                file.write(bodies[chance.choice(result_bytes)].replace("RESPONSE", id).encode())
    return next(numbers)


def memory_mib(app, field):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{app.process.pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def cpu_s(app):
    return sum(psutil.Process(app.process.pid).cpu_times()[:2])


def hook_ms():
    start = time.perf_counter()
    run_hook(*cursor("postToolUse", tool_name="Shell"))
    return (time.perf_counter() - start) * 1000


def measure(app, start_event, responses):
    idle_ms = statistics.median(hook_ms() for _ in range(20))
    before_mib, start, hooks_ms = memory_mib(app, "VmRSS"), time.perf_counter(), []
    before_cpu_s = cpu_s(app)
    run_hook(*start_event)
    while sum(each["usage"]["output"] for each in app.conversations() if each["usage"]) < 20 * responses:
        hooks_ms.append(hook_ms())
        time.sleep(0.1)
    seconds, extra_mib = time.perf_counter() - start, memory_mib(app, "VmHWM") - before_mib
    assert not spooled(app.home), "a hook was not answered"
    return seconds, cpu_s(app) - before_cpu_s, extra_mib, idle_ms, statistics.median(hooks_ms), max(hooks_ms)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=500)
    total_bytes = parser.parse_args().megabytes * 1_000_000

    def with_subagents():
        folder = claude_transcript().with_suffix("") / "subagents"
        return [claude_transcript(), *(folder / f"agent-{number}.jsonl" for number in range(999))]

    cases = [
        ("Claude Code, one file", claude, claude_step, lambda: [claude_transcript()], RESULT_BYTES),
        ("Claude Code, 1,000 files", claude, claude_step, with_subagents, RESULT_BYTES),
        ("Claude Code, only short results", claude, claude_step, lambda: [claude_transcript()], [200]),
        ("Codex, one file", codex, codex_step, lambda: [codex_rollout()], RESULT_BYTES),
    ]
    table = [
        "| Files | Responses | Seconds | CPU seconds | Extra MiB | Hook before, ms | Meanwhile, ms | Slowest, ms |"
    ]
    table.append("| --- |" + " ---: |" * 7)
    for name, payload, step, paths, result_bytes in cases:
        with scratch_home() as home:
            responses = write(paths(), step(), total_bytes, result_bytes)
            app = App(home)
            app.start()
            try:
                figures = measure(app, payload("SessionStart"), responses)
            finally:
                app.kill()
        table.append(f"| {name} | {responses:,} | {' | '.join(f'{each:.1f}' for each in figures)} |")
    print("\n".join(table))


if __name__ == "__main__":
    main()
