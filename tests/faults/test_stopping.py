"""Quitting, reopening and damage may come at any moment."""

import asyncio

import pytest

from tests.support.app import WAIT_S
from tray_monitor.app.supervisor import Supervisor


@pytest.fixture
def app(home):
    app = Supervisor(home)
    yield app
    app.quit()
    assert app.wait(WAIT_S)


@pytest.mark.parametrize("turns", range(5))
def test_it_quits_though_a_job_is_woken_at_that_moment(app, turns):
    async def quit_and_wake(operations):
        await operations.importer.look()  # Meanwhile the import's own first look ends, and it goes to sleep.
        await operations.importer.look()
        app.quit()
        for _ in range(turns):
            await asyncio.sleep(0)
        await operations.follow_connections()

    app.start(None)
    app.submit(quit_and_wake)
    assert app.wait(WAIT_S)
