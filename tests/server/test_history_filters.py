"""`tray-monitor history` and its route: names, a limit and filters."""

import json
import time
from datetime import UTC, datetime

import pytest

from tests.cli.test_status import cells
from tests.server.in_process import Machine
from tests.server.test_time_zones import LOS_ANGELES, TOKYO, at_us, move_to  # noqa: F401 - `move_to` is a fixture
from tests.support.app import cli
from tests.support.payloads import BASH, claude, cursor
from tests.support.server import http
from tray_monitor.core import sync
from tray_monitor.core.answers import Answered
from tray_monitor.core.records import Change, State
from tray_monitor.store import answers

UUID = "7c1e90b2-face-4add-2024-0123456789ab"
NEXT_YEAR = datetime.now(UTC).year + 1


@pytest.fixture
def past(simulation):
    """Claude Code waits, is answered and fails in `shop`. Then Cursor finishes in `blog`."""
    simulation.send(*claude("UserPromptSubmit", UUID, prompt="Fix the login"))
    simulation.send(*claude("PermissionRequest", UUID, **BASH))
    answered = Answered("0" * 32, simulation.only()["key"], simulation.now_us, "allow", "pc", "", "", "Bash: make")
    answers.put_answer(simulation.parts.database, answered)
    simulation.send(*claude("StopFailure", UUID, error="rate_limit"))
    for event in ("beforeSubmitPrompt", "stop"):
        simulation.send(*cursor(event, prompt="記事を書く", status="completed", workspace_roots=["/c:/code/blog"]))
    return simulation


def summary(document):
    return (
        " ".join(each["state"] for each in document["changes"]),
        " ".join(each["kind"] for each in document["alerts"]),
        len(document["answers"]),
    )


def test_each_line_names_its_project_and_title_and_a_limit_keeps_the_newest(past):
    rows = cells(cli("history", "-n", "4").stdout)
    assert rows[0] == ["TIME", "AGENT", "CONVERSATION", "PROJECT", "TITLE", "WHAT"]
    assert [[*row[1:5], row[5].split(" (")[0]] for row in rows[1:]] == [
        ["claude", "7c1e90b2", "shop", "Fix the login", "alert: failed"],
        ["cursor", "c-1", "blog", "記事を書く", "working"],
        ["cursor", "c-1", "blog", "記事を書く", "done"],
        ["cursor", "c-1", "blog", "記事を書く", "alert: done"],
    ]


def test_the_json_is_whole_and_names_each_entry(past):
    document = json.loads(cli("history", "--json").stdout)
    assert summary(document) == ("working needs_you failed working done", "needs_you failed done", 1)
    assert list(document["changes"][0]) == ["agent", "id", "project", "title", "state", "at"]
    firsts = {(each[0]["id"], each[0]["project"], each[0]["title"]) for each in document.values()}
    assert firsts == {(UUID, "shop", "Fix the login")}


def test_hide_text_hides_the_project_and_the_title(past):
    past.configure(hide_text=True)
    [_, row] = cells(cli("history", "-n", "1").stdout)
    assert row[3:5] == ["-", f"Conversation #{past.conversations()[-1]['key'][-4:]}"]


def test_a_name_cannot_steer_the_terminal(simulation):
    simulation.send(*claude("UserPromptSubmit", "s\x1b[2J", prompt="a\x1b]0;b\x07\nc", cwd="C:\\code\\d\x1b[31m"))
    assert {"\x1b", "\x07"} & set(cli("history").stdout) == set()
    assert cells(cli("history").stdout)[1][4] == "a ]0;b c"


CLAUDES, CURSORS, NOTHING = (
    ("working needs_you failed", "needs_you failed", 1),
    ("working done", "done", 0),
    ("", "", 0),
)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"limit": "2"}, ("working done", "failed done", 1)),
        ({"agent": "cursor"}, CURSORS),
        ({"project": "SHOP"}, CLAUDES),
        ({"state": "needs_you"}, ("needs_you", "needs_you", 1)),
        ({"q": "login"}, CLAUDES),
        ({"q": "7c1e90b2"}, CLAUDES),
        ({"q": "face"}, NOTHING),
        ({"agent": "claude", "limit": "1", "since": "0001-01-01", "until": "9999-12-31"}, ("failed", "failed", 1)),
        ({"agent": "claude", "project": "blog", "limit": str(2**63 - 1)}, NOTHING),
    ],
)
def test_the_command_and_the_route_filter_alike(past, pair, filters, expected):
    options = [f"--{'search' if name == 'q' else name}={value}" for name, value in filters.items()]
    assert summary(json.loads(cli("history", "--json", *options).stdout)) == expected
    pair.forward()
    query = "&".join(f"{name}={value}" for name, value in filters.items())
    assert summary(pair.server.get(f"/api/v1/history?{query}")) == expected


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="TZ does not name a zone on Windows")
def test_dates_are_the_pcs_own_and_both_are_included(pair, move_to):  # noqa: F811
    simulation = pair.pc
    move_to(TOKYO)
    for local in ("03-01 23:59", "03-02 00:00", "03-03 23:59", "03-04 00:00"):
        simulation.now_us = at_us(f"{NEXT_YEAR}-{local}", TOKYO)
        simulation.send(*claude("UserPromptSubmit", local))
    since, until, inside = f"{NEXT_YEAR}-03-02", f"{NEXT_YEAR}/3/3", ["03-02 00:00", "03-03 23:59"]
    found = json.loads(cli("history", "--json", "--since", since, "--until", until).stdout)
    assert [each["id"] for each in found["changes"] if each["state"] == "working"] == inside

    pair.forward()
    move_to("UTC")
    other = Machine(pair.server)
    record = other.conversation()
    changes = [Change(State.WORKING, at_us(f"{NEXT_YEAR}-{day} 23:00", LOS_ANGELES)) for day in ("03-01", "03-03")]
    other.send(record, sync.StretchRecord(record.conversation.key, 0, changes), zone={"first_offset_s": -8 * 3600})
    found = pair.server.get(f"/api/v1/history?since={since}&until={until}&state=working")
    assert [each["id"] for each in found["changes"]] == [*inside, "c"]


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        ("--agent cluade", 2, "--agent must be one of: cursor, claude"),
        ("--project sop", 1, "no project named sop"),
        pytest.param("--project=", 1, 'no project named ""', marks=pytest.mark.slow),
        pytest.param("--state waiting", 2, "--state must be one of: needs_you", marks=pytest.mark.slow),
        pytest.param("-n 0", 2, "--limit", marks=pytest.mark.slow),
        pytest.param("--since yesterday", 2, "--since", marks=pytest.mark.slow),
        pytest.param("--since 2026-12-02 --until 2026-12-01", 2, "is after until", marks=pytest.mark.slow),
        pytest.param("--search nowhere", 0, "Nothing in the history matches.", marks=pytest.mark.slow),
    ],
)
def test_a_mistaken_filter_is_explained(past, options, code, said):
    result = cli("history", *options.split(), check=False)
    assert (result.returncode, said in result.stdout + result.stderr) == (code, True)


def test_the_route_refuses_a_mistaken_filter(running):
    queries = ("limit=0", "state=waiting", "until=2026-02-30", "since=2026-12-02&until=2026-12-01")
    refusals = [http("GET", f"{running.url}/api/v1/history?{query}", running.viewer) for query in queries]
    assert [(status, body["code"]) for status, body in refusals] == [
        (400, code) for code in ("field_wrong", "field_wrong", "bad_date", "since_after_until")
    ]
