"""A live row that the user dismisses. Payloads are composed."""

import pytest

from tests.support.claude_client import Client
from tests.support.payloads import BASH, cursor
from tests.support.turns import turns, waited_s


def dismiss(simulation):
    simulation.now_us += 1000
    simulation.dismiss([simulation.only()["key"]])


def listed(simulation):
    return [row.conversation.state for row in simulation.overview().rows]


@pytest.fixture
def dismissed(simulation):
    """At a dialog that had been open for 3 s."""
    client = Client(simulation)
    client.hook("UserPromptSubmit")
    client.hook("PermissionRequest", **BASH)
    client.status("waiting", waitingFor="permission prompt")
    simulation.wait(3)
    dismiss(simulation)
    return client


def test_it_is_unknown_and_off_the_list_and_its_wait_has_stopped(dismissed, simulation):
    simulation.wait(600)
    simulation.restart()
    assert (simulation.state(), listed(simulation), simulation.screen.showing) == ("unknown", [], {})
    assert (waited_s(simulation), simulation.alerts()) == (3, ["needs_you"])


def test_a_reminder_of_the_same_dialog_does_not_bring_it_back(dismissed, simulation):
    dismissed.hook("Notification", notification_type="permission_prompt")
    dismissed.status("waiting", waitingFor="permission prompt")
    simulation.wait(5)
    assert (listed(simulation), simulation.alerts()) == ([], ["needs_you"])


@pytest.mark.parametrize(
    ("sign", "state", "alerts"),
    [
        ("busy", "working", []),
        ("PostToolUse", "working", []),
        ("UserPromptSubmit", "working", []),
        ("PermissionRequest", "needs_you", ["needs_you"]),
        ("Stop", "done", ["done"]),
    ],
)
def test_a_sign_of_life_brings_it_back(dismissed, simulation, sign, state, alerts):
    simulation.wait(10)
    dismissed.status(sign) if sign == "busy" else dismissed.hook(sign, **BASH)
    simulation.wait(0.5)
    assert (listed(simulation), simulation.alerts()[1:]) == ([state], alerts)


@pytest.mark.parametrize("end", ["killed", "closed", "idle"])
def test_to_be_found_stopped_does_not_bring_it_back(dismissed, simulation, end):
    ends = {
        "killed": dismissed.process.kill,
        "closed": lambda: dismissed.hook("SessionEnd"),
        "idle": lambda: dismissed.status("idle"),
    }
    simulation.wait(600)
    ends[end]()
    simulation.wait(10)
    assert (listed(simulation), turns(simulation)) == ([], [("interrupted", {"needs_you": 3})])


def test_a_request_that_outlasted_its_turn_does_not_turn_into_a_done_alert(simulation):
    client = Client(simulation)
    client.hook("PermissionRequest", agent_id="a1", **BASH)
    dismiss(simulation)
    assert (simulation.state(), listed(simulation), simulation.alerts()) == ("unknown", [], ["needs_you"])


def test_a_silent_row_loses_its_toast_and_its_silence_was_not_work(simulation):
    simulation.send(*cursor("beforeSubmitPrompt"))
    simulation.wait(20)
    simulation.send(*cursor("postToolUse"))
    simulation.wait(900)
    assert list(simulation.screen.showing.values()) == ["quiet"]
    dismiss(simulation)
    simulation.wait(2 * 86_400)
    assert (listed(simulation), simulation.screen.showing, simulation.alerts()) == ([], {}, ["quiet"])
    assert turns(simulation) == [("unknown", {"working": 20})]
