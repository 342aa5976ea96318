"""How long an event takes from the start of its hook to the dashboard's page.

python -m tests.benchmarks.dashboard [--rounds N]

Needs Playwright, and Chromium on PATH. One conversation goes back and forth between "working" and "needs you", alone
and then among 49 others. The page notes when its elements changed and when the next frame was done, by the same clock.
"""

import argparse
import os
import statistics
import time

from tests.browser import samples
from tests.browser.chats import Chat
from tests.browser.chromium import DESKTOP, expect, launched, new_link, scratch_app
from tests.browser.finding import titles

WARM_UP_ROUNDS = 5
BETWEEN_EVENTS_MS = 150

WATCH = """([key, state]) => {
    window.arrival = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
            if (!document.querySelector(`[data-group=${state}] #row-${key}`)) return;
            observer.disconnect();
            const changed = Date.now();
            requestAnimationFrame(() => setTimeout(() => resolve([changed, Date.now()])));
        });
        observer.observe(document.body, { childList: true, subtree: true });
    });
}"""


def measure(browser, others, rounds):
    """For each event, the milliseconds until the page changed and until it was drawn."""
    with scratch_app() as app:
        samples.write_crowd(app.home, others)
        app.start()
        chat = Chat().prompt("Fix the login test")
        [key] = [each["key"] for each in app.conversations() if each["id"] == chat.id]
        page = browser.new_page(**DESKTOP)
        page.goto(new_link(app))
        expect(titles(page)).to_have_count(others + 1)
        times = []
        for number in range(WARM_UP_ROUNDS + rounds):
            state, send = [("needs_you", chat.ask), ("working", chat.use)][number % 2]
            page.evaluate(WATCH, [key, state])
            page.wait_for_timeout(BETWEEN_EVENTS_MS)
            start_ms = time.time() * 1000
            send()
            times.append([at_ms - start_ms for at_ms in page.evaluate("window.arrival")])
        page.close()
    return times[WARM_UP_ROUNDS:]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = parser.parse_args().rounds
    with launched() as browser:
        results = {others + 1: measure(browser, others, rounds) for others in (0, 49)}
        print(f"Chromium {browser.version}, {os.cpu_count()} cores, {rounds} events each")
    print("| Conversations | Hook start to | p50 ms | p95 ms |")
    print("| ------------: | ------------- | -----: | -----: |")
    for count, times in results.items():
        for stage, column in zip(("page changed", "frame drawn"), zip(*times, strict=True), strict=True):
            p50, p95 = statistics.median(column), statistics.quantiles(column, n=20)[-1]
            print(f"| {count:13} | {stage:13} | {p50:6.0f} | {p95:6.0f} |")


if __name__ == "__main__":
    main()
