"""The real app on a clock that the test moves, paired as far as it knows."""

import time
from contextlib import closing

import pytest

from tests.phone.stand_ins import Pc
from tests.support.payloads import BASH, claude, cursor
from tests.support.simulation import Simulation
from tray_monitor.core import sync
from tray_monitor.core.phone import would_be_missed
from tray_monitor.store import history, outbox

SCRIPTED = {"env": {"CLAUDE_CODE_SESSION_ATTENDED": 0}}
AT_THE_PC = "suppressed: at the PC"


class Desk:
    def __init__(self, simulation):
        self.simulation, self.pc = simulation, simulation.pc

    def turn(self, end="Stop", id="s-1", **options):
        number = str(self.simulation.now_us)
        self.simulation.send(*claude("UserPromptSubmit", id, number), **options)
        self.simulation.send(*claude(end, id, number, **BASH), **options)

    def after(self, seconds):
        self.simulation.sleep(seconds)
        self.simulation.parts.phone.review()

    def traces(self):
        """Once a server has pushed what was released."""
        database = self.simulation.parts.database
        for _, each in list(outbox.records_after(database, 0, 1000)):
            if isinstance(each, sync.AlertRecord) and each.phone_us:
                history.record_delivery(database, history.alert_id(database, each.uid), "push", "sent")
        return [alert["channels"].get("phone") for alert in self.simulation.history()["alerts"]]

    def released(self):
        """As the server will hear of it."""
        records = outbox.records_after(self.simulation.parts.database, 0, 1000)
        return [(each.kind, each.runs) for _, each in records if isinstance(each, sync.AlertRecord) and each.phone_us]


@pytest.fixture
def simulation(home):
    with closing(Simulation(home, pc=Pc(), server="http://127.0.0.1:9")) as simulation:
        yield simulation


@pytest.fixture
def desk(simulation):
    return Desk(simulation)


def test_with_no_phone_set_up_the_trace_does_not_speak_of_one(home):
    with closing(Simulation(home)) as simulation:
        simulation.send(*claude("PermissionRequest", **BASH))
        assert list(simulation.history()["alerts"][0]["channels"]) == ["toast"]


def test_an_alert_from_the_spool_goes_to_the_phone_though_the_link_has_not_started(desk, simulation):
    desk.pc.locked = True
    simulation.stop()
    desk.turn("PermissionRequest")
    simulation.start()
    assert desk.released() == [("needs_you", 1)]
    assert simulation.history()["alerts"][0]["channels"]["phone"] == "pending"


@pytest.mark.parametrize("away", [{"locked": True}, {"idle_s": 120}])
def test_an_unseen_result_waits_until_the_pc_is_left(desk, away):
    desk.turn()
    desk.after(600)
    assert (desk.traces(), desk.released()) == ([AT_THE_PC], [])
    vars(desk.pc).update(away)
    desk.after(2)
    desk.turn("StopFailure")
    desk.after(2)
    assert desk.traces() == ["sent: unseen when the PC was left", "sent: away from the PC"]
    assert desk.released() == [("done", 1), ("failed", 1)]


@pytest.mark.parametrize("how", ["clicked", "prompted", "closed", "deleted", "slept"])
def test_a_result_that_was_dealt_with_or_is_old_never_goes(desk, simulation, how):
    desk.turn()
    key = simulation.only()["key"]
    {
        "clicked": lambda: simulation.mark_seen([key]),
        "prompted": lambda: simulation.send(*claude("UserPromptSubmit", turn="next")),
        "closed": lambda: simulation.send(*claude("SessionEnd")),
        "deleted": lambda: simulation.delete(key),
        "slept": lambda: simulation.sleep(8 * 3600),
    }[how]()
    desk.pc.locked = True
    desk.after(2)
    assert (desk.traces(), desk.released()) == ([] if how == "deleted" else [AT_THE_PC], [])


def test_a_request_goes_after_a_minute_unless_it_was_answered(desk, simulation):
    desk.turn("PermissionRequest", "answered")
    desk.turn("PermissionRequest", "unanswered")
    desk.after(59)
    assert desk.released() == []
    simulation.send(*claude("SessionEnd", "answered"))
    desk.after(1)
    assert desk.traces() == [AT_THE_PC, "sent: still unanswered"]


def test_a_guess_that_cursor_waits_goes_only_once_the_pc_is_left(desk, simulation):
    simulation.send(*cursor("beforeSubmitPrompt", prompt="Fix it"))
    simulation.wait(300)
    assert desk.traces() == [AT_THE_PC]
    desk.pc.locked = True
    desk.after(2)
    assert desk.released() == [("quiet", 1)]


def test_what_waits_survives_a_restart_and_goes_once(desk, simulation):
    desk.turn("PermissionRequest")
    for _ in range(2):
        simulation.stop()
        simulation.start()
        desk.after(61)
    assert desk.released() == [("needs_you", 1)]


def test_scripted_failures_that_are_being_gathered_survive_a_restart(desk, simulation):
    desk.pc.locked = True
    for id in "abc":
        desk.turn("StopFailure", id, **SCRIPTED)
    simulation.restart()
    desk.after(30)
    assert desk.released() == [("failed", 3)]


def test_scripted_runs_send_only_failures_and_those_summed_up(desk, simulation):
    desk.pc.locked = True
    for id, end in enumerate(["Stop", "StopFailure", "StopFailure", "StopFailure"]):
        desk.turn(end, f"run-{id}", **SCRIPTED)
        simulation.send(*claude("SessionEnd", f"run-{id}"), **SCRIPTED)
    assert desk.traces() == ["suppressed: scripted runs send only failures", *["held: to be summed up"] * 3]
    desk.after(30)
    assert desk.traces()[1:] == [*["suppressed: summed up in a later alert"] * 2, "sent: away from the PC"]
    desk.turn("StopFailure", "later", **SCRIPTED)
    desk.after(200)
    assert desk.released() == [("failed", 3)]
    desk.after(100)
    assert desk.released() == [("failed", 3), ("failed", 1)]


@pytest.mark.parametrize(
    ("setting", "trace"),
    [
        ('muted_projects = ["shop"]', "suppressed: the project is muted"),
        ('quiet_hours = "22:00-07:00"', "suppressed: quiet hours"),
        ('phone = "never"', "suppressed: turned off in the settings"),
        ('phone = "always"', "sent"),
    ],
)
def test_the_settings_apply_to_the_phone(desk, simulation, home, setting, trace):
    home.settings.write_text(setting)
    simulation.now_us = int(time.mktime((2031, 1, 15, 23, 0, 0, 0, 0, -1))) * 1_000_000
    desk.turn("PermissionRequest")
    missed = would_be_missed(simulation.parts.conversations.records(), simulation.parts.rules.situation())
    assert (desk.traces(), missed) == ([trace], trace == "sent")


def test_a_pause_holds_what_was_already_waiting(desk, simulation):
    desk.turn("PermissionRequest")
    simulation.pause(3600)
    desk.after(61)
    assert (desk.traces(), desk.released()) == (["suppressed: notifications are paused"], [])


def test_a_plan_limit_goes_only_if_the_user_is_away_then(desk, simulation):
    for percent in (80, 95):
        limits = {"five_hour": {"used_percentage": percent, "resets_at": simulation.now_us // 1_000_000 + 8000}}
        simulation.send("claude", {"session_id": "s-1", "workspace": {}, "rate_limits": limits})
        desk.pc.locked = True
        desk.after(2)
    assert desk.traces() == [AT_THE_PC, "sent: away from the PC"]


def test_the_pc_is_kept_awake_only_if_asked_and_while_an_agent_works(desk, simulation, home):
    simulation.send(*claude("UserPromptSubmit"))
    assert not desk.pc.awake
    home.settings.write_text("keep_awake = true")
    simulation.send(*claude("PostToolUse", **BASH))
    assert desk.pc.awake
    simulation.send(*claude("Stop"))
    assert not desk.pc.awake
