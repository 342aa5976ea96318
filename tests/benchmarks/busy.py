"""The slowest hooks while 20 agents work, the dashboard is open in Chromium and a large transcript is being read."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import programs
from tests.benchmarks.long_transcripts import claude_step, responses_read, write
from tests.benchmarks.pages import chromium
from tests.benchmarks.scratch import TrayApp, scratch_home
from tests.benchmarks.table import compare, percentile
from tests.browser.chromium import DESKTOP, expect, new_link
from tests.browser.finding import titles
from tests.support.app import run_hook
from tests.support.payloads import claude, claude_transcript

AGENTS = 20
EVENTS_PER_S = 3  # For each agent, which is several times what a real one sends.
CALLS_PER_TURN = 20
TRANSCRIPT_BYTES = 2_000_000_000


def be_agent(number, session, commands, stop):
    """The times of the hook and of the empty program, which are started equally often at random moments."""
    chance, times = random.Random(number), ([], [])
    while not stop.is_set():
        for payload in (*(session.tool() for _ in range(CALLS_PER_TURN)), session.event("Stop"), session.prompt()):
            for command, samples in zip(commands, times, strict=True):
                if not stop.wait(chance.expovariate(len(commands) * EVENTS_PER_S)):
                    samples.append(programs.time_ms(command, payload))
    return times


def run(scale):
    with chromium() as browser, scratch_home() as home, TrayApp(home) as app, ThreadPoolExecutor(AGENTS) as pool:
        commands = (programs.registered_hook(home), programs.empty_program())
        responses = write([claude_transcript()], claude_step(), TRANSCRIPT_BYTES * scale)
        sessions, stop = [programs.Session() for _ in range(AGENTS)], threading.Event()
        for session in sessions:
            programs.time_ms(commands[0], session.prompt())
        page = browser.new_page(**DESKTOP)
        page.goto(new_link(app))
        expect(titles(page)).to_have_count(AGENTS)
        run_hook(*claude("SessionStart"))
        agents = [pool.submit(be_agent, number, session, commands, stop) for number, session in enumerate(sessions)]
        try:
            while responses_read(app) < responses:
                time.sleep(0.5)
        finally:
            stop.set()
        hook_ms, empty_ms = ([ms for agent in agents for ms in agent.result()[column]] for column in (0, 1))
        programs.assert_nothing_spooled(home)
    what = f"Hook under load, p99 of {len(hook_ms):,}"
    yield compare(what, percentile(hook_ms, 99), "ms", "empty C", percentile(empty_ms, 99), at_most=25)
