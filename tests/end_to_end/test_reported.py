"""Faults that people reported against other monitors, through the real hook, command line and app."""

import json
import os
import time
from pathlib import Path
from unittest import mock

import pytest

from tests.support.app import cli, eventually, run_hook
from tests.support.simulation import iso

CASES = sorted((Path(__file__).parents[1] / "fixtures" / "cases" / "reported").glob("*.json"))


def filled(value, user_home):
    text = json.dumps(value).replace("{home}", user_home.as_posix()).replace("{now}", iso(time.time_ns() // 1000))
    return json.loads(text)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content))


def play(step, user_home):
    if "hook" in step:
        run_hook(step["hook"], step["payload"], step["env"])
    elif "append" in step:
        write(user_home / step["append"], step["rows"])
    elif "cli" in step:
        with mock.patch.dict(os.environ, step["env"]):
            cli(*step["cli"])
    else:
        time.sleep(step["wait"])


def like(expected, found):
    """`found`, cut down to the fields that `expected` names. A cost within 0.1% counts as the same."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {name: like(value, found.get(name)) for name, value in expected.items()}
    if isinstance(expected, float) and found == pytest.approx(expected, rel=0.001):
        return expected
    return found


def observe(app):
    conversations = app.conversations()
    shown = [each["id"] for each in conversations if not (each["ended"] or each["provisional"] or each["scripted"])]
    status = {each["id"]: each for each in conversations}
    usage = app.get("/api/v1/usage?by=model")
    usage["models"] = {row["model"]: row for row in usage["rows"]}
    return {"status": status, "shown": shown, "alerts": app.alerts(), "usage": usage}


@pytest.mark.slow
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, app, home, user_home):
    case = json.loads(path.read_text(encoding="utf-8"))
    for name, content in case["files"].items():
        write(user_home / name, filled(content, user_home))
    for step in case["steps"]:
        play(filled(step, user_home), user_home)
    expected = case["expect"]
    absent = expected.pop("absent", [])
    eventually(lambda: like(expected, observe(app)), expected)
    stored = json.dumps(observe(app)).encode() + b"".join(each.read_bytes() for each in home.root.glob("monitor.db*"))
    assert app.conversations()
    assert [text for text in absent if text.encode() in stored] == []
