"""Quitting, reopening and damage may come at any moment."""

import asyncio
import sqlite3

import pytest

from tests.support.app import WAIT_S, eventually
from tests.support.payloads import claude, cursor
from tray_monitor.app.supervisor import Supervisor
from tray_monitor.app.wiring import take_in_spool
from tray_monitor.store import damage
from tray_monitor.store.database import Database
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.renaming import Renaming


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


def test_an_operation_that_comes_before_the_parts_waits_for_them(app):
    app.submit(lambda operations: operations.pause(None))
    app.start(None)
    eventually(lambda: (app.snapshot().paused_until_us > 0, app.snapshot().problems), (True, ()))


def test_an_operation_that_is_under_way_ends_before_the_parts_do(app):
    async def pause_slowly(operations):
        app.reopen()
        for _ in range(1000):
            await asyncio.sleep(0)
        await operations.pause(None)

    app.start(None)
    first = app.parts
    app.submit(pause_slowly)
    eventually(lambda: app.parts not in (None, first))
    assert (app.snapshot().paused_until_us > 0, app.snapshot().problems) == (True, ())


def test_an_event_that_comes_as_the_parts_stop_is_left_for_the_next_start(simulation):
    simulation.parts.intake.close()
    simulation.send(*cursor("stop", status="completed"))
    assert simulation.conversations() == []
    simulation.restart()
    assert (simulation.state(), simulation.alerts()) == ("done", ["done"])


def test_damage_that_only_a_listener_meets_is_reported(simulation, home):
    def meet_garbled_record():
        raise damage.corruption("malformed record")

    simulation.parts.changed.listen(meet_garbled_record)
    simulation.parts.changed()
    assert home.damage_mark.exists()


@pytest.mark.parametrize("met_by", ["an operation", "a job's reader"])
def test_damage_that_no_statement_of_the_app_meets_is_mended_at_once(app, home, monkeypatch, met_by):
    async def meet_garbled_record(_):
        if met_by == "an operation":
            raise damage.corruption("malformed record")
        if not damage.kept_aside(home):
            with Database.reading(home):
                raise damage.corruption("malformed record")
        await asyncio.Event().wait()

    monkeypatch.setattr("tray_monitor.app.housekeeping.Housekeeping.run", lambda _: asyncio.Event().wait())
    if met_by == "an operation":
        app.submit(meet_garbled_record)
    else:
        monkeypatch.setattr(Renaming, "run", meet_garbled_record)
    app.start(None)
    eventually(lambda: [each.code for each in app.snapshot().problems], ["database_rescued_and_kept"])


def test_an_event_that_the_store_rejects_holds_up_none_of_its_neighbours(simulation, monkeypatch):
    def apply(self, agent, report, real=Conversations.apply):
        if report.conversation == "rejected":
            raise sqlite3.IntegrityError
        real(self, agent, report)

    monkeypatch.setattr(Conversations, "apply", apply)
    simulation.stop()
    for id in ("rejected", "sound"):
        simulation.send(*cursor("stop", id, status="completed"))
    simulation.start()
    assert [each["id"] for each in simulation.conversations()] == ["sound"]


@pytest.mark.parametrize("ending", [(), ("SessionEnd",)])
def test_what_a_command_takes_in_alerts_once_at_the_next_start(simulation, home, ending):
    simulation.stop()
    for event in ("UserPromptSubmit", "Stop", *ending):
        simulation.send(*claude(event))
    take_in_spool(home)
    simulation.start()
    simulation.restart()
    assert simulation.alerts() == ["done"]
