"""What a long past costs: at start, in memory, for a hook, and for each of the dashboard's pages."""

import statistics
import subprocess
import sys
import time
from urllib.parse import quote

from tests.benchmarks import programs
from tests.benchmarks.scratch import TrayApp, scaled, scratch_home
from tests.benchmarks.stores import EVENTS_EACH, RESPONSES_EACH, write_history, write_usage
from tests.benchmarks.table import compare, limit
from tests.support.app import eventually
from tests.web.client import Page, next_event
from tray_monitor.hook.spool import spooled
from tray_monitor.system.home import Home

USUAL_CONVERSATIONS, USUAL_DAYS, STILL_OPEN = 1000, 89, 50
IMPORTS = "import aiohttp.web, pystray, PIL.Image, sqlite3"
USAGE_PAGES = {
    "Usage, today": "usage?by=agent&days=1",
    "Usage, 30 days by project": "usage?by=project&days=30",
    "Usage, all time by day": "usage",
    "Usage, a year by model": "usage?by=model&days=365&step=week",
    "Usage, a year by project": "usage?by=project&days=365&step=week",
    "Usage, all time by project and day": "usage?by=project",
    "Usage, the 50 most expensive conversations of all time": "usage?by=conversation&limit=50&step=month",
}


def start_s(app):
    """Until a real hook has been answered."""
    hook, payload = programs.registered_hook(app.home), programs.Session().event("SessionEnd")
    begin_s = time.perf_counter()
    app.launch()
    while not app.home.control.exists():
        time.sleep(0.002)
    programs.time_ms(hook, payload)
    elapsed_s = time.perf_counter() - begin_s
    eventually(lambda: spooled(app.home), [])
    app.kill()
    return elapsed_s


def imports_s():
    begin_s = time.perf_counter()
    subprocess.run([sys.executable, "-c", IMPORTS], env={"PYSTRAY_BACKEND": "dummy"}, check=True)
    return time.perf_counter() - begin_s


def measure_start(name, app, scale):
    pairs = [(start_s(app), imports_s()) for _ in range(scaled(9, scale, least=1))]
    ours_s, baseline_s = map(statistics.median, zip(*pairs, strict=True))
    return compare(f"Start to first event, {name}", ours_s, "s", "importing its libraries", baseline_s, at_most=1)


def measure_growth(name, usual, large, scale):
    """Both apps run at once, and their hooks take turns."""
    hooks, session = {app: programs.registered_hook(app.home) for app in (usual, large)}, programs.Session()
    for hook in hooks.values():
        programs.time_ms(hook, session.prompt())
    ms = programs.medians_ms(hooks, session, scaled(1000, scale))
    for app in hooks:
        programs.assert_nothing_spooled(app.home)
    yield compare(f"Hook, {name}", ms[large], "ms", "with a tenth", ms[usual], ratio_at_most=1.1)
    yield compare(f"Memory, {name}", large.memory_mib(), "MiB", "with a tenth", usual.memory_mib(), ratio_at_most=1.05)


def fetch_ms(page, path):
    start = time.perf_counter()
    with page.open("GET", f"/api/v1/{path}") as response:
        assert response.status == 200
        next_event(response) if path == "events" else response.read()
    return (time.perf_counter() - start) * 1000


def sign_in(app):
    return Page(app.request("POST", "/api/v1/link")["link"]).sign_in()


def measure_pages(app, responses, scale):
    page = sign_in(app)
    paths = {
        "Now": "events",
        "one conversation": f"conversations/{page.api('GET', 'search')['conversations'][-1]['key']}",
        "History, a common word": f"search?q={quote('索引')}",
        "History, no match": f"search?q={quote('없음')}",
    }
    yield from measure_paths(page, paths, responses, scale)


def measure_paths(page, paths, responses, scale):
    slowest_first_ms = 0
    for name, path in paths.items():
        first_ms, *others = (fetch_ms(page, path) for _ in range(1 + scaled(20, scale)))
        slowest_first_ms = max(slowest_first_ms, first_ms)
        yield limit(f"Page data, {responses:,} responses: {name}", statistics.median(others), "ms", 200)
    yield limit("The slowest of their first requests", slowest_first_ms, "ms", 200)
    assert page.api("GET", "usage")["total"]["responses"] == responses


def measure_usage(home, conversations, scale):
    """They are spread over a year, and each has five waits."""
    home.create()
    write_usage(home, conversations, 365)
    with TrayApp(home) as app:
        yield from measure_paths(sign_in(app), USAGE_PAGES, conversations * RESPONSES_EACH, scale)


def run(scale):
    count = scaled(USUAL_CONVERSATIONS, scale)
    with scratch_home() as empty:
        usual, year, large = (TrayApp(Home(empty.root.with_name(name))) for name in ("usual", "year", "large"))
        for app, times, days in ((usual, 1, USUAL_DAYS), (year, 4, 365), (large, 10, USUAL_DAYS)):
            app.home.create()
            write_history(app.home, times * count, days, scaled(STILL_OPEN, scale))
        name = f"{10 * count * EVENTS_EACH:,} events stored"
        yield measure_start("no history", TrayApp(empty), scale)
        yield measure_start(f"a year of history ({4 * count * EVENTS_EACH:,} events)", year, scale)
        yield measure_start(name, large, scale)
        with usual, large:
            yield from measure_growth(name, usual, large, scale)
            yield from measure_pages(large, 10 * count * RESPONSES_EACH, scale)
        yield from measure_usage(Home(empty.root.with_name("usage")), 10 * count, scale)
