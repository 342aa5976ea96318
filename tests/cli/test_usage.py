import csv
import io
import json
import re
import subprocess
import unicodedata
from datetime import datetime, timedelta

import pytest

from tests.support.app import COMMAND, cli
from tests.support.payloads import claude, claude_reply, claude_transcript, cursor, tokens
from tests.support.simulation import Simulation
from tray_monitor.core.records import ImportProgress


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


@pytest.mark.slow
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
    lines = cli("usage", "--by", "model").stdout.splitlines()
    assert [re.split(" {2,}", line) for line in lines[1:4]] == [
        ["claude-sonnet-4-5", "200", "20", "2,000", "3", "90%", "$0.00"],
        ["example-high", "10", "90", "900", "4", "90%", "unknown"],
        ["total", "210", "110", "2,900", "7", "90%", "≥ $0.00"],
    ]
    assert "No price for example-high." in lines


# Dollars per million tokens of input, cache write, cache read and output, up to 200,000 tokens a request and beyond.
SMALL, LARGE = (3, 3.75, 0.30, 15), (6, 7.50, 0.60, 22.50)


@pytest.mark.slow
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


@pytest.mark.slow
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
    assert header[1:7] == ["input", "cache_write", "cache_read", "output", "responses", "cost_usd"]
    assert {row[0] for row in rows} == {f"'{name}" for name in names[:5]} | set(names[5:])
    assert {tuple(row[1:7]) for row in rows} == {("7", "", "", "", "1", "")}


def test_a_wait_does_not_grow_while_no_app_is_running(home):
    simulation = Simulation(home, ahead_s=-3600)
    simulation.send(*claude("PermissionRequest", tool_name="Bash"))
    simulation.close()
    assert json.loads(cli("usage", "--json").stdout)["waited_s"] == 0


def spend(simulation, id, output, model="o3", title="Fix it", project="shop"):
    """The output of o3 costs $8 a million."""
    fields = {"model": model, "workspace_roots": [f"/code/{project}"]}
    simulation.send(*cursor("beforeSubmitPrompt", id, f"g-{simulation.now_us}", prompt=title, **fields))
    fields |= {"status": "completed", "input_tokens": 0, "output_tokens": output}
    simulation.send(*cursor("stop", id, f"g-{simulation.now_us - 10_000}", **fields))


@pytest.mark.slow
def test_a_range_has_both_its_dates_however_they_are_typed(simulation):
    """2029 ends on a Monday."""
    for output, day in enumerate(("2029-12-30", "2029-12-31", "2030-01-01", "2030-01-07")):
        simulation.sleep(datetime.fromisoformat(f"{day} 23:59").timestamp() - simulation.now_us / 1e6)
        spend(simulation, day, 10**output)

    def outputs(by, *dates):
        return {row[by]: row["output"] for row in json.loads(cli("usage", "--json", "--by", by, *dates).stdout)["rows"]}

    assert outputs("week") == {"2029-12-24": 1, "2029-12-31": 110, "2030-01-07": 1000}
    assert outputs("month", "--since", "20291231", "--until", "２０３０／１／１") == {"2029-12": 10, "2030-01": 100}
    assert outputs("week", "--until", "2029年12月31日") == {"2029-12-24": 1, "2029-12-31": 10}
    assert outputs("agent", "--since", "2030. 1. 1.") == {"cursor": 1100}
    assert cli("usage", "--since", "2031/1/1").stdout == "No usage on those days. The first was on 2029-12-30.\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--since 12/01/2026", "--since must be a year, a month and a day"),
        ("--until 20260230", "--until is 2026-02-30, and there is no such date"),
        ("--since 2026-12-02 --until 2026-12-01", "is after until"),
        ("--days 7 --until 2026-12-01", "not both"),
    ],
)
def test_a_bad_range_is_refused(home, options, cause):
    refused = cli("usage", *options.split(), check=False)
    assert (refused.returncode, refused.stdout, cause in refused.stderr) == (2, "", True)


def test_the_most_expensive_conversations_come_first_and_line_up(simulation):
    titles = ["注文テーブルに索引を追加して" * 3, unicodedata.normalize("NFD", "청구서 오류"), "=1+1 \x1b[2J", "Cheap"]
    for rank, title in reversed(list(enumerate(titles))):
        spend(simulation, f"c-{rank}", 4_000_000 - rank * 1_000_000, title=title)
    options = ("usage", "--by", "conversation", "--limit", "3")
    rows = json.loads(cli(*options, "--json").stdout)["rows"]
    assert [(row["id"], row["project"], row["listed"], row["cost_usd"]) for row in rows] == [
        (f"c-{rank}", "shop", True, usd) for rank, usd in enumerate((32, 24, 16))
    ]
    assert list(csv.DictReader(cli(*options, "--csv").stdout.splitlines()))[2]["title"] == "'=1+1 [2J"
    lines = unicodedata.normalize("NFC", cli(*options).stdout).splitlines()
    assert (
        len(
            {len(line.encode("euc-kr", "ignore")) for line in lines[2:]}
            | {len(lines[1].replace("…", ".").encode("sjis"))}
        )
        == 1
    )
    assert re.fullmatch(r"total of all 4 .* \$80.00", lines[-1])
    simulation.configure(hide_text=True)
    assert not re.search("注文|=1|shop|c-0", cli(*options).stdout + cli("usage", "--by", "project").stdout)


def test_csv_gives_the_known_part_of_a_cost(simulation):
    spend(simulation, "c-1", 1_000_000)
    spend(simulation, "c-2", 1_000_000, model="no-such-model")
    [row] = csv.DictReader(cli("usage", "--csv", "--by", "project").stdout.splitlines())
    assert (row["cost_usd"], row["priced_cost_usd"], row["lower_bound"]) == ("", "8.0", "true")


def test_a_cost_that_no_price_can_mend_is_explained(simulation):
    spend(simulation, "c-1", 5, model="default")
    assert "did not report the model" in cli("usage").stdout


def test_an_unfinished_import_is_named(simulation):
    simulation.parts.database.set_meta_record("import_progress", ImportProgress(2, 5))
    assert "(40% read), so these figures will grow" in cli("usage").stdout
