"""Waiting time is booked on the local days on which it passed."""

import random
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise

import pytest

from tests.support.payloads import BASH, claude
from tray_monitor.core.records import HOUR_US, SECOND_US, Change, State
from tray_monitor.core.usage_query import UsageQuery
from tray_monitor.core.zones import Zone
from tray_monitor.store import timelines, twins
from tray_monitor.store.database import Database
from tray_monitor.store.waits import waits_by_day
from tray_monitor.system.local_time import local_day
from tray_monitor.web.usage_document import usage_document


@pytest.mark.parametrize("answered", [False, True])
def test_a_wait_across_midnight_is_split_even_if_it_began_before_the_range(simulation, answered):
    def waited(days):
        document = usage_document(simulation.parts.database, UsageQuery(days=days), simulation.now_us)
        return [(each["day"], round(each["waited_s"] / 60)) for each in document["days"]]

    second = date.fromisoformat(local_day(simulation.now_us)) + timedelta(days=2)
    first = second - timedelta(days=1)
    simulation.now_us = int(datetime.combine(second, time()).timestamp()) * SECOND_US - HOUR_US
    simulation.send(*claude("UserPromptSubmit", prompt="Fix it"))
    simulation.send(*claude("PermissionRequest", **BASH))
    simulation.sleep(3 * 3600)
    if answered:
        simulation.send(*claude("SessionEnd"))
        simulation.sleep(3600)
    assert waited(None) == waited(2) == [(str(first), 60), (str(second), 120)]
    assert waited(1) == [(str(second), 120)]


@pytest.mark.parametrize("seed", range(5))
def test_the_stored_waits_follow_changes_that_come_late_go_and_move(home, seed):
    """The clocks go back across midnight on the third day, so that a date returns."""
    chance, database, keys = random.Random(seed), Database.open(home), ["a" * 32, "a" * 31 + "b"]
    start_us = int(datetime(2026, 3, 1, tzinfo=UTC).timestamp()) * SECOND_US
    zone = Zone(3 * 3600, ((start_us + 46 * HOUR_US, 3600),))
    for _ in range(60):
        key, at_us = chance.choice(keys), start_us + chance.randrange(0, 120, 5) * HOUR_US
        if (draw := chance.random()) < 0.85:
            timelines.insert_changes(database, key, [Change(chance.choice((State.NEEDS_YOU, State.WORKING)), at_us)])
        elif draw < 0.9:
            timelines.delete_changes(database, key, at_us)
        elif draw < 0.95:
            twins.delete_changes(database, key, [], at_us)
        else:
            twins.hand_over(database, *chance.sample(keys, 2), at_us)
        changes = database.execute("SELECT * FROM changes ORDER BY conversation, at_us, rowid").fetchall()
        first, last = sorted(date(2026, 3, chance.randint(1, 6)) for _ in range(2))
        by_hand = Counter()
        for (own, from_us, state), (next_own, until_us, _) in pairwise(changes):
            for hour_us in range(from_us, until_us, HOUR_US) if (own, state) == (next_own, "needs_you") else ():
                offset_hours = 3 if hour_us < zone.changes[0][0] else 1
                day = datetime.fromtimestamp(hour_us // SECOND_US + offset_hours * 3600, UTC).date()
                if first <= day <= last:
                    by_hand[str(day)] += HOUR_US
        assert waits_by_day(database, zone, None, (first, last), lambda conversation: 0) == by_hand
    database.close()
