"""Questions and plans through the real hook, app and server."""

import json

import pytest

from tests.answering.asking import LONGEST_PLAN, plan_request, question, questions_request, request_for, switch
from tests.answering.test_from_a_phone import on_disk
from tests.support.app import eventually, run_hook
from tests.support.payloads import claude
from tray_monitor.core.answers import MAX_SHOWN_CHARACTERS, MAX_WRITTEN_CHARACTERS

ACCEPT_EDITS = [{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]
DATABASE = question("Which database?", "Postgres", "SQLite")
FEATURES = question('어떤 "기능"?', "Cache, warm", "Search", multi=True)


def test_questions_take_only_answers_to_all_of_them_and_the_hook_prints_just_those(app, device, ask):
    agent, payload = questions_request(DATABASE, FEATURES, answers={"Drop it?": "Yes"}, metadata={"source": "remember"})
    hook = ask(agent, payload)
    [request] = device.sees()
    assert (request["kind"], request["no_allow"], request["short"]) == ("question", None, False)
    assert request["questions"][1] == {
        "question": '어떤 "기능"?',
        "header": "Choice",
        "multi_select": True,
        "options": [
            {"label": label, "description": f"About {label}", "preview": None} for label in ("Cache, warm", "Search")
        ],
    }
    answers = {'어떤 "기능"?': "Cache, warm, Search", "Which database?": '"},"x":"\\ どれでも 🙂\n\0'}
    refused = [
        ({}, "question_unanswered"),
        ({"answers": {"Which database?": "SQLite"}}, "question_unanswered"),
        ({"answers": answers | {"Which database?": " \n"}}, "question_unanswered"),
        ({"answers": answers | {"Drop it?": "Yes"}}, "answer_to_no_question"),
        ({"answers": answers, "mode": "accept_edits"}, "mode_only_for_a_plan"),
        ({"answers": answers, "message": "And hurry"}, "message_only_with_deny"),
        ({"answers": answers, "behavior": "deny"}, "answers_only_for_a_question"),
    ]
    assert [device.refusal(request, **fields) for fields, _ in refused] == [(409, code) for _, code in refused]
    for wrong in (["Postgres"], "x" * (MAX_WRITTEN_CHARACTERS + 1)):
        assert device.answer(request, answers=answers | {"Which database?": wrong}) == 400
    assert (hook.is_waiting(), app.history()["answers"]) == (True, [])

    assert device.answer(request, answers=answers) == 200
    assert hook.decision() == {"behavior": "allow", "updatedInput": payload["tool_input"] | {"answers": answers}}
    [answered] = app.history()["answers"]
    assert (answered["request"], answered["message"]) == (
        "Which database?",
        '"},"x":"\\ どれでも 🙂 / Cache, warm, Search',
    )


def test_a_plan_is_approved_with_or_without_accepting_edits_or_sent_back(device, ask):
    def answered(plan, behavior, **fields):
        hook = ask(*plan_request(plan))
        [request] = device.sees()
        assert (request["kind"], request["plan"], request["plan_blocks"]) == ("plan", plan, [["h1", plan[2:]]])
        assert device.refusal(request, answers={"Plan?": "Yes"}) == (409, "answers_only_for_a_question")
        assert device.refusal(request, "deny", mode="accept_edits") == (409, "mode_only_for_a_plan")
        assert device.answer(request, mode="bypass_permissions") == 400
        assert device.answer(request, behavior, **fields) == 200
        device.sees(0)
        return hook.decision()

    def approval(plan):
        return {"behavior": "allow", "updatedInput": plan_request(plan)[1]["tool_input"]}

    assert answered("# One", "allow") == approval("# One")
    assert answered("# Two", "allow", mode="accept_edits") == approval("# Two") | {"updatedPermissions": ACCEPT_EDITS}
    message = "🙂" * MAX_WRITTEN_CHARACTERS
    assert answered("# Three", "deny", message=message) == {
        "behavior": "deny",
        "message": f"The user has not approved this plan, and wants it revised: {message}",
    }


def test_a_tool_takes_neither_answers_nor_a_mode(app, pc, ask):
    switch(app, answer_on_pc=True)
    hook = ask(*request_for())
    [request] = pc.sees()
    assert (pc.answer(request, mode="accept_edits"), pc.answer(request, answers={"command": "rm"})) == (409, 409)
    assert (request["kind"], hook.is_waiting()) == ("tool", True)


@pytest.mark.slow
@pytest.mark.parametrize("plan", [LONGEST_PLAN, "\1" * (MAX_SHOWN_CHARACTERS - 1) + "x"], ids=["korean", "most-bytes"])
def test_the_longest_plan_comes_back_intact_and_reaches_no_disk(server, home, device, ask, plan):
    agent, payload = plan_request(plan)
    assert len(plan) == MAX_SHOWN_CHARACTERS
    hook = ask(agent, payload)  # It escapes every character, so that each takes six bytes.
    [request] = device.sees()
    assert (request["plan"], request["short"], device.answer(request)) == (plan, False, 200)
    assert hook.decision() == {"behavior": "allow", "updatedInput": payload["tool_input"]}
    written = on_disk(home, server.outer)
    assert not any(form.encode() in written for form in (plan[-300:], json.dumps(plan[-300:])[1:-1]))


def test_the_terminals_answer_takes_a_question_and_a_plan_away(app, pc, ask):
    switch(app, answer_on_pc=True)
    afterwards = {"questions": [DATABASE], "answers": {"Which database?": "SQLite"}}
    for (agent, payload), tool_input in ((questions_request(DATABASE), afterwards), (plan_request(), {})):
        hook = ask(agent, payload)
        [request] = pc.sees()
        run_hook(*claude("PostToolUse", tool_name=payload["tool_name"], tool_input=tool_input))
        assert (hook.decision(), pc.refusal(request, "deny")) == (None, (409, "request_is_over"))


@pytest.mark.slow
@pytest.mark.parametrize("still_private", [True, False])
def test_status_only_sends_nothing_of_a_question_a_plan_or_their_answers(server, app, pc, phone, ask, still_private):
    switch(app, answer_on_pc=True, status_only=True)
    asked = questions_request(question("Which hidden-question?", "hidden-option", "Other"))
    hooks = [ask(*asked), ask(*plan_request("# A hidden-plan"))]
    offered = {each["kind"]: each for each in phone.sees(2)}
    switch(app, status_only=still_private)
    assert "hidden-" not in json.dumps([phone.requests(), phone.short_requests()])
    assert [(each["no_allow"], each["short"]) for each in offered.values()] == [("status_only", False)] * 2
    answers = {"Which hidden-question?": "hidden-option"}
    assert (phone.answer(offered["question"], answers=answers), phone.answer(offered["plan"])) == (409, 409)

    shown = {each["kind"]: each for each in pc.sees(2)}
    assert pc.answer(shown["question"], answers=answers) == 200
    assert pc.answer(shown["plan"], "deny", message="A hidden-message") == 200
    assert [hook.decision()["behavior"] for hook in hooks] == ["allow", "deny"]
    eventually(lambda: len(server.get("/api/v1/history")["answers"]), 2)
    assert b"hidden-" not in on_disk(server.outer)
