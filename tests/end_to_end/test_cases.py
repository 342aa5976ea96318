"""Composed inputs of the kinds that break monitors, through the real hook and app."""

import base64
import json
from pathlib import Path

import pytest

from tests.support.app import run_hook

CASES = sorted((Path(__file__).parents[1] / "fixtures" / "cases").glob("*.json"))


@pytest.mark.slow
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, app):
    case = json.loads(path.read_text(encoding="utf-8"))
    for step in case["steps"]:
        run_hook(step["hook"], step.get("payload") or base64.b64decode(step["stdin_base64"]))
        assert app.only()["state"] == step["state"]
    expected = {"agent": case["agent"], "id": case["id"], **case["final"]}
    conversation = app.only()
    assert {name: conversation[name] for name in expected} == expected
    assert app.alerts() == case["alerts"]
