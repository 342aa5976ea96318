"""Costs against the real clients: Claude Code's own total, and a price for whatever model a client starts with."""

import json
import re
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.rigs.agents.run_agent import run_agent
from tests.support.app import cli, eventually

pytestmark = pytest.mark.agents

AS_JSON = ["--output-format", "json"]
FAST = {"args": ["--settings", '{"fastMode": true}'], "env": {"CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK": "1"}}
ADVICE = {"type": "advisor_message", "model": "claude-opus-5-5", "input_tokens": 9000, "output_tokens": 400}
NO_CACHE = {"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
EXTRAS = {"inference_geo": "us", "server_tool_use": {"web_search_requests": 2}, "iterations": [ADVICE | NO_CACHE]}


def total(app):
    return app.get("/api/v1/usage")["total"]


def check_cost(app, result):
    own_usd = json.loads(result.stdout)["total_cost_usd"]
    assert own_usd > 0
    eventually(lambda: (total(app)["cost_usd"], total(app)["lower_bound"]), (pytest.approx(own_usd, abs=1e-6), False))


@pytest.mark.parametrize(
    ("options", "served"),
    [
        ({"env": {"ENABLE_PROMPT_CACHING_1H": "1"}}, '"ephemeral_1h_input_tokens": 10'),
        (FAST, '"speed": "fast"'),
        (FAST | {"claude_usage": EXTRAS}, '"advisor_message"'),
    ],
    ids=["one-hour cache", "fast mode", "advisor, searches and region"],
)
def test_the_cost_is_claude_codes_own(app, user_home, options, served):
    cli("hooks", "install", "--agent", "claude")
    options = options | {"args": [*AS_JSON, *options.get("args", [])]}
    result = run_agent("claude", user_home, "Run it mock:tool", **options)
    assert served in json.dumps(result.requests)
    check_cost(app, result)


def test_the_cost_is_claude_codes_own_with_a_subagent_and_a_compaction(app, user_home):
    cli("hooks", "install", "--agent", "claude")
    check_cost(app, run_agent("claude", user_home, "Check it mock:subagent", args=AS_JSON))
    compaction = run_agent("claude", user_home, "/compact", args=[*AS_JSON, "--continue"])
    assert compaction.requests
    check_cost(app, compaction)  # A resumed conversation's total goes on from where it was.


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_locked_table_prices_the_clients_default_model(app, user_home, agent):
    lock = (Path(__file__).parents[2] / "requirements.lock").read_text(encoding="utf-8")
    assert version("genai-prices") == re.search(r"^genai-prices==(\S+)", lock, re.MULTILINE)[1]
    cli("hooks", "install", "--agent", agent)
    [request] = run_agent(agent, user_home, "Hello").requests
    eventually(lambda: total(app)["responses"], 1)
    [row] = app.get("/api/v1/usage?by=model")["rows"]
    assert (row["model"], row["lower_bound"], row["priced_cost_usd"] > 0) == (request["model"], False, True)


def test_codex_in_fast_mode_costs_twice_as_much(app, user_home):
    cli("hooks", "install", "--agent", "codex")
    run_agent("codex", user_home, "Hello")
    eventually(lambda: total(app)["responses"], 1)
    standard_usd = total(app)["cost_usd"]
    [request] = run_agent("codex", user_home, "Hello", args=["-c", 'service_tier="fast"']).requests
    assert request["service_tier"] == "priority"
    eventually(lambda: total(app)["cost_usd"], pytest.approx(3 * standard_usd, rel=0.001))
