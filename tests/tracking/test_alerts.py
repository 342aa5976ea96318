import time

import pytest

from tests.support.payloads import BASH, claude
from tray_monitor.core.records import HOUR_US, PlanLimit
from tray_monitor.web.document_parts import iso_time
from tray_monitor.web.documents import now_document


def turn(simulation, seconds=0, id="s-1", end="Stop", **options):
    number = str(simulation.now_us)
    simulation.send(*claude("UserPromptSubmit", id, number), **options)
    simulation.sleep(seconds)
    simulation.send(*claude(end, id, number, **BASH), **options)


def traces(simulation):
    return [alert["channels"]["toast"] for alert in simulation.history()["alerts"]]


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("notify_done = false", "turned off in the settings"),
        ('muted_projects = ["shop"]', "the project is muted"),
        ("skip_turns_under_s = 10", "a short turn"),
        ("notify_scripted = false", "scripted runs are silenced"),
    ],
)
def test_a_held_alert_is_in_the_history_with_its_reason(simulation, home, setting, reason):
    home.settings.write_text(setting)
    turn(simulation, 5, env={"CLAUDE_CODE_SESSION_ATTENDED": 0})
    assert (traces(simulation), simulation.screen.alerts) == ([f"suppressed: {reason}"], [])


def test_a_long_turn_and_a_short_failure_are_not_skipped(simulation, home):
    home.settings.write_text("skip_turns_under_s = 10")
    turn(simulation, 11)
    turn(simulation, 1, end="StopFailure")
    assert [alert.kind for alert in simulation.screen.alerts] == ["done", "failed"]


@pytest.mark.parametrize("hours", ["22:00-07:00", "２２：００〜７：００"])
@pytest.mark.parametrize(("hour", "quiet"), [(21, False), (22, True), (3, True), (7, False)])
def test_quiet_hours_go_by_local_time_across_midnight(simulation, home, hours, hour, quiet):
    home.settings.write_text(f'quiet_hours = "{hours}"', encoding="utf-8")
    simulation.now_us = int(time.mktime((2031, 1, 15, hour, 0, 1, 0, 0, -1))) * 1_000_000
    turn(simulation)
    assert (traces(simulation) == ["suppressed: quiet hours"]) == quiet


def test_a_pause_survives_a_restart_and_ends_by_itself(simulation):
    simulation.pause(3600)
    simulation.restart()
    turn(simulation)
    simulation.sleep(3601)
    turn(simulation)
    assert (traces(simulation)[0], len(simulation.screen.alerts)) == ("suppressed: notifications are paused", 1)


def test_the_icon_shows_the_most_urgent_state_and_finished_rows_leave_it(simulation):
    def icon():
        return simulation.overview().state.value, simulation.overview().count

    simulation.send(*claude("UserPromptSubmit", "working"))
    for id, end in (("a", "Stop"), ("b", "Stop"), ("c", "StopFailure"), ("d", "PermissionRequest")):
        turn(simulation, id=id, end=end)
    assert [row.conversation.id for row in simulation.overview().rows] == ["d", "c", "b", "a", "working"]
    assert icon() == ("needs_you", 1)
    simulation.mark_seen([row.conversation.key for row in simulation.overview().rows[:2]])
    assert icon() == ("needs_you", 1)
    simulation.send(*claude("SessionEnd", "d"))
    assert icon() == ("done", 2)
    simulation.sleep(1801)
    assert icon() == ("working", 1)


def test_a_window_of_299_minutes_is_the_5_hour_one_and_has_its_forecast(simulation):
    now_us = simulation.now_us
    for minutes, percent in ((299, 80), (300, 81), (299, 90)):
        simulation.parts.limits.note([PlanLimit("codex", minutes, percent, now_us + 2 * HOUR_US, now_us)])
    simulation.restart()
    [limit] = now_document(simulation.parts.status())["limits"]
    assert (limit["used_percent"], limit["reached_at"]) == (90, iso_time(now_us + HOUR_US // 3))
    assert (simulation.usage()["limits"], simulation.alerts()) == ([limit], ["limit"])
