"""Spends tokens through the real hook, and reads what they cost."""

from tests.support.app import eventually, run_hook
from tests.support.payloads import cursor


def costs(host):
    """By model, on an app or a server."""
    return {row["model"]: row["cost_usd"] for row in host.get("/api/v1/usage?by=model")["rows"]}


def send_million(model):
    run_hook(*cursor("stop", model, model=model, status="completed", input_tokens=0, output_tokens=1_000_000))


def spend(app, *models):
    """A million output tokens on each."""
    for model in models:
        send_million(model)
    eventually(lambda: costs(app).keys() >= set(models))
    return costs(app)
