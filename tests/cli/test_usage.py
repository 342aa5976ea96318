import csv
import io
import json
import re
import subprocess
from datetime import datetime, timedelta

import pytest

from tests.support.app import COMMAND, cli
from tests.support.payloads import claude, claude_reply, claude_transcript, cursor, tokens
from tests.support.simulation import Simulation


def reply_with(simulation, *rows):
    simulation.send(*claude("UserPromptSubmit"))
    simulation.append(claude_transcript(), *rows)
    simulation.wait(1)


@pytest.fixture
def days(simulation):
    """Claude Code answers just before local midnight and just after it. Then Cursor does, with a model of no price."""
    midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    simulation.now_us = int(midnight.timestamp() - 30) * 1_000_000
    reply_with(simulation, claude_reply("m1", output=1))
    simulation.sleep(60)
    reply_with(simulation, claude_reply("m2", output=2))
    simulation.send(*cursor("stop", status="completed", workspace_roots=["/code/注文"], **tokens(output=4)))
    return [day.date().isoformat() for day in (midnight - timedelta(days=1), midnight)]


@pytest.mark.parametrize("by", ["day", "project", "model", "agent"])
def test_each_grouping_sums_to_the_same_total(days, by):
    outputs = {
        "day": {days[0]: 1, days[1]: 6},
        "project": {"shop": 3, "注文": 4},
        "model": {"claude-sonnet-4-5": 3, "example-high": 4},
        "agent": {"claude": 3, "cursor": 4},
    }
    usage = json.loads(cli("usage", "--json", "--by", by).stdout)
    assert {row[by]: row["output"] for row in usage["rows"]} == outputs[by]
    total = {"input": 210, "cache_write": 110, "cache_read": 2900, "output": 7, "responses": 3, "cost_usd": None}
    assert {name: usage["total"][name] for name in total} == total


def test_an_unknown_models_cost_is_unknown_and_not_zero(days):
    assert [re.split(" {2,}", line) for line in cli("usage", "--by", "model").stdout.splitlines()[1:]] == [
        ["claude-sonnet-4-5", "200", "20", "2,000", "3", "$0.00"],
        ["example-high", "10", "90", "900", "4", "unknown"],
        ["total", "210", "110", "2,900", "7", "$0.00 + unknown"],
    ]


# Dollars per million tokens of input, cache write, cache read and output, up to 200,000 tokens a request and beyond.
SMALL, LARGE = (3, 3.75, 0.30, 15), (6, 7.50, 0.60, 22.50)


@pytest.mark.parametrize(
    ("model", "inputs", "prices"),
    [
        ("claude-sonnet-4-5", [100], [SMALL]),
        ("claude-sonnet-4-5-20250929[1m]", [100], [SMALL]),
        ("claude-sonnet-4-5", [150_000] * 3, [SMALL] * 3),
        ("claude-sonnet-4-5", [198_990, 198_991], [SMALL, LARGE]),
    ],
)
def test_cost_goes_by_the_size_of_each_request(simulation, model, inputs, prices):
    reply_with(simulation, *(claude_reply(f"m{n}", model=model, input=input) for n, input in enumerate(inputs)))
    by_hand = sum(
        input * per_input + 10 * per_write + 1000 * per_read + 20 * per_output
        for input, (per_input, per_write, per_read, per_output) in zip(inputs, prices, strict=True)
    )
    assert simulation.usage()["total"]["cost_usd"] == pytest.approx(by_hand / 1e6, abs=1e-6)


def test_cost_goes_by_the_price_of_the_day(simulation):
    """The price of o3's output fell from $40 a million to $8 on 10 June 2025."""
    for day in (9, 10):
        simulation.now_us = int(datetime(2025, 6, day, 12).timestamp()) * 1_000_000
        stop = cursor("stop", f"c-{day}", model="o3", status="completed", input_tokens=0, output_tokens=1_000_000)
        simulation.send(*stop)
    assert [row["cost_usd"] for row in simulation.usage("day")["rows"]] == [40, 8]


def test_csv_holds_no_formula_and_leaves_the_unknown_empty(simulation):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "＝1", 'a";=1,"b', "注文"]
    for number, name in enumerate(names):
        simulation.send(*cursor("stop", f"c-{number}", workspace_roots=[f"/code/{name}"], input_tokens=7))
    data = subprocess.run([*COMMAND, "usage", "--csv", "--by", "project"], capture_output=True, check=True).stdout
    assert data.startswith(b'\xef\xbb\xbf"project","input"')
    header, *rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert header[1:] == ["input", "cache_write", "cache_read", "output", "responses", "cost_usd"]
    assert {row[0] for row in rows} == {f"'{name}" for name in names[:5]} | set(names[5:])
    assert {tuple(row[1:]) for row in rows} == {("7", "", "", "", "1", "")}


def test_a_wait_does_not_grow_while_no_app_is_running(home):
    simulation = Simulation(home, ahead_s=-3600)
    simulation.send(*claude("PermissionRequest", tool_name="Bash"))
    simulation.close()
    assert json.loads(cli("usage", "--json").stdout)["waited_s"] == 0
