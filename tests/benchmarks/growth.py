"""What must not grow with the history: a late event, the watching of finished runs, and a hook during a deletion."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.benchmarks import programs
from tests.benchmarks.scratch import TrayApp, scaled, scratch_home
from tests.benchmarks.stores import EVENTS_EACH, write_history
from tests.benchmarks.table import compare, percentile
from tests.support.app import eventually
from tests.support.payloads import claude
from tests.support.simulation import Simulation, envelope
from tray_monitor.hook.spool import spooled

EVENTS, RUNS, CONVERSATIONS = 20_000, 5000, 2000
LATE_BY_EVENTS = 100
SCRIPTED = {"CLAUDE_CODE_SESSION_ATTENDED": "0"}
AFTERMATH_S = 17  # An ended conversation's transcript is still looked at for this long.


def late_event_ms(events):
    def tool(number, name):
        payload = claude("PostToolUse", turn=f"p-{number // 50}", tool_name="Read", tool_use_id=name)
        return envelope(*payload, start_us + number * 1000 + len(name))

    with scratch_home() as home, closing(Simulation(home)) as pc:
        start_us, times_ms = pc.now_us - events * 1000 - 1000, []
        for number in range(events):
            pc.deliver(tool(number, f"u{number}"))
        for number in range(21):
            late = tool(events - LATE_BY_EVENTS - number, f"a late one {number}")
            begin_s = time.thread_time()
            pc.deliver(late)
            times_ms.append((time.thread_time() - begin_s) * 1000)
        return statistics.median(times_ms)


def cpu_percent(runs, scale):
    """While one agent uses a tool every second."""
    with scratch_home() as home:
        with closing(Simulation(home, ahead_s=-3 * runs // 100 - 60)) as pc:
            for number in range(runs):
                for event in ("UserPromptSubmit", "Stop", "SessionEnd"):
                    pc.send(*claude(event, f"run-{number}"), env=SCRIPTED)
                if number % 100 == 0:
                    pc.poll()
        with TrayApp(home) as app:
            hook, session = programs.registered_hook(home), programs.Session()
            programs.time_ms(hook, session.prompt())
            time.sleep(scaled(AFTERMATH_S, scale, least=1))
            assert len(app.conversations()) == runs + 1
            begin_s, cpu_s = time.perf_counter(), app.cpu_s()
            for _ in range(scaled(20, scale, least=1)):
                programs.time_ms(hook, session.tool())
                time.sleep(1)
            return (app.cpu_s() - cpu_s) / (time.perf_counter() - begin_s) * 100


def hooks_during_deletion(conversations):
    def hook_ms():
        time.sleep(0.01)
        return programs.time_ms(hook, session.tool())

    with scratch_home() as home:
        write_history(home, conversations, 80)
        with TrayApp(home) as app, ThreadPoolExecutor() as threads:
            hook, session = programs.registered_hook(home), programs.Session()
            before = [hook_ms() for _ in range(100)]
            deletion, during = threads.submit(app.request, "DELETE", "/api/v1/conversations"), [hook_ms()]
            while not deletion.done() or len(during) < 2:
                during.append(hook_ms())
            deletion.result()
            eventually(lambda: spooled(home), [])
    what = f"Hook at p99 while {conversations * EVENTS_EACH:,} events are deleted"
    return compare(what, percentile(during, 99), "ms", "before", percentile(before, 99), at_most=50)


def run(scale):
    events, runs = scaled(EVENTS, scale, least=2000), scaled(RUNS, scale)
    long, short = late_event_ms(events), late_event_ms(events // 10)
    yield compare(f"A late event after {events:,}", long, "ms", "after a tenth", short, ratio_at_most=1.5)
    many, few = cpu_percent(runs, scale), cpu_percent(runs // 10, scale)
    yield compare(f"CPU after {runs:,} finished scripted runs", many, "%", "after a tenth", few, ratio_at_most=1.5)
    yield hooks_during_deletion(scaled(CONVERSATIONS, scale))
