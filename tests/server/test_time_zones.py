"""Days are each PC's own, wherever the server is."""

import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.server.in_process import Machine
from tests.support.payloads import BASH, claude
from tray_monitor.core import sync
from tray_monitor.core.records import HOUR_US, SECOND_US, Change, State, Usage
from tray_monitor.system import local_time

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="TZ does not name a zone on Windows")

LOS_ANGELES, TOKYO = "America/Los_Angeles", "Asia/Tokyo"


@pytest.fixture
def move_to(monkeypatch):
    """Sets this process's zone. The PC and the server share it, so each has it set while it works."""

    def move(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


def at_us(local, name):
    return int(datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(name)).timestamp()) * SECOND_US


def spend(machine, local, name, output, **batch):
    record = sync.ResponseRecord(
        machine.id + "0" * 16, "fifth", machine.id + local, at_us(local, name), local[:10], "", 0, Usage(output=output)
    )
    assert machine.send(record, **batch)[1]["rejected"] == []


def outputs(running, query):
    document = running.get(f"/api/v1/usage?{query}")
    return document["from"], document["to"], {row["day"]: row["output"] for row in document["rows"]}


@pytest.mark.slow
@pytest.mark.parametrize(("pc", "host"), [(LOS_ANGELES, "UTC"), ("Asia/Kolkata", "Pacific/Pago_Pago")])
def test_the_phone_shows_what_the_pc_shows(pair, move_to, pc, host):
    """A request waits across the PC's midnight on each of these days. The clocks of Los Angeles change between them."""
    simulation, year = pair.pc, datetime.now(UTC).year + 1
    move_to(pc)
    for day in ("10-10", "10-11", "10-30", "11-08"):
        simulation.sleep((at_us(f"{year}-{day} 23:40", pc) - simulation.now_us) / SECOND_US)
        pair.turn(f"c-{day}", f"g-{day}")
        simulation.send(*claude("PermissionRequest", day, **BASH))
        simulation.sleep(3600)
        simulation.send(*claude("SessionEnd", day))
    for hour in ("02", "19"):
        simulation.sleep((at_us(f"{year}-11-09 {hour}:00", pc) - simulation.now_us) / SECOND_US)
        move_to(pc)
        pair.turn("c-last", f"g-{hour}")
        pair.server.now_us = simulation.now_us
        pair.forward()
        queries = [{"days": 1}, {"days": 30}, {"by": "week"}, {"by": "month", "days": 7}, {}]
        on_pc = [simulation.usage(**{"by": "day"} | query) for query in queries]
        assert (on_pc[0]["today"], on_pc[0]["waited_s"]) == (f"{year}-11-09", 2400)
        assert (on_pc[1]["from"], on_pc[1]["days"][0]["waited_s"]) == (f"{year}-10-11", 3600)
        move_to(host)
        texts = ("&".join(f"{name}={value}" for name, value in query.items()) for query in queries)
        assert [pair.server.get(f"/api/v1/usage?{text}") for text in texts] == on_pc


def test_today_is_each_pcs_own_and_goes_on_while_it_is_offline(running, move_to):
    running.now_us = at_us("2027-03-13 20:00", LOS_ANGELES)
    west, east = Machine(running, "a" * 16), Machine(running, "b" * 16)
    for machine, name, output in ((east, TOKYO, 100), (west, LOS_ANGELES, 1)):
        move_to(name)
        running.pass_time(1)
        zone = local_time.local_zone(running.now_us)
        for local in ("2027-03-12 12:00", "2027-03-13 12:00", *["2027-03-14 12:00"] * (name == TOKYO)):
            spend(machine, local, name, output, zone=zone)
    move_to("Pacific/Pago_Pago")
    assert outputs(running, "days=1") == ("2027-03-13", "2027-03-14", {"2027-03-13": 1, "2027-03-14": 100})
    assert outputs(running, "days=2")[2] == {"2027-03-12": 1, "2027-03-13": 101, "2027-03-14": 100}
    for by in ("project", "conversation"):
        assert running.get(f"/api/v1/usage?days=1&by={by}")["total"]["output"] == 101
    assert outputs(running, "since=2027-03-13&until=2027-03-13")[2] == {"2027-03-13": 101}
    # Both are off when the clocks of Los Angeles go forward, and it was the last to be heard from.
    for local, today in (("2027-03-14 23:59", "2027-03-14"), ("2027-03-15 00:01", "2027-03-15")):
        running.pass_time((at_us(local, LOS_ANGELES) - running.now_us) // SECOND_US)
        assert running.get("/api/v1/usage")["today"] == today


@pytest.mark.parametrize("name", [LOS_ANGELES, TOKYO, "Pacific/Auckland"])
def test_the_zone_of_an_old_pc_is_told_from_its_responses(running, move_to, name):
    move_to("UTC")
    machine = Machine(running)
    for local, output in (("2027-01-11 09:00", 1), ("2027-01-11 21:00", 2), ("2027-01-12 08:00", 4)):
        running.now_us = at_us(local, name)
        spend(machine, local, name, output)
    asked_us = running.now_us
    running.now_us += 11 * HOUR_US
    changes = [Change(State.NEEDS_YOU, asked_us), Change(State.DONE, running.now_us)]
    machine.send(sync.TimelineRecord(machine.id + "0" * 16, changes))
    assert outputs(running, "days=1") == ("2027-01-12", "2027-01-12", {"2027-01-12": 4})
    assert running.get("/api/v1/usage?days=1")["waited_s"] == 11 * 3600
    running.pass_time(12 * 3600)
    assert outputs(running, "days=1") == ("2027-01-13", "2027-01-13", {})


def test_a_pc_that_flies_west_keeps_what_it_used_tomorrow(pair, move_to):
    simulation, year = pair.pc, datetime.now(UTC).year + 1
    simulation.sleep((at_us(f"{year}-06-02 01:00", TOKYO) - simulation.now_us) / SECOND_US)
    for name in (TOKYO, LOS_ANGELES):
        move_to(name)
        pair.turn(name, name)
        pair.server.now_us = simulation.now_us
        pair.forward()
    move_to("UTC")
    assert outputs(pair.server, "days=1") == (
        f"{year}-06-01",
        f"{year}-06-02",
        {f"{year}-06-01": 10, f"{year}-06-02": 10},
    )


def test_a_server_with_no_machine_has_the_date_of_utc(running, move_to):
    move_to(TOKYO)
    running.now_us = at_us("2027-01-11 20:00", "UTC")
    assert running.get("/api/v1/usage")["today"] == "2027-01-11"
