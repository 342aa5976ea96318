"""The first import of months of transcripts, and `usage` afterwards, beside ccusage on the same files."""

import json
import os
import sqlite3
import statistics
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tests.benchmarks import programs
from tests.benchmarks.scratch import Missing, TrayApp, memory_mib, scaled, scratch_home
from tests.benchmarks.table import Row, amount, compare, limit, percentile
from tests.support.app import cli
from tests.support.past import write_past
from tray_monitor.system.home import Home

CACHE = os.environ.get("AGENT_RIG_CACHE") or Path(
    os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "agent-rig"
)
CCUSAGE = Path(CACHE, "ccusage/node_modules/.bin/ccusage")
CONVERSATIONS, TURNS, RESULT_BYTES = 330, 27, 8000  # About 500 files and 530 MB.
ROUNDS = 5
SETTLE_S = 3


def median_s(call, rounds):
    times = []
    for _ in range(rounds):
        start_s = time.perf_counter()
        call()
        times.append(time.perf_counter() - start_s)
    return statistics.median(times)


def ccusage():
    run = subprocess.run([CCUSAGE, "daily", "--offline", "--json"], capture_output=True, check=True)
    return json.loads(run.stdout)["totals"]["outputTokens"]


def counted(home):
    """From the store, since to ask the app would slow it."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{home.database}?mode=ro", uri=True)) as database:
        return database.execute("SELECT sum(output) FROM usage_totals").fetchone()[0]


def new_app(name):
    (home := Home(Path.home() / name)).create()
    return TrayApp(home)


def first_import_s(name, output):
    """Until the app answers with the right tokens and their cost."""
    start_s = time.perf_counter()
    with new_app(name) as app:
        while counted(app.home) != output:
            time.sleep(0.03)
        total = app.get("/api/v1/usage")["total"]
        assert (total["output"], total["cost_usd"] is None) == (output, False)
        return time.perf_counter() - start_s


def with_children_mib(app):
    total = app.memory_mib()
    for child in psutil.Process(app.process.pid).children(recursive=True):
        with suppress(OSError, KeyError):  # It has just ended.
            # Between its fork and its exec, a child shows the app's own pages.
            total += memory_mib(child.pid) if "tray_monitor" in child.cmdline() else 0
    return total


def measure_memory(output, empty_mib, scale):
    peak_mib = 0
    with new_app("watched") as app:
        while counted(app.home) != output:
            with suppress(psutil.Error):
                peak_mib = max(peak_mib, with_children_mib(app))
            time.sleep(0.03)
        time.sleep(SETTLE_S * scale)
        yield limit(
            "First import: the most extra memory, with child processes", max(0, peak_mib - empty_mib), "MiB", 100
        )
        yield compare(
            "Memory after the import",
            with_children_mib(app),
            "MiB",
            "with no transcripts",
            empty_mib,
            ratio_at_most=1.05,
        )


def measure_hooks(output):
    with new_app("data") as app:
        hook, session, during = programs.registered_hook(app.home), programs.Session(), []
        while counted(app.home) != output or len(during) < 2:
            during.append(programs.time_ms(hook, session.tool()))
            time.sleep(0.02)
        after = [time.sleep(0.02) or programs.time_ms(hook, session.tool()) for _ in during[:100]]
        programs.assert_nothing_spooled(app.home)
    for rank in (50, 99):
        yield compare(
            f"Hook during the import, p{rank}", percentile(during, rank), "ms", "after it", percentile(after, rank)
        )


def usage_s(rounds):
    cli("usage")
    return median_s(lambda: cli("usage"), rounds)


def run(scale):
    if not CCUSAGE.exists():
        raise Missing(CCUSAGE)
    conversations, rounds = scaled(CONVERSATIONS, scale), scaled(ROUNDS, scale, least=1)
    with scratch_home() as home:
        with new_app("empty") as app:
            time.sleep(SETTLE_S * scale)
            empty_mib = app.memory_mib()
        past = write_past(Path.home(), conversations, turns=TURNS, result_bytes=RESULT_BYTES)
        output, megabytes = past.total()["output"], sum(each.stat().st_size for each in past.files) / 1e6
        os.sync()  # A real past is long on the disk. Otherwise the app's own syncs would wait for these files.
        assert ccusage() == output
        ccusage_s = median_s(ccusage, rounds)
        import_s = statistics.median(first_import_s(f"timed-{number}", output) for number in range(rounds))
        what = f"First import of {megabytes:.0f} MB in {len(past.files)} files, from the app's start"
        yield compare(what, import_s, "s", "ccusage", ccusage_s, ratio_at_most=3)
        yield from measure_memory(output, empty_mib, scale)
        yield from measure_hooks(output)
        usual_s = usage_s(rounds)
        yield compare("`usage`, cost included", usual_s, "s", "ccusage", ccusage_s, ratio_at_most=0.5)
        # The same number of responses for each conversation, in files that are quicker to write.
        more = write_past(Path.home(), 9 * conversations, days=1200, turns=TURNS, result_bytes=10, seed=2)
        with TrayApp(home):
            while counted(home) != output + more.total()["output"]:
                time.sleep(0.2)
        yield compare("`usage` at ten times the history", usage_s(rounds), "s", "before", usual_s, ratio_at_most=1.2)
        with TrayApp(home) as app:
            cpu_s, written = app.cpu_s(), app.bytes_written()
            time.sleep(SETTLE_S * scale)
            what = f"CPU after a start with {len(past.files) + len(more.files)} transcripts, none of them new"
            yield Row(
                what, f"{amount(1000 * (app.cpu_s() - cpu_s), 'ms')}, {app.bytes_written() - written} bytes written"
            )
