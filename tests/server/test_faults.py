"""A real app and a real server, with a bad network between them."""

import json
import random
import time

import pytest

from tests.server.test_forwarding import link, turn, view
from tests.support.app import cli, eventually, run_hook
from tests.support.payloads import BASH, claude, cursor, tokens
from tests.support.relay import Relay


@pytest.fixture
def relay(server):
    with Relay(server.port) as relay:
        yield relay


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_kills_lost_answers_and_errors_lose_and_double_nothing(server, app, relay, seed):
    chance, network = random.Random(seed), random.Random(-seed)
    server.connect(app, relay.url)
    faults = [None] * 9 + ["lose request", "lose answer", "lose answer", (500, {}), (503, {})]
    relay.fault = lambda body: network.choice(faults)
    kills = dict(zip(chance.sample(range(5, 75), 6), [app, server] * 3, strict=True))
    dead = None
    for number in range(80):
        id = f"c-{chance.randrange(12)}"
        run_hook(*cursor("beforeSubmitPrompt", id, f"g-{number}", prompt=f"Turn {number}"))
        if dead and (number in kills or chance.random() < 0.5):
            dead = dead.start()
        if number in kills:
            dead = kills[number]
            dead.kill()
        run_hook(*cursor("stop", id, f"g-{number}", status="completed", **tokens(output=number)))
        time.sleep(chance.uniform(0, 0.1))
    if dead:
        dead.start()
    relay.fault = lambda body: None
    eventually(lambda: view(server) == view(app))
    _, changes, _, total = view(server)
    assert (len(changes), total["responses"], total["output"]) == (160, 80, sum(range(80)))


@pytest.mark.slow
def test_a_lost_answer_does_not_make_it_send_everything_again(server, app, relay):
    server.connect(app, relay.url)
    faults = ["lose answer"]
    relay.fault = lambda body: faults.pop() if faults and json.loads(body)["records"] else None
    turn("c-1")
    eventually(lambda: (view(server) == view(app), link(app)["state"]), (True, "connected"))
    assert (faults, {json.loads(body)["to"]["epoch"] for _, body in relay.batches}) == ([], {1})


@pytest.mark.slow
def test_retry_after_is_honoured(server, app, relay):
    server.connect(app, relay.url)
    asked_s = []

    def refuse_the_first(body):
        asked_s.append(time.monotonic())
        return (429, {"Retry-After": "2"}) if len(asked_s) == 1 else None

    relay.fault = refuse_the_first
    turn("c-1")
    eventually(lambda: view(server) == view(app))
    assert asked_s[1] - asked_s[0] >= 2


@pytest.mark.slow
def test_batches_shrink_for_a_proxy_that_takes_less(server, app, relay):
    for number in range(6):
        turn(f"c-{number}")
    relay.fault = lambda body: (413, {}) if len(body) > 5000 else None
    app.request("POST", "/api/v1/server/connect", {"url": relay.url, "code": server.invite()})
    eventually(lambda: view(server) == view(app))


def test_in_status_only_mode_no_excerpt_or_path_is_in_the_bytes_sent(server, app, relay, home, user_home):
    def converse(id):
        common = {"id": id, "cwd": str(project), "last_assistant_message": "private-reply"}
        run_hook(*claude("UserPromptSubmit", prompt="private-prompt", **common))
        run_hook(*claude("PermissionRequest", **BASH | {"tool_input": {"command": "private-command"}}, **common))
        eventually(lambda: server.conversations() and server.conversations()[-1]["state"], "needs_you")
        run_hook(*claude("StopFailure", error="private-error", **common))
        eventually(lambda: server.conversations()[-1]["state"], "failed")

    (project := user_home / "private-folder" / "shop").joinpath(".git").mkdir(parents=True)
    (project / ".git" / "HEAD").write_text("ref: refs/heads/private-branch")
    server.connect(app, relay.url)
    converse("before")
    assert b"private-prompt" in b"".join(body for _, body in relay.batches)
    app.request("PATCH", "/api/v1/settings", {"status_only": True})
    eventually(lambda: server.conversations()[0]["title"], None)
    relay.batches.clear()
    cli("quit")
    home.settings.write_text("status_only = true\nsound = maybe")
    app.start()
    converse("after")
    sent = b"".join(body for _, body in relay.batches)
    assert (b"private" in sent, b"shop" in sent, "private" in json.dumps(server.conversations())) == (
        False,
        True,
        False,
    )
    assert app.conversations()[1]["title"] == "private-prompt"


@pytest.mark.slow
def test_loopback_ignores_the_systems_proxy_but_not_one_set_by_hand(server, relay, home, monkeypatch):
    monkeypatch.setenv("http_proxy", relay.url)
    monkeypatch.setenv("no_proxy", "")
    cli("connect", server.url, server.invite())
    assert relay.targets == []
    home.settings.write_text(f'proxy = "{relay.url}"')
    cli("connect", server.url, server.invite())
    assert relay.targets[0] == f"{server.url}/api/v1/pair"
