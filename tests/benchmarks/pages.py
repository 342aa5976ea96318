"""From the start of a hook until Chromium has drawn it: on the dashboard, and on a phone's page through a server.

One conversation goes back and forth between "working" and "needs you". The page notes the time, by the same clock.
"""

import importlib.util
import time

from tests.benchmarks.programs import WARM_UP_ROUNDS
from tests.benchmarks.scratch import Missing, TrayApp, need, scaled, scratch_home
from tests.benchmarks.table import limit, percentile
from tests.browser import samples
from tests.browser.chats import Chat
from tests.browser.chromium import DESKTOP, PHONE, expect, launched, new_link
from tests.browser.finding import titles
from tests.support.server import Server

BETWEEN_EVENTS_MS = 150
CROWD = 50

WATCH = """([key, state]) => {
    window.arrival = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
            if (!document.querySelector(`[data-group=${state}] #row-${key}`)) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
        });
        observer.observe(document.body, { childList: true, subtree: true });
    });
}"""


def chromium():
    need("chromium")
    if not importlib.util.find_spec("playwright"):
        raise Missing("Playwright")
    return launched()


def drawn_p95_ms(app, page, conversations, scale):
    chat = Chat().prompt("Fix the login test")
    expect(titles(page)).to_have_count(conversations)
    [key] = [each["key"] for each in app.conversations() if each["id"] == chat.id]
    times = []
    for number in range(WARM_UP_ROUNDS + scaled(150, scale)):
        state, send = [("needs_you", chat.ask), ("working", chat.use)][number % 2]
        page.evaluate(WATCH, [key, state])
        page.wait_for_timeout(BETWEEN_EVENTS_MS)
        start_ms = time.time() * 1000
        send()
        times.append(page.evaluate("window.arrival") - start_ms)
    return percentile(times[WARM_UP_ROUNDS:], 95)


def measure_dashboard(browser, scale):
    with scratch_home() as home, browser.new_page(**DESKTOP) as page:
        samples.write_crowd(home, CROWD - 1)
        with TrayApp(home) as app:
            page.goto(new_link(app))
            p95_ms = drawn_p95_ms(app, page, CROWD, scale)
    return limit(f"Hook start to the drawn dashboard, {CROWD} conversations, p95", p95_ms, "ms", 100)


def measure_phone(browser, scale):
    with scratch_home() as home, TrayApp(home) as app, browser.new_page(**PHONE) as page:
        server = Server(home.root.with_name("host"))
        server.start()
        try:
            server.connect(app)
            page.goto(f"{server.url}/#code={server.invite('viewer')}")
            p95_ms = drawn_p95_ms(app, page, 1, scale)
        finally:
            server.close()
    return limit("Hook start to the phone's drawn page, p95", p95_ms, "ms", 250)


def run(scale):
    with chromium() as browser:
        yield measure_dashboard(browser, scale)
        yield measure_phone(browser, scale)
