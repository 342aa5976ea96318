"""The server says so while the figures of a machine are still growing."""

import urllib.request

from tests.server.in_process import Machine
from tests.support.app import DIRECT, WAIT_S
from tests.web.client import next_event
from tray_monitor.core import sync
from tray_monitor.core.records import ImportProgress


def test_open_pages_hear_of_the_imports_of_the_machines_that_are_online(running):
    def progress():
        heard = next_event(stream)["import"]
        assert running.get("/api/v1/usage")["import"] == heard
        return heard and tuple(heard.values())

    desk, laptop = Machine(running, "a" * 16), Machine(running, "b" * 16)
    desk.send()
    laptop.send()
    headers = {"Authorization": f"Bearer {running.viewer}"}
    with DIRECT.open(urllib.request.Request(f"{running.url}/api/v1/events", headers=headers), timeout=WAIT_S) as stream:
        assert progress() is None
        desk.send(importing=ImportProgress(1, 10))
        assert progress() == (1, 10)
        laptop.send(importing=ImportProgress(20, 200))
        assert progress() == (21, 210)
        desk.send()
        assert progress() == (20, 200)
        running.pass_time(sync.OFFLINE_AFTER_S)
        assert progress() is None
