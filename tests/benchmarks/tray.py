"""From the start of a hook until the tray has drawn the icon for its state."""

import time

from tests.benchmarks import programs
from tests.benchmarks.scratch import TrayApp, scaled, scratch_home
from tests.benchmarks.table import compare, percentile
from tests.support.app import WAIT_S

OTHERS = 19
BETWEEN_EVENTS_S = 0.1


def run(scale):
    with scratch_home() as home, TrayApp(home) as app:
        hook, empty = programs.registered_hook(home), programs.empty_program()
        session, *others = (programs.Session() for _ in range(1 + OTHERS))
        for each in (session, *others):
            programs.time_ms(hook, each.prompt())
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
        steps = [("PermissionRequest", "needs_you"), ("PostToolUse", "working")]
        drawn_ms, empty_ms = [], []
        for number in range(scaled(300, scale)):
            time.sleep(BETWEEN_EVENTS_S / 2)
            empty_ms.append(programs.time_ms(empty, b""))
            time.sleep(BETWEEN_EVENTS_S / 2)
            name, state = steps[number % 2]
            payload, start_s = session.event(name, **call), time.monotonic()
            programs.time_ms(hook, payload)
            while (glance := app.glances.get(timeout=WAIT_S))[0] < start_s or glance[1] != state:
                pass
            drawn_ms.append((glance[0] - start_s) * 1000)
    what = f"Hook start to the tray's icon, {1 + OTHERS} conversations, p95"
    yield compare(what, percentile(drawn_ms, 95), "ms", "empty C", percentile(empty_ms, 95), at_most=20)
