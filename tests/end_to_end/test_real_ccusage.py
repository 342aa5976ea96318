"""Months of transcripts, on which no hook ever fired, against the real ccusage."""

import json
import os
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from tests.support.app import App, eventually
from tests.support.past import write_past

pytestmark = pytest.mark.agents

THEIR_NAMES = {
    "input": "inputTokens",
    "cache_write": "cacheCreationTokens",
    "cache_read": "cacheReadTokens",
    "output": "outputTokens",
    "cost_usd": "cost",
}


def ccusage_by_model(user_home):
    [binary] = Path(os.environ["AGENT_RIG_CACHE"]).glob("ccusage/node_modules/@ccusage/ccusage-*/bin/ccusage")
    binary.chmod(0o755)  # npm installs it without that right, which its own launcher adds at the first run.
    command = [binary, "monthly", "--json", "--offline"]
    report = subprocess.run(command, env={"HOME": str(user_home)}, cwd=user_home, capture_output=True, check=True)
    models = defaultdict(Counter)
    for month in json.loads(report.stdout)["monthly"]:
        for row in month["modelBreakdowns"]:
            models[row["modelName"]].update({ours: row[theirs] for ours, theirs in THEIR_NAMES.items()})
    return models


def test_tokens_and_cost_are_the_same_model_by_model(home, user_home):
    past, app = write_past(user_home, conversations=60), App(home)
    app.start()
    try:
        eventually(lambda: app.get("/api/v1/usage")["total"]["responses"], past.total()["responses"])
        rows = app.get("/api/v1/usage?by=model")["rows"]
    finally:
        app.kill()
    ours = {row["model"]: {name: row[name] or 0 for name in THEIR_NAMES} for row in rows}
    theirs = ccusage_by_model(user_home)
    assert theirs.keys() == past.tokens.keys()
    assert ours == {model: pytest.approx(dict(figures), rel=0, abs=0.005) for model, figures in theirs.items()}
