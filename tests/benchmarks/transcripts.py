"""The app's first read of a long conversation, whose files are in the page cache: its time and its extra memory."""

import time

from tests.benchmarks.long_transcripts import RESULT_BYTES, claude_step, codex_step, responses_read, write
from tests.benchmarks.scratch import TrayApp, scratch_home
from tests.benchmarks.table import compare, limit
from tests.support.app import cli, run_hook
from tests.support.payloads import claude, claude_transcript, codex, codex_rollout
from tray_monitor.agents.fields import Fields


def with_subagents():
    folder = claude_transcript().with_suffix("") / "subagents"
    return [claude_transcript(), *(folder / f"agent-{number}.jsonl" for number in range(999))]


CASES = [
    ("Claude Code", claude, claude_step, lambda: [claude_transcript()], RESULT_BYTES),
    ("Claude Code, 1,000 files", claude, claude_step, with_subagents, RESULT_BYTES),
    ("Claude Code, only short results", claude, claude_step, lambda: [claude_transcript()], [200]),
    ("Codex", codex, codex_step, lambda: [codex_rollout()], RESULT_BYTES),
]


def parsing_s(paths):
    start_s = time.perf_counter()
    for path in paths:
        with path.open("rb") as lines:
            for line in lines:
                Fields.parse(line)
    return time.perf_counter() - start_s


def run(scale):
    megabytes, extra_mib = round(500 * scale), []
    for name, payload, step, paths, result_bytes in CASES:
        with scratch_home() as home, TrayApp(home) as app:
            cli("hooks", "install", "--agent", "cursor")  # Then no other agent's folder is imported as well.
            responses = write(paths(), step(), megabytes * 1_000_000, result_bytes)
            baseline_s, before_mib, start_s = parsing_s(paths()), app.memory_mib(), time.perf_counter()
            run_hook(*payload("SessionStart"))
            while responses_read(app) < responses:
                time.sleep(0.1)
            elapsed_s = time.perf_counter() - start_s
            extra_mib.append(app.memory_mib("VmHWM") - before_mib)
        yield compare(f"First read of {megabytes} MB: {name}", elapsed_s, "s", "only parsing", baseline_s, at_most=10)
    yield limit("The most extra memory of those", max(extra_mib), "MiB", 50)
