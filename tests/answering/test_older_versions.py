"""Answering while the hook, the server or the PC is still version 0.1.0."""

import hashlib
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Literal

import msgspec
import pytest
from msgspec import Meta, Struct

from tests.answering.asking import (
    ATTENDED,
    Device,
    edit_request,
    plan_request,
    question,
    request_for,
    switch,
    write_request,
)
from tests.answering.test_waiting_requests import BOTH_ON, SERVER, waiting_requests
from tests.hook.hooks import RELEASED_HOOK
from tests.support.app import DIRECT, WAIT_S, eventually, run_hook
from tests.support.payloads import claude
from tests.support.relay import Relay
from tests.support.server import http
from tray_monitor.core.answers import Answer, PhoneAnswer, Refused
from tray_monitor.core.frontend import LinkStatus
from tray_monitor.core.sync import SYNC_PATH

WHICH = {"questions": [question("Which?", "A", "B")]}


# The wire's types as 0.1.0 has them.
class OldContent(Struct):
    tool: str
    no_allow: Literal["cut_short", "not_showable", "status_only"] | None
    parts: tuple[dict[str, str], ...] = ()
    folder: str | None = None
    subagent: str | None = None


class OldAsk(Struct):
    id: str
    key: str
    expires_us: int
    content: OldContent

    @property
    def digest(self):
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()


class OldAnswer(Struct, forbid_unknown_fields=True):
    behavior: Literal["allow", "deny"]
    digest: str
    message: Annotated[str, Meta(max_length=400)] = ""


def test_an_old_hook_can_still_deny_and_is_never_said_to_have_approved(app, pc, ask):
    switch(app, answer_on_pc=True)
    hook = ask(*plan_request(), program=RELEASED_HOOK)
    [request] = pc.sees()
    assert (request["kind"], request["no_allow"], request["short"]) == ("plan", "older_hook", False)
    assert (request["message_limit"], pc.answer(request, "deny", message="x" * 401)) == (400, 400)
    assert pc.answer(request, "deny", message="🙂" * 400) == 200
    assert hook.decision()["message"].endswith(": " + "🙂" * 400)

    hook = ask(*request_for(tool_name="AskUserQuestion", tool_input=WHICH), program=RELEASED_HOOK)
    assert pc.refusal(pc.sees()[0], answers={"Which?": "A"}) == (409, "allow_needs_newer_hook")
    assert (hook.decision(), len(app.history()["answers"])) == (None, 1)

    hook = ask(*edit_request("a", "b"), program=RELEASED_HOOK)
    assert (pc.answer(pc.sees()[0]), hook.decision()) == (200, {"behavior": "allow"})


@pytest.fixture
def offer_to_old_server(simulation):
    """Returns the PC's requests, and the request as that server reads it."""
    simulation.edit_settings(BOTH_ON + 'language = "en"')
    held = waiting_requests(simulation, LinkStatus(SERVER, "connected", older_server=True))
    held.phones.accept(SERVER, "p1", "Pixel")

    def offer(agent, payload):
        held.open(simulation.send(agent, payload, env=ATTENDED))
        return held, msgspec.json.decode(msgspec.json.encode(held.offers()[-1].ask), type=OldAsk)

    return offer


def test_a_tool_can_be_allowed_through_an_old_server(offer_to_old_server):
    for event in (request_for(), edit_request("a", "b"), write_request("/code/new.py", "b")):
        held, ask = offer_to_old_server(*event)
        held.answer_from_phone(ask.id, PhoneAnswer("p1", Answer("allow", ask.digest)))
        assert held.offers() == []


def test_an_old_servers_phone_is_told_to_upgrade_it_and_can_deny(offer_to_old_server):
    for event in (plan_request(), request_for(tool_name="AskUserQuestion", tool_input=WHICH)):
        held, ask = offer_to_old_server(*event)
        note, *parts = ask.content.parts
        assert (ask.content.no_allow, "upgrade the server" in note["text"]) == ("not_showable", True)
        assert [part["name"] for part in parts] == list(event[1]["tool_input"])
        with pytest.raises(Refused):
            held.answer_from_phone(ask.id, PhoneAnswer("p1", Answer("allow", ask.digest)))
        held.answer_from_phone(ask.id, PhoneAnswer("p1", Answer("deny", ask.digest)))
        assert held.offers() == []


@pytest.fixture
def old_server_url(server):
    """An address at which the real server, like 0.1.0, names no protocol."""

    with Relay(server.port) as relay:

        class Handler(relay.RequestHandlerClass):
            def pass_on(self, body, lose_answer):
                if self.path not in ("/api/v1/me", SYNC_PATH):
                    return super().pass_on(body, lose_answer)
                status, said = http(self.command, server.url + self.path, None, body, dict(self.headers))
                said.pop("protocol", None)
                self.answer(status, {"Content-Type": "application/json"})
                return self.wfile.write(msgspec.json.encode(said))

        relay.RequestHandlerClass = Handler
        yield relay.url


@pytest.mark.slow
def test_the_app_notices_an_old_server_and_still_answers_on_the_pc(server, old_server_url, app, pc, ask):
    server.connect(app, old_server_url)
    phone = Device(server.url, server.pair())
    pc.accept(phone.id)
    switch(app, answer_on_pc=True, answer_from_phones=True, language="en")
    hook = ask(*plan_request())
    [offered] = phone.sees()
    assert ("upgrade the server" in offered["parts"][0]["text"], phone.answer(offered)) == (True, 409)
    assert (pc.answer(pc.sees()[0]), hook.decision()["behavior"]) == (200, "allow")


@pytest.mark.slow
def test_an_old_pc_gets_answers_that_it_can_read_and_its_plan_says_to_upgrade_it(server, app, home):
    server.connect(app)
    run_hook(*claude("UserPromptSubmit"))
    eventually(lambda: len(server.conversations()), 1)
    phone, token = Device(server.url, server.pair()), (home.root / "server.token").read_text()

    def offered(id, content):
        ask = OldAsk(id * 32, app.only()["key"], 2**52, content)
        body, headers = msgspec.json.encode({"ask": ask, "phones": [phone.id]}), {"Authorization": f"Bearer {token}"}
        return ask, DIRECT.open(urllib.request.Request(f"{server.url}/api/v1/offers", body, headers), timeout=WAIT_S)

    ask, stream = offered("a", OldContent("Bash", None, ({"name": "command", "text": "make"},), "/code"))
    with stream, ThreadPoolExecutor() as pool:
        status = pool.submit(phone.answer, phone.sees()[0])
        relayed = msgspec.json.decode(next(line for line in stream if line.startswith(b"data: "))[6:])
        assert msgspec.convert(relayed["answer"], OldAnswer) == OldAnswer("allow", ask.digest)
        Device(server.url, token).call("POST", f"offers/{ask.id}/outcome", {"refusal": None})
        assert status.result() == 200
    phone.sees(0)

    ask, stream = offered("b", OldContent("ExitPlanMode", "not_showable", ({"name": "plan", "text": "# Go"},)))
    with stream:
        [request] = phone.sees()
        assert (request["kind"], request["no_allow"], request["digest"]) == ("plan", "older_pc", ask.digest)
        assert phone.refusal(request) == (409, "allow_needs_newer_pc")
        assert phone.answer(request, "deny", message="x" * 401) == 400
