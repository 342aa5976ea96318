"""What one hook costs the agent, with the app up and down."""

import os
import sys

from tests.benchmarks import programs
from tests.benchmarks.scratch import TrayApp, scaled, scratch_home
from tests.benchmarks.table import Row, amount, compare
from tray_monitor.hook.deploy import deploy_hook
from tray_monitor.hook.spool import spooled

PYTHON = os.path.realpath(sys.executable)  # Outside the virtual environment, like the twin's.

# The obvious hook, doing the same delivery.
URLLIB_HOOK = """
import sys, time, urllib.request, uuid
data = sys.stdin.buffer.read()
header = f"tray-monitor-envelope 1\\nid {uuid.uuid4().hex}\\nwall_us {time.time_ns() // 1000}\\n"
header += f"monotonic_us {time.monotonic_ns() // 1000}\\n"
header += f"arg --forward-hook\\narg claude\\nhead {len(data)}\\ntail 0\\n\\n"
try:
    endpoint = dict(line.split() for line in open(sys.argv[1]))
    url, headers = f"http://127.0.0.1:{endpoint['port']}/hook/v1", {"Authorization": f"Bearer {endpoint['token']}"}
    urllib.request.urlopen(urllib.request.Request(url, header.encode() + data, headers), timeout=1).read()
except OSError:
    pass
print("{}", end="")
"""


def twin_command(home):
    """In a second `bin` of the same data folder, so that both hooks reach one collector."""
    name = deploy_hook(home, home.root / "no-such-program").name
    return [home.bin.rename(home.root / "twin-bin") / name, *programs.ARGUMENTS]


def measure(collector, native, python, session, scale):
    # Two passes, or Python would evict the C programs from the caches.
    ms = programs.medians_ms(native, session, scaled(500, scale))
    ms |= programs.medians_ms(python, session, scaled(50, scale))
    what, speed_up = f"Hook, collector {collector}", ms["urllib"] / ms["hook"]
    yield compare(what, ms["hook"], "ms", "empty C", ms["empty"])
    urllib = (amount(ms["urllib"], "ms"), f"{amount(ms['hook'], 'ms')}, our hook", speed_up)
    yield Row(f"A urllib hook, collector {collector}", *urllib, "ratio ≥ 25", speed_up >= 25)
    yield compare(f"Twin, collector {collector}", ms["twin"], "ms", "empty Python", ms["python"])


def run(scale):
    with scratch_home() as home:
        python = {
            "twin": twin_command(home),
            "python": [PYTHON, "-I", "-S", "-c", "pass"],
            "urllib": [PYTHON, "-I", "-c", URLLIB_HOOK, home.endpoint],
        }
        native = {"hook": programs.registered_hook(home), "empty": programs.empty_program()}
        session = programs.Session()
        with TrayApp(home) as app:
            programs.time_ms(native["hook"], session.prompt())
            yield from measure("up", native, python, session, scale)
            assert app.only()["state"] == "working"
            programs.assert_nothing_spooled(home)
        yield from measure("down", native, python, session, scale)
        assert len(spooled(home)) > scaled(500, scale)
