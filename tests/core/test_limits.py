import pytest

from tray_monitor.core.limits import forecast_ends_us, reached_at_us, window_length
from tray_monitor.core.records import MINUTE_US, PlanLimit

START_US = 1_800_000_000_000_000


@pytest.mark.parametrize(
    ("minutes", "length"),
    [
        *((minutes, ("hours", 5)) for minutes in (299, 300, 301)),
        *((minutes, ("week", 1)) for minutes in (10_079, 10_080)),
        (1439, ("days", 1)),
        (43_200, ("days", 30)),
        (90, ("minutes", 90)),
        (1, ("minutes", 1)),
    ],
)
def test_a_window_has_the_length_that_people_say(minutes, length):
    assert window_length(minutes) == length


@pytest.mark.parametrize(
    ("used", "reported", "now", "reached"),
    [
        pytest.param(50, 60, 60, 120, id="twice the time for twice the use"),
        pytest.param(50, 60, 85, 120, id="the time does not drift while the report ages"),
        pytest.param(60, 15, 15, 25, id="half the limit is no sliver"),
        pytest.param(40, 150, 150, None, id="it lasts until the reset"),
        pytest.param(50, 150, 150, None, id="it lasts exactly"),
        pytest.param(20, 10, 10, None, id="a sliver of the window"),
        pytest.param(90, 2, 2, None, id="one burst"),
        pytest.param(50, 60, 95, None, id="a stale report"),
        pytest.param(50, 60, 10, None, id="a report from the future"),
        pytest.param(95, 95, 101, None, id="it would be in the past"),
        pytest.param(100, 60, 60, None, id="it is reached already"),
        pytest.param(0, 60, 60, None, id="nothing is used"),
        pytest.param(float("nan"), 60, 60, None, id="no number"),
        pytest.param(1e-320, 60, 60, None, id="next to nothing is used"),
        pytest.param(50, -20, -20, None, id="the reset is more than a window away"),
    ],
)
@pytest.mark.parametrize("window", [299, 300])
def test_the_forecast_in_minutes_from_the_start_of_the_window(window, used, reported, now, reached):
    limit = PlanLimit("codex", window, used, START_US + 300 * MINUTE_US, START_US + reported * MINUTE_US)
    assert reached_at_us(limit, START_US + now * MINUTE_US) == (reached and START_US + reached * MINUTE_US)


@pytest.mark.parametrize("used", [50, 90])
def test_a_forecast_says_when_it_ends(used):
    limit = PlanLimit("codex", 300, used, START_US + 240 * MINUTE_US, START_US)
    ends_us = forecast_ends_us(limit, START_US)
    assert [reached_at_us(limit, ends_us + offset) is None for offset in (-1, 1)] == [False, True]


def test_without_a_reset_time_the_start_of_the_window_is_unknown():
    assert reached_at_us(PlanLimit("codex", 300, 80, None, START_US), START_US) is None
