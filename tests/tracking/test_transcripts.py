import json
import random
import tracemalloc
from pathlib import Path

import pytest

from tests.support.payloads import claude, claude_reply, claude_transcript, codex, codex_rollout
from tests.support.recordings import RECORDINGS, read_lines


@pytest.fixture
def path(simulation):
    simulation.send(*claude("UserPromptSubmit"))
    return claude_transcript()


def output(simulation, index=0):
    simulation.wait(1)
    return (simulation.conversations()[index]["usage"] or {}).get("output")


def test_rows_of_one_response_count_once_and_the_last_wins(simulation, path):
    simulation.append(path, claude_reply("m1", output=1), claude_reply("m1", output=5))
    assert output(simulation) == 5
    simulation.restart()
    simulation.append(path, claude_reply("m1", output=20))
    assert (output(simulation), simulation.usage()["total"]["responses"]) == (20, 1)


def test_a_row_written_after_the_session_ended_counts_even_across_a_restart(simulation, path):
    simulation.send(*claude("Stop"))
    simulation.send(*claude("SessionEnd"))
    simulation.wait(3)
    simulation.append(path, claude_reply("m1"))
    assert output(simulation) == 20
    simulation.stop()
    simulation.append(path, claude_reply("m2"))
    simulation.sleep(86_400)
    simulation.start()
    assert output(simulation) == 40


def test_a_half_written_line_waits_for_its_end(simulation, path):
    line = json.dumps(claude_reply("m1", text="한글 \ud83d")).encode() + b"\r\n"
    simulation.write(path, b"not json\n" + line[:60])
    assert output(simulation) is None
    simulation.write(path, line[60:], "ab")
    assert output(simulation) == 20


@pytest.mark.parametrize("ids", [["m3"], ["m3", "m1"], ["m3", "m2", "m1"]])
def test_a_deleted_or_rewritten_file_loses_and_doubles_nothing(simulation, path, ids):
    simulation.append(path, claude_reply("m1"), claude_reply("m2"))
    assert output(simulation) == 40
    path.unlink()
    assert output(simulation) == 40
    simulation.append(path, *map(claude_reply, ids))
    assert output(simulation) == 60


@pytest.mark.slow
@pytest.mark.parametrize(("step", "transcript"), [(claude, claude_transcript), (codex, codex_rollout)])
def test_no_odd_value_in_a_row_stops_the_watcher(simulation, step, transcript):
    odd = [None, True, -1, 10**12 - 1, 10**30, 1e308, "", "\ud83d", "\0", "0001-01-01T00:00:00+23:00", [], [{}], {}]
    chance = random.Random(1)

    def damaged(value):
        if chance.random() < 0.06:
            return chance.choice(odd)
        return {name: damaged(each) for name, each in value.items()} if isinstance(value, dict) else value

    agent, payload = step("UserPromptSubmit")
    rows = [row for file in (RECORDINGS / agent).glob("*/*/**/*.jsonl") for row in read_lines(file)]
    simulation.send(agent, payload)
    simulation.write(transcript(), "".join(json.dumps(damaged(row)) + "\n" for row in rows * 3).encode())
    simulation.wait(1)
    assert json.dumps([simulation.only(), simulation.usage("day")], ensure_ascii=False).encode()


def test_a_50_mb_line_is_read_in_little_memory(simulation, path):
    simulation.append(path, {"text": "x" * 50_000_000} | claude_reply("m1"), claude_reply("m2"))
    tracemalloc.start()
    found, peak = output(simulation), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found, peak < 20_000_000) == (40, True)


@pytest.mark.parametrize("ascii_only", [True, False])
def test_a_very_long_line_counts_wherever_its_escapes_are_cut(simulation, path, ascii_only):
    texts = ["x" * shift + '\\"한😀\\\\' * 20_000 for shift in range(25)]
    line = json.dumps({"texts": texts} | claude_reply("m1"), ensure_ascii=ascii_only).encode() + b"\n"
    simulation.write(path, line[:-100])
    assert (len(line) > 5_000_000, output(simulation)) == (True, None)
    simulation.write(path, line[-100:], "ab")
    assert output(simulation) == 20


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: b"\xef\xbb\xbf" + line + b"\r\n",
        lambda line: b"\0\0\0" + line + b"\n",
        lambda line: line.replace(b"TEXT", b"\\ud83d") + b"\n",
        lambda line: line.replace(b"TEXT", b"\xf0\x9f") + b"\n",
        lambda line: line,
    ],
    ids=["bom and crlf", "zeros", "half an emoji", "half its bytes", "no line break"],
)
@pytest.mark.parametrize("agent", [claude, codex])
def test_a_row_that_is_not_quite_json_lines_still_counts(simulation, agent, damage):
    record = {"response_id": "r1", "model": "TEXT", "usage": {"output_tokens": 20}}
    row = claude_reply("m1", model="TEXT") if agent is claude else {"type": "token_usage_record", "payload": record}
    name, payload = agent("UserPromptSubmit")
    simulation.send(name, payload)
    simulation.write(Path(payload["transcript_path"]), damage(json.dumps(row).encode()))
    assert output(simulation) == 20


def test_many_small_files_are_read_a_few_at_a_time(simulation, path):
    for number in range(8):
        row = claude_reply(f"m{number}", text="x" * 300_000)
        simulation.append(path.with_suffix("") / "subagents" / f"agent-{number}.jsonl", row)
    simulation.sleep(1)
    simulation.look()
    assert simulation.only()["usage"]["output"] == 80
    assert output(simulation) == 160


def test_a_fork_that_is_read_first_gives_its_parents_responses_back(simulation, path):
    simulation.send(*claude("SessionStart", id="fork", source="fork"))
    simulation.append(claude_transcript("fork"), claude_reply("m1", session_id="s-1"), claude_reply("m2", output=7))
    assert output(simulation, 1) == 27
    simulation.append(path, claude_reply("m1", session_id="s-1"))
    assert (output(simulation, 0), output(simulation, 1)) == (20, 7)


def test_nothing_is_looked_at_once_everything_has_ended(simulation, path):
    assert simulation.poll() == 0.25
    simulation.send(*claude("SessionEnd"))
    simulation.wait(20)
    assert simulation.poll() is None
    simulation.wait(2000)
    assert (simulation.parts.conversations.tracked, simulation.only()["ended"]) == ({}, True)


@pytest.mark.slow
def test_a_long_transcript_is_read_in_smaller_pieces_while_hooks_arrive(simulation, path):
    def newly_read():
        before = simulation.usage()["total"]["responses"]
        simulation.look()
        return simulation.usage()["total"]["responses"] - before

    simulation.append(path, *(claude_reply(f"m{number}", padding="x" * 10_000) for number in range(300)))
    while_busy = newly_read()
    simulation.sleep(1)
    assert 0 < 3 * while_busy < newly_read()
    assert output(simulation) == 300 * 20
