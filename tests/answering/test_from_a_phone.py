"""The real hook, app and server."""

import pytest

from tests.answering.asking import Device, request_for, switch
from tests.support.app import eventually, run_hook
from tests.support.payloads import claude

PAST_THE_EXCERPT = "only-in-the-full-text"
COMMAND = f"make {'x' * 300} {PAST_THE_EXCERPT}"


def on_disk(*homes):
    return b"".join(path.read_bytes() for home in homes for path in home.root.rglob("*") if path.is_file())


def test_an_accepted_phone_answers_once_and_the_full_text_reaches_no_disk(server, app, pc, phone, ask, home):
    hook = ask(*request_for(COMMAND))
    [request] = phone.sees()
    assert request["parts"] == [{"name": "command", "text": COMMAND}]
    assert (pc.requests(), pc.answer(request)) == ([], 409)  # That is the other switch.
    assert phone.answer(request, digest="0" * 64) == 409
    assert phone.answer(request) == 200
    assert hook.decision() == {"behavior": "allow"}
    assert (phone.sees(0), phone.answer(request, "deny")) == ([], 409)
    [answered] = app.history()["answers"]
    assert (answered["via"], answered["device"], answered["device_id"]) == ("phone", "Pixel", phone.id)
    eventually(lambda: server.get("/api/v1/history")["answers"], [answered])
    assert PAST_THE_EXCERPT.encode() not in on_disk(home, server.outer)

    hook = ask(*request_for("make test"))
    phone.sees()
    run_hook(*claude("Stop"))
    assert (hook.decision(), phone.sees(0)) == (None, [])


@pytest.mark.slow
def test_no_other_device_sees_or_answers_it_or_turns_a_switch_on(server, app, pc, phone, ask):
    machine = Device(server.url, server.pair("machine"))
    code = machine.call("POST", "invites")[1]["code"]
    its_phone = Device(server.url, machine.call("POST", "pair", {"code": code, "name": "Pixel"})[1]["token"])
    hook = ask(*request_for())
    [request] = phone.sees()
    key = app.only()["key"]
    assert (its_phone.requests(), machine.call("GET", f"conversations/{key}/requests")[0]) == ([], 403)
    assert (its_phone.answer(request), machine.answer(request)) == (403, 403)
    forged = {"id": request["id"], "key": key, "expires_us": 0, "content": {"tool": "Read", "no_allow": None}}
    assert machine.call("POST", "offers", {"ask": forged, "phones": [its_phone.id]})[0] == 403
    assert machine.call("POST", f"offers/{request['id']}/outcome", {"refusal": None})[0] == 404
    for device in (phone, machine):
        assert device.call("PATCH", "settings", {"answer_on_pc": True})[0] == 404
        assert device.call("PUT", f"answering/phones/{its_phone.id}")[0] == 404
    assert [each["accepted"] for each in pc.call("GET", "answering/phones")[1]["phones"]] == [True, False]
    assert hook.is_waiting()

    pc.call("DELETE", f"answering/phones/{phone.id}")
    assert (hook.decision(), phone.sees(0)) == (None, [])
    assert ask(*request_for("make test")).decision() is None


@pytest.mark.slow
def test_status_only_sends_no_text_and_leaves_only_deny(server, app, phone, ask):
    hook = ask(*request_for(COMMAND))
    [whole] = phone.sees()
    switch(app, status_only=True)
    eventually(lambda: [each["no_allow"] for each in phone.requests()], ["status_only"])
    [request] = phone.requests()
    assert (request["tool"], request["parts"], request["folder"]) == ("Bash", [], None)
    assert (phone.answer(request), phone.answer(whole)) == (409, 409)
    assert phone.answer(request, "deny", message="Not now") == 200
    assert hook.decision() == {"behavior": "deny", "message": "The user denied this request: Not now"}
    eventually(
        lambda: [(each["request"], each["message"]) for each in server.get("/api/v1/history")["answers"]],
        [(None, None)],
    )


@pytest.mark.slow
def test_the_first_answer_wins_and_a_lost_link_leaves_it_to_the_pc_or_the_terminal(server, app, pc, phone, ask):
    switch(app, answer_on_pc=True)
    hook = ask(*request_for("first"))
    [request] = phone.sees()
    assert pc.answer(request, "deny") == 200
    assert phone.answer(request) in (409, 504)  # The server may not have heard yet.
    assert hook.decision()["behavior"] == "deny"
    phone.sees(0)

    hook = ask(*request_for("second"))
    phone.sees()
    switch(app, answer_from_phones=False)
    assert (phone.sees(0), hook.is_waiting()) == ([], True)
    switch(app, answer_from_phones=True, answer_on_pc=False)
    phone.sees()
    server.kill()
    assert hook.decision() is None
    assert ask(*request_for("third")).decision() is None


@pytest.mark.slow
@pytest.mark.parametrize("while_waiting", [False, True])
def test_no_hook_waits_for_a_phone_that_was_revoked_on_the_server(server, phone, ask, while_waiting):
    if while_waiting:
        hook = ask(*request_for())
        phone.sees()
    server.cli("revoke", phone.id)
    if not while_waiting:
        hook = ask(*request_for())
    assert hook.decision() is None
