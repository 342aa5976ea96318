"""Where turns begin and end, and what counts as work. Payloads are composed, unless a recording is played."""

import random

import pytest

from tests.support.claude_client import Client
from tests.support.payloads import BASH, claude, claude_says, claude_transcript, codex, cursor
from tests.support.recordings import Recording
from tests.support.simulation import envelope
from tests.support.turns import turns
from tray_monitor.core.events import Dismissed, InputRequested, PromptSubmitted, Signal, ToolUsed, TurnEnded
from tray_monitor.core.journal import Journal, add_signals
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import Change, State
from tray_monitor.core.timeline import split_into_turns

HOUR_S = 3600


def test_each_queued_prompt_of_the_recording_is_a_turn(simulation):
    for _ in Recording("claude/queued-prompt").play(simulation):
        pass
    worked = [("done", 4), ("done", 4), ("interrupted", 3), ("done", 4)]
    assert turns(simulation) == [(outcome, {"working": seconds}) for outcome, seconds in worked]


@pytest.mark.parametrize("app_runs", [True, False])
@pytest.mark.parametrize("queued_id", ["p-1", "p-2"])
def test_a_queued_prompt_is_a_turn_by_the_hooks_alone(simulation, app_runs, queued_id):
    if not app_runs:
        simulation.stop()
    for event, turn, then_s in (
        ("UserPromptSubmit", "p-1", 5),
        ("UserPromptSubmit", queued_id, 5),
        ("Stop", "p-1", 70),
    ):
        simulation.send(*claude(event, turn=turn))
        simulation.wait(then_s)
    simulation.send(*claude("Stop", turn="p-2"))
    if not app_runs:
        simulation.start()
    assert turns(simulation) == [("done", {"working": 10}), ("done", {"working": 70})]
    assert simulation.alerts() == ["done"] * (2 if app_runs else 1)


def test_a_prompt_that_goes_to_the_model_with_a_tools_result_is_part_of_that_turn(simulation):
    for event in ("UserPromptSubmit", "UserPromptSubmit", "PostToolUse", "Stop"):
        simulation.send(*claude(event, **BASH))
        simulation.wait(5)
    simulation.send(*claude("PostToolUse", turn="p-2", **BASH))
    assert turns(simulation) == [("done", {"working": 15}), (None, {})]


def test_a_prompt_long_after_an_esc_that_the_app_missed_is_another_turn(simulation):
    client = Client(simulation)
    client.hook("UserPromptSubmit")
    client.status("busy")
    simulation.wait(10)
    simulation.stop()
    simulation.append(claude_transcript(), claude_says("[Request interrupted by user]"))
    simulation.sleep(8 * HOUR_S)
    client.hook("UserPromptSubmit", turn="p-2")
    client.status("busy")
    simulation.start()
    assert turns(simulation) == [("interrupted", {"working": 10}), (None, {})]


def pass_time(simulation, how, seconds):
    if how == "stopped":
        simulation.stop()
    (simulation.wait if how == "watching" else simulation.sleep)(seconds)


HOWS = ["watching", "asleep", "stopped"]


@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize("apart_s", [600, 8 * HOUR_S])
def test_two_cursor_prompts_with_no_stop_are_two_turns(simulation, how, apart_s):
    simulation.send(*cursor("beforeSubmitPrompt"))
    simulation.wait(20)
    simulation.send(*cursor("postToolUse"))
    pass_time(simulation, how, apart_s)
    simulation.send(*cursor("beforeSubmitPrompt", turn="g-2"))
    simulation.wait(30)
    simulation.send(*cursor("stop", turn="g-2", status="completed"))
    if how == "stopped":
        simulation.start()
    assert turns(simulation) == [("unknown", {"working": 20}), ("done", {"working": 30})]


@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize(("silent_s", "spent"), [(1500, {"working": 1530}), (7200, {"working": 30, "unknown": 7200})])
def test_a_silence_in_a_turn_is_not_work(simulation, how, silent_s, spent):
    simulation.send(*codex("UserPromptSubmit"))
    simulation.wait(20)
    simulation.send(*codex("PostToolUse", tool_use_id="1", **BASH))
    pass_time(simulation, how, silent_s)
    simulation.send(*codex("PostToolUse", tool_use_id="2", **BASH))
    simulation.wait(10)
    simulation.send(*codex("Stop"))
    if how == "stopped":
        simulation.start()
    assert turns(simulation) == [("done", spent)]


def test_a_tool_that_says_how_long_it_ran_was_work(simulation):
    simulation.send(*claude("UserPromptSubmit"))
    simulation.sleep(HOUR_S)
    simulation.send(*claude("PostToolUse", duration_ms=3_590_000, **BASH))
    assert turns(simulation) == [(None, {"working": HOUR_S})]


def test_a_late_sign_of_life_takes_a_silence_back(simulation):
    simulation.send(*cursor("beforeSubmitPrompt"))
    late = envelope(*cursor("postToolUse"), simulation.now_us + 1000 * 10**6)
    simulation.wait(2000)
    assert turns(simulation) == [("unknown", {})]
    simulation.deliver(late)
    assert (simulation.states(), turns(simulation)) == (["working"], [(None, {"working": 2000})])


@pytest.mark.parametrize("how", HOWS)
def test_a_process_found_dead_much_later_worked_until_its_last_sign(simulation, how):
    editor = simulation.process("cursor")
    simulation.send(*cursor("beforeSubmitPrompt"), ancestors=[editor.ancestor])
    simulation.wait(20)
    simulation.send(*cursor("postToolUse"))
    simulation.wait(600)
    pass_time(simulation, how, 8 * HOUR_S)
    editor.kill()
    simulation.start() if how == "stopped" else simulation.wait(5)
    assert turns(simulation) == [("interrupted", {"working": 20})]


def test_a_client_that_died_unseen_did_not_work_until_it_was_resumed(simulation):
    client = Client(simulation)
    client.status("busy")
    client.hook("UserPromptSubmit")
    simulation.wait(20)
    client.hook("PostToolUse", **BASH)
    pass_time(simulation, "stopped", 900)
    client.process.kill()
    Client(simulation).hook("SessionStart", source="resume")
    simulation.start()
    assert turns(simulation) == [("interrupted", {"working": 20})]


def test_changes_as_the_first_release_stored_them_still_read():
    states = ["idle", "working", "needs_you", "working", "unknown", "working", "done", "working", "unknown"]
    found = split_into_turns([Change(State(state), at_us) for at_us, state in enumerate(states)])
    assert [([span.state for span in turn.spans], turn.outcome) for turn in found] == [
        (states[1:6], "done"),
        (["working"], "unknown"),
    ]


@pytest.mark.parametrize("seed", range(40))
def test_changes_that_are_stamped_early_are_the_same_in_any_order_of_arrival(seed):
    chance, at_us, signals = random.Random(seed), 0, []
    for step in range(20):
        at_us += chance.choice([1, 10**6, 100 * 10**6, 3000 * 10**6])
        turn = str(step // 4 + chance.randrange(2))
        events = [PromptSubmitted(turn, joins_turn=chance.random() < 0.5), TurnEnded(State.DONE, turn), Dismissed()]
        signals.append(Signal(at_us, chance.choice([*events, ToolUsed(turn=turn), InputRequested(turn=turn)])))
    _, expected = add_signals(Journal(Progress()), signals)
    journal, stored = Journal(Progress()), []
    for signal in chance.sample(signals, len(signals)):
        stored = [change for change in stored if change.at_us < journal.first_open_us(signal.at_us)]
        journal, added = add_signals(journal, [signal])
        stored += added
    assert stored == expected == sorted(expected, key=lambda change: change.at_us)


def test_a_busy_status_does_not_vouch_for_the_pcs_sleep(simulation):
    client = Client(simulation)
    client.hook("UserPromptSubmit")
    client.status("busy")
    simulation.wait(20)
    simulation.sleep(8 * HOUR_S)
    simulation.poll()
    simulation.wait(10)
    client.hook("Stop")
    assert turns(simulation) == [("done", {"working": 30, "unknown": 8 * HOUR_S})]
