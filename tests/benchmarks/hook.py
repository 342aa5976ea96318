"""What one hook costs the agent, with the collector up and down."""

import os
import shlex
import subprocess
import sys
from contextlib import contextmanager

from tests.benchmarks import programs
from tests.benchmarks.scratch import TrayApp, scaled, scratch_home
from tests.benchmarks.table import Row, amount, compare
from tests.support.app import eventually
from tray_monitor.hook.deploy import deploy_hook
from tray_monitor.hook.spool import spooled
from tray_monitor.system.home import Home

PYTHON = sys._base_executable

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

# The app, answering without reading or storing the event: what the trip to it costs.
FORGETFUL_APP = """
from tray_monitor.cli.main import main
from tray_monitor.tracking.receiver import Receiver
Receiver.receive = lambda self, envelope, acknowledge: acknowledge()
main()
"""


@contextmanager
def forgetful_app(home):
    command = [sys.executable, "-c", FORGETFUL_APP, "run", "--headless"]
    variables = os.environ | {"TRAY_MONITOR_HOME": str(home.root)}
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL) as app:
        try:
            eventually(home.control.exists, timeout_s=60)
            yield
        finally:
            app.kill()


def measure_trip(home, empty, session, scale):
    with forgetful_app(home):
        ms = programs.medians_ms({"hook": programs.registered_hook(home), "empty": empty}, session, scaled(500, scale))
        programs.assert_nothing_spooled(home)
    return compare("Hook, answered by an app that stores nothing", ms["hook"], "ms", "empty C", ms["empty"])


def twin_command(home):
    """In a second `bin` of the same data folder, so that both hooks reach one collector."""
    name = deploy_hook(home, home.root / "no-such-program").name
    return [home.bin.rename(home.root / "twin-bin") / name, *programs.ARGUMENTS]


def through_sh(command):
    return ["/bin/sh", "-c", shlex.join(map(str, command))]


def measure(collector, native, python, session, scale):
    # Two passes, or Python would evict the C programs from the caches.
    ms = programs.medians_ms(native, session, scaled(500, scale))
    ms |= programs.medians_ms(python, session, scaled(50, scale))
    what, speed_up = f"Hook, collector {collector}", ms["urllib"] / ms["hook"]
    yield compare(what, ms["hook"], "ms", "empty C", ms["empty"], ratio_at_most=1.5)
    yield compare(f"{what}, by `sh -c`", ms["sh hook"], "ms", "empty C", ms["sh empty"], ratio_at_most=1.5)
    urllib = (amount(ms["urllib"], "ms"), f"{amount(ms['hook'], 'ms')}, our hook", speed_up)
    yield Row(f"A urllib hook, collector {collector}", *urllib, "ratio ≥ 20", speed_up >= 20)
    yield compare(f"Twin, collector {collector}", ms["twin"], "ms", "empty Python", ms["python"], ratio_at_most=1.5)


def run(scale):
    with scratch_home() as home:
        python = {
            "twin": twin_command(home),
            "python": [PYTHON, "-I", "-S", "-c", "pass"],
            "urllib": [PYTHON, "-I", "-c", URLLIB_HOOK, home.endpoint],
        }
        native = {"hook": programs.registered_hook(home), "empty": programs.empty_program()}
        native |= {f"sh {name}": through_sh(command) for name, command in native.items()}
        session = programs.Session()
        with TrayApp(home) as app:
            programs.time_ms(native["hook"], session.prompt())
            yield from measure("up", native, python, session, scale)
            assert app.only()["state"] == "working"
            programs.assert_nothing_spooled(home)
        yield measure_trip(Home(home.root.with_name("forgetful")), native["empty"], session, scale)
        yield from measure("down", native, python, session, scale)
        assert len(spooled(home)) > 2 * scaled(500, scale)
