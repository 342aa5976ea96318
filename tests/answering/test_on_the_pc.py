"""The real hook and the real app, answered through the dashboard's API."""

import json

import pytest

from tests.answering.asking import Device, request_for, switch
from tests.support.app import cli, eventually, run_hook
from tests.support.payloads import claude
from tray_monitor.hook.spool import spooled

ALLOWED = {"behavior": "allow"}


def test_nothing_waits_until_the_switch_is_on_and_nothing_once_it_is_off(app, pc, ask, home):
    assert ask(*request_for("first")).decision() is None
    switch(app, answer_on_pc=True)
    hook = ask(*request_for("second"))
    [request] = pc.sees()
    home.settings.write_text("answer_on_pc = false")
    assert hook.decision() is None
    assert (pc.answer(request), app.only()["state"], app.history()["answers"]) == (409, "needs_you", [])


def test_an_answer_reaches_its_own_hook_once_and_is_recorded(app, pc, ask):
    switch(app, answer_on_pc=True, answer_subagents=True)
    large = "cat <<EOF\n" + "x" * 70_000  # More than arrives in one piece.
    own, parallel = ask(*request_for("make")), ask(*request_for(large))
    subagents = ask(*request_for("make", agent_id="a-1", agent_type="reviewer"))
    shown = {(each["subagent"], each["parts"][0]["text"]): each for each in pc.sees(3)}
    assert pc.answer(shown["reviewer", "make"], "deny", message="まだ token=hunter2") == 200
    assert subagents.decision() == {"behavior": "deny", "message": "The user denied this request: まだ token=hunter2"}
    assert pc.answer(shown[None, "make"], digest=shown[None, large]["digest"]) == 409
    assert pc.answer(shown[None, large]) == 200
    assert parallel.decision() == ALLOWED
    assert [pc.answer(shown[None, large], "deny"), pc.answer(shown["reviewer", "make"])] == [409, 409]
    assert own.is_waiting()
    denied, allowed = json.loads(cli("history", "--json").stdout)["answers"]
    assert denied.pop("at") <= allowed["at"]
    assert denied == {
        "agent": "claude",
        "id": "s-1",
        "behavior": "deny",
        "request": "Bash: make",
        "message": "まだ token=•••",
        "via": "pc",
        "device": "Edge",
        "device_id": pc.id,
        "kind": "tool",
        "mode": None,
        "project": "shop",
        "title": None,
    }
    app.request("DELETE", "/api/v1/conversations")
    assert (own.decision(), app.history()["answers"]) == (None, [])


@pytest.mark.slow
def test_a_request_goes_when_the_terminal_answers_it_or_its_hook_is_ended(app, pc, ask):
    switch(app, answer_on_pc=True)
    answered = ask(*request_for("make"))
    [request] = pc.sees()
    run_hook(*claude("PostToolUse", tool_name="Bash", tool_input={"command": "make"}))
    assert (answered.decision(), pc.answer(request, "deny")) == (None, 409)
    ended = ask(*request_for("make test"))
    pc.sees()
    ended.close()
    assert pc.sees(0) == []


@pytest.mark.slow
def test_a_quit_or_a_crash_leaves_it_to_the_terminal_and_the_spool_is_never_answered(app, ask, home):
    switch(app, answer_on_pc=True)
    for stop in (lambda: cli("quit"), app.kill):
        hook = ask(*request_for("make"))
        Device.on_pc(app).sees()
        stop()
        assert (hook.decision(), spooled(home)) == (None, [])
        app.process.wait()
        assert ask(*request_for("spooled")).decision() is None
        app.start()
        eventually(lambda: spooled(home), [])
        assert (app.only()["state"], Device.on_pc(app).requests()) == ("needs_you", [])


@pytest.mark.slow
def test_a_token_that_a_program_on_the_port_could_have_caught_answers_nothing(app, pc, ask):
    switch(app, answer_on_pc=True)
    cli("quit")
    app.process.wait()
    app.start()
    hook = ask(*request_for())
    [request] = Device.on_pc(app).sees()
    assert pc.call("GET", f"conversations/{app.only()['key']}/requests") == (
        200,
        {"requests": [], "sign_in_again": True},
    )
    assert pc.short_requests() == {"requests": [], "waiting": [], "sign_in_again": True}
    assert (pc.answer(request), pc.call("PUT", "answering/phones/ab12")[0], hook.is_waiting()) == (403, 403, True)


def test_only_a_signed_in_page_of_the_dashboard_can_answer(app, pc, ask, home):
    switch(app, answer_on_pc=True)
    hook = ask(*request_for())
    [request] = pc.sees()
    hooks_token, commands_token = home.endpoint.read_text().split()[5], json.loads(home.control.read_text())["token"]
    assert [Device(pc.url, token).answer(request) for token in (None, hooks_token, commands_token)] == [401, 403, 403]
    assert pc.answer(request, headers={"Origin": "https://pages.invalid"}) == 403
    assert pc.answer(request, headers={"Host": "rebound.invalid"}) == 403
    assert pc.call("GET", f"requests/{request['id']}/answer?behavior=allow&digest={request['digest']}")[0] == 405
    assert pc.answer(request, updatedInput={"command": "other"}) == 400
    assert pc.answer(request, "deny", message="x" * 401) == 400
    cli("activate", f"tray-monitor:allow/{request['id']}", check=False)
    cli("activate", f"tray-monitor:reveal/{app.only()['key']}", check=False)
    assert (hook.is_waiting(), pc.requests()) == (True, [request])
