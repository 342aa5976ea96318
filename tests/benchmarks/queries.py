"""Each dashboard page's data over HTTP from the real app, with a large store.

python -m tests.benchmarks.queries [--conversations N]

The conversations go through the collector's own code, spread over 90 days, with 100 responses each.
"""

import argparse
import random
import statistics
import time
from urllib.parse import quote

from tests.benchmarks.scratch import scratch_home
from tests.support.app import App
from tests.web.client import Page, next_event
from tray_monitor.agents.agent import Report
from tray_monitor.collector.monitor import Monitor
from tray_monitor.core import events
from tray_monitor.core.events import Details, Place, Signal
from tray_monitor.core.records import DAY_US, MINUTE_US, Response, State, Usage

MODELS = {
    "claude": ["claude-sonnet-4-5", "claude-opus-4-1", "claude-haiku-4-5"],
    "codex": ["gpt-5", "gpt-5-codex"],
    "cursor": ["gpt-5", "composer-1"],
}
TITLES = ["Fix the login test", "注文テーブルに索引を追加して", "청구서 합계 오류를 고쳐 줘"]
PROJECTS = 30
STILL_OPEN = 50
ROUNDS = 20


def conversation(number, agent, start_us, is_open, chance):
    """Five turns, each with a request."""
    project = f"project-{chance.randrange(PROJECTS)}"
    details = Details(MODELS[agent][0], "The tests pass again. " * 9, Place(f"/code/{project}", project, "main"))
    steps = []
    for turn in "12345":
        steps += [
            events.PromptSubmitted(turn, f"{chance.choice(TITLES)} {number}"),
            events.InputRequested("Bash: make", turn=turn, call=1),
            events.ToolUsed("Bash", turn=turn, call=1),
            events.TurnEnded(State.DONE, turn),
        ]
    steps += [] if is_open else [events.SessionEnded()]
    signals = [Signal(start_us + index * MINUTE_US, step, details) for index, step in enumerate(steps)]
    models = chance.sample(MODELS[agent], 2)
    responses = [
        Response(f"{number}-{index}", start_us + index, models[index % 5 == 0], Usage(50, 900, index * 1500, 400))
        for index in range(100)
    ]
    return Report(f"c-{number}", signals, responses)


def fill(home, count):
    monitor, chance = Monitor(home), random.Random(1)
    conversations, now_us = monitor.conversations, monitor.clock()
    for number in range(count):
        agent, is_open = chance.choice(list(MODELS)), number >= count - STILL_OPEN
        start_us = now_us - 30 * MINUTE_US - (count - number) * 89 * DAY_US // count
        with conversations.changing():
            conversations.apply(agent, conversation(number, agent, start_us, is_open, chance))
            if not is_open:
                conversations.release(conversations.key_of(agent, f"c-{number}"))
    monitor.database.close()


def fetch_ms(page, path):
    start = time.perf_counter()
    with page.open("GET", f"/api/v1/{path}") as response:
        assert response.status == 200
        next_event(response) if path == "events" else response.read()
    return (time.perf_counter() - start) * 1000


def measure(app, count):
    page = Page(app.request("POST", "/api/v1/link")["link"]).sign_in()
    newest = page.api("GET", "search")
    paths = {
        "Now": "events",
        "Usage, today": "usage?by=agent&days=1",
        "Usage, 7 days by model": "usage?by=model&days=7",
        "Usage, 30 days by project": "usage?by=project&days=30",
        "Conversation": f"conversations/{newest['conversations'][0]['key']}",
        "History": "search",
        "History, next page": f"search?after={newest['next']}",
        "History, common word": f"search?q={quote('索引')}",
        "History, no match": f"search?q={quote('없음')}",
        "Settings": "agents",
    }
    print("| Page | First, ms | Median, ms | Slowest after the first, ms |\n| --- | ---: | ---: | ---: |")
    for name, path in paths.items():
        first, *others = (fetch_ms(page, path) for _ in range(1 + ROUNDS))
        print(f"| {name} | {first:.0f} | {statistics.median(others):.0f} | {max(others):.0f} |", flush=True)
    assert page.api("GET", "usage")["total"]["responses"] == 100 * count


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--conversations", type=int, default=10_000)
    count = parser.parse_args().conversations
    with scratch_home() as home:
        fill(home, count)
        app, start = App(home), time.perf_counter()
        app.start()
        try:
            print(f"Started in {time.perf_counter() - start:.1f} s on {home.database.stat().st_size / 1e6:.0f} MB.")
            measure(app, count)
        finally:
            app.kill()


if __name__ == "__main__":
    main()
