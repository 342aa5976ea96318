"""Waiting time is booked on the local days on which it passed."""

from datetime import date, timedelta

import pytest

from tests.support.payloads import BASH, claude
from tray_monitor.core.records import HOUR_US
from tray_monitor.system.local_time import local_day, start_of_day_us
from tray_monitor.web.usage_document import usage_document


@pytest.mark.parametrize("answered", [False, True])
def test_a_wait_across_midnight_is_split_even_if_it_began_before_the_range(simulation, answered):
    def waited(days):
        document = usage_document(simulation.monitor.database, "day", simulation.now_us, days)
        return [(each["day"], round(each["waited_s"] / 60)) for each in document["days"]]

    second = date.fromisoformat(local_day(simulation.now_us)) + timedelta(days=2)
    first = second - timedelta(days=1)
    simulation.now_us = start_of_day_us(second) - HOUR_US
    simulation.send(*claude("UserPromptSubmit", prompt="Fix it"))
    simulation.send(*claude("PermissionRequest", **BASH))
    simulation.sleep(3 * 3600)
    if answered:
        simulation.send(*claude("SessionEnd"))
        simulation.sleep(3600)
    assert waited(None) == waited(2) == [(str(first), 60), (str(second), 120)]
    assert waited(1) == [(str(second), 120)]
