"""The one interface through which the tray, the dashboard and the command line connect agents."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.registration.files import file_of, write
from tray_monitor.connect.connector import Connector, Target
from tray_monitor.core.messages import UserError


def test_changes_from_many_threads_are_made_one_at_a_time(home):
    original, connector = write("claude", {"model": "haiku"}), Connector(home)
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(lambda change: change(), [connector.connect, connector.disconnect] * 8))
    assert [each.detail for report in reports for each in report.connections if each.refused] == []
    connector.disconnect()
    assert file_of("claude").read_bytes() == original


def test_the_app_is_told_of_every_change_even_one_that_fails_but_not_of_a_look(home):
    told = []
    connector = Connector(home, lambda: told.append(True))
    connector.inspect()
    assert told == []
    for change in (connector.connect, connector.repair, connector.disconnect):
        change(Target(["claude"]))
        with pytest.raises(UserError, match="folder_not_absolute"):
            change(Target(["claude"], "relative"))
    assert len(told) == 6
