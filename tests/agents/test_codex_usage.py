"""What Codex's rows say was bought. Most tests run twice: on a conversation that is followed, and on the past."""

import pytest

from tests.support.ledger import Bought, Files, bought, outputs
from tests.support.payloads import codex
from tests.support.payloads import codex_event as event
from tray_monitor.agents import AGENTS

MODEL = "gpt-5.5"
REVIEWER = {"source": {"subagent": {"other": "guardian"}}, "parent_thread_id": "x-1"}


def rollout(id, day="2026/12/31"):
    return AGENTS["codex"].folder() / "sessions" / day / f"rollout-{day.replace('/', '-')}T09-00-00-{id}.jsonl"


def write(files, *rows, id="x-1"):
    files.write(rollout(id), rows, codex("UserPromptSubmit", id, transcript_path=str(rollout(id))))


def timed_id(ms):
    return f"01a2c500-{ms:04x}-7000-8000-000000000000"


def meta(id="x-1", **fields):
    return {"type": "session_meta", "payload": {"id": id, "cwd": "/code/shop", "model_provider": "openai", **fields}}


def spawned(id, parent):
    return meta(id, source={"subagent": {"thread_spawn": {"parent_thread_id": parent}}})


def turn(id="t-1", model=MODEL):
    return {"type": "turn_context", "payload": {"turn_id": id, "model": model}}


def settings(**fields):
    return event("thread_settings_applied", thread_settings=fields)


def tokens(output):
    return {"input_tokens": 10 * output, "cached_input_tokens": 0, "output_tokens": output}


def count(total, last):
    return event("token_count", info={"total_token_usage": tokens(total), "last_token_usage": last and tokens(last)})


def record(output, id=None, **fields):
    fields |= {"response_id": id or f"resp_{output}", "usage": tokens(output)}
    return {"type": "token_usage_record", "payload": fields}


def each_output(files):
    return [each.output for each in files.bought()]


def test_the_tier_and_the_model_follow_the_threads_settings(files):
    changes = [
        settings(service_tier="default"),
        settings(service_tier="priority"),
        settings(approvals_reviewer="user"),
        settings(service_tier="flex"),
        settings(service_tier="fast", model="gpt-5.6-terra"),
        settings(model_provider_id="azure"),
    ]
    write(files, meta(), turn(), *(row for number, each in enumerate(changes, 1) for row in (each, record(number))))
    assert [(each.model, each.tier, each.provider) for each in files.bought()] == [
        *((MODEL, tier, "") for tier in ("", "priority", "priority", "flex")),
        ("gpt-5.6-terra", "priority", ""),
        ("gpt-5.6-terra", "", "azure"),
    ]


@pytest.mark.parametrize(
    ("config", "tier", "tier_before"),
    [('service_tier = "fast"', "priority", ""), ('profile = "a"\n[profiles.a]\nservice_tier = "flex"', "flex", "flex")],
)
def test_a_rollout_that_names_no_tier_has_the_configured_one(simulation, config, tier, tier_before):
    files = Files(simulation, live=False)
    write(files, meta(), turn(), count(1, 1))
    simulation.sleep(1)
    simulation.write(AGENTS["codex"].folder() / "config.toml", config.encode())
    write(files, count(3, 2), settings(service_tier="default"), count(6, 3))
    assert [(each.tier, each.partial) for each in files.bought()] == [(tier_before, True), (tier, False), ("", False)]


def test_running_totals_that_repeat_reset_or_are_missing(files):
    estimate = event("token_count", info={"total_token_usage": tokens(3), "last_token_usage": {"total_tokens": 900}})
    before = [event("token_count", info=None), count(1, 1), count(1, 1), count(3, 2), estimate, count(7, None)]
    only_last = event("token_count", info={"last_token_usage": tokens(5)})
    write(files, meta(), turn(), *before, turn("t-2", "gpt-5.4"), count(1, 1), count(3, 2), only_last)
    expected = [*((MODEL, each) for each in (1, 2, 4)), *(("gpt-5.4", each) for each in (1, 2, 5))]
    assert [(each.model, each.output) for each in files.bought()] == expected


def test_a_rollout_that_several_versions_wrote_counts_each_response_once(files):
    older = [turn(), count(5, 5)]
    newer = [turn("t-2"), count(5, 5), record(5, "a"), count(10, 5), record(7, "compaction"), record(2), count(12, 2)]
    write(files, meta(), *older, *newer, turn("t-3"), count(15, 3), turn("t-4"), count(19, 4), record(4))
    assert each_output(files) == [5, 5, 7, 2, 3, 4]


def test_two_conversations_with_equal_totals_both_count(files):
    for id in ("x-1", "x-2"):
        write(files, meta(id), turn(), count(5, 5), id=id)
    assert each_output(files) == [5, 5]


@pytest.mark.parametrize("has_timed_ids", [True, False])
def test_rows_replayed_into_a_fork_or_a_subagent_do_not_count_again(files, has_timed_ids):
    name = timed_id if has_timed_ids else "id-{}".format
    parent, fork, child, twin = name(1), name(10), name(20), name(21)
    history = [meta(parent), turn(name(2)), count(1, 1), count(3, 2)]
    write(files, *history, id=parent)
    write(files, meta(fork, forked_from_id=parent), *history, turn(name(11)), count(3, 2), count(13, 10), id=fork)
    for each in (child, twin):
        files.write(rollout(each), [spawned(each, parent), *history, turn(name(22)), count(103, 100)])
    assert each_output(files) == [1, 2, 10, 100, 100]
    assert outputs(files.simulation) == {parent: 203, fork: 10}


def test_a_fork_that_only_inherits_the_totals_counts_its_own_responses(files):
    parent, fork = timed_id(1), timed_id(10)
    write(files, meta(parent), turn(timed_id(2)), count(1, 1), count(3, 2), id=parent)
    write(files, meta(fork, forked_from_id=parent), turn(timed_id(11)), count(3, 2), count(13, 10), id=fork)
    assert each_output(files) == [1, 2, 10]


def test_going_back_to_an_earlier_prompt_does_not_count_the_totals_again(simulation):
    files, thread = Files(simulation, live=False), timed_id(1)
    write(files, meta(thread), turn(timed_id(2)), record(1), count(1, 1), id=thread)
    rows = [meta(thread, history_base={"thread_id": thread}), turn(timed_id(11)), count(1, 1), record(2), count(3, 2)]
    write(files, *rows, id=f"{thread}_{timed_id(10)}")
    assert (each_output(files), outputs(simulation)) == ([1, 2], {thread: 3})


def test_an_older_subagents_subagent_counts_under_the_conversation(files):
    write(files, meta(), turn(), count(1, 1))
    files.write(rollout("x-2"), [spawned("x-2", "x-1"), turn(), count(10, 10)])
    files.write(rollout("x-3"), [spawned("x-3", "x-2"), turn(), count(100, 100)])
    assert (each_output(files), outputs(files.simulation)) == ([1, 10, 100], {"x-1": 111})


def test_the_reviewer_is_found_after_midnight_and_changes_no_state(simulation):
    files = Files(simulation, live=True)
    write(files, meta(), turn(), record(1))
    review = [event("task_started", turn_id="r"), turn("r", "codex-auto-review"), record(10, session_id="x-1")]
    files.write(rollout("x-2", "2027/01/01"), [meta("x-2", session_id="x-1", **REVIEWER), *review])
    files.write(rollout("x-3", "2027/01/01"), [meta("x-3"), turn(), record(100)])
    simulation.send(*codex("Stop", transcript_path=str(rollout("x-1"))))
    assert files.bought() == [Bought(MODEL, 10, 1), Bought("codex-auto-review", 100, 10)]
    assert (simulation.state(), simulation.only()["model"], outputs(simulation)) == ("done", "gpt-5", {"x-1": 11})


def test_a_rollout_that_is_archived_before_its_end_was_read_loses_and_doubles_nothing(files):
    write(files, meta(), turn(), count(1, 1))
    assert each_output(files) == [1]
    files.simulation.append(rollout("x-1"), count(3, 2))
    archive = AGENTS["codex"].folder() / "archived_sessions"
    archive.mkdir()
    rollout("x-1").rename(archive / rollout("x-1").name)
    assert each_output(files) == [1, 2]


@pytest.mark.parametrize("hook_first", [True, False])
def test_a_hooks_copy_of_a_response_gives_way_to_the_rollouts(simulation, hook_first):
    files = Files(simulation, live=True)
    copy = codex("PostModelRequest", response_id="resp_1", token_usage=tokens(1), transcript_path=None)
    if hook_first:
        simulation.send(*copy)
        assert bought(simulation) == [Bought("gpt-5", 10, 1, partial=True)]
    write(files, meta(), turn(), settings(service_tier="priority"), record(1))
    simulation.send(*copy)
    assert files.bought() == [Bought(MODEL, 10, 1, tier="priority")]
