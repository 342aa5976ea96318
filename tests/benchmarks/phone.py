"""How long an event takes from the start of its hook, through the server, to the phone's page.

python -m tests.benchmarks.phone [--rounds N]

Needs Playwright, and Chromium on PATH. The app, the server and a browser of a phone's size run on loopback. One
conversation goes back and forth between "working" and "needs you". The target is 250 ms at p95.
"""

import argparse
import os
import statistics
import time

from tests.benchmarks.dashboard import BETWEEN_EVENTS_MS, WARM_UP_ROUNDS, WATCH
from tests.browser.chats import Chat
from tests.browser.chromium import PHONE, expect, launched, scratch_app
from tests.browser.finding import titles
from tests.support.server import Server


def measure(browser, app, server, rounds):
    """For each event, the milliseconds until the page changed and until it was drawn."""
    server.connect(app)
    chat = Chat().prompt("Fix the login test")
    page = browser.new_page(**PHONE)
    page.goto(f"{server.url}/#code={server.invite('viewer')}")
    expect(titles(page)).to_have_count(1)
    key, times = app.only()["key"], []
    for number in range(WARM_UP_ROUNDS + rounds):
        state, send = [("needs_you", chat.ask), ("working", chat.use)][number % 2]
        page.evaluate(WATCH, [key, state])
        page.wait_for_timeout(BETWEEN_EVENTS_MS)
        start_ms = time.time() * 1000
        send()
        times.append([at_ms - start_ms for at_ms in page.evaluate("window.arrival")])
    return times[WARM_UP_ROUNDS:]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = parser.parse_args().rounds
    with launched() as browser, scratch_app() as app:
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        server = Server(app.home.root.with_name("host"))
        server.start()
        try:
            app.start()
            times = measure(browser, app, server, rounds)
        finally:
            server.close()
        print(f"Chromium {browser.version}, {os.cpu_count()} cores, {rounds} events")
    print("| Hook start to | p50 ms | p95 ms |")
    print("| ------------- | -----: | -----: |")
    for stage, column in zip(("page changed", "frame drawn"), zip(*times, strict=True), strict=True):
        print(f"| {stage:13} | {statistics.median(column):6.0f} | {statistics.quantiles(column, n=20)[-1]:6.0f} |")


if __name__ == "__main__":
    main()
