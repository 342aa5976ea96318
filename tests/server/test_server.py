"""The server alone, on a clock that the test moves, spoken to as a machine would."""

import json
import socket

import pytest

from tests.server.in_process import Machine, Running
from tests.support.server import http
from tray_monitor.core import sync
from tray_monitor.core.records import SECOND_US, Change, State, Usage
from tray_monitor.store.devices import Role
from tray_monitor.web.document_parts import iso_time
from tray_monitor.web.live import MAX_STREAMS

PUBLIC = {"/", "/static/{name:.+}", "/healthz", "/api/v1/pair", "/sw.js", "/manifest.webmanifest"}


def test_every_route_but_a_named_few_needs_a_token(running):
    routes = [route for route in running.server.routes if route.path not in PUBLIC]
    assert len(routes) > 10
    for route in routes:
        url = running.url + route.path.replace("{key}", "0").replace("{id}", "0")
        assert [http(route.method, url, token)[0] for token in (None, "wrong")] == [401, 401], route
    assert http("GET", f"{running.url}/healthz") == (200, {"status": "ok"})


def test_a_phone_writes_nothing_and_another_site_is_refused(running):
    assert [
        http("POST", running.url + path, running.viewer, {})[0] for path in (sync.SYNC_PATH, "/api/v1/invites")
    ] == [403] * 2
    for origin, status in (("https://other.example", 403), ("https://monitor.example", 200)):
        headers = {"Host": "monitor.example", "Origin": origin}
        assert http("GET", f"{running.url}/api/v1/me", running.viewer, headers=headers)[0] == status


def test_a_code_expires_and_guessing_is_slowed_for_the_guesser_only(running):
    def pair(code, caller):
        return http("POST", f"{running.url}/api/v1/pair", body={"code": code}, headers={"X-Forwarded-For": caller})[0]

    old = running.invite(Role.VIEWER)
    running.now_us += 601 * SECOND_US
    assert [pair(old, "guesser") for _ in range(11)] == [401] * 10 + [429]
    code = running.invite(Role.VIEWER)
    assert (pair(code, "guesser"), pair(code, "owner")) == (429, 200)


def test_one_bad_record_does_not_block_the_rest(running):
    machine = Machine(running)
    response = {"key": machine.id + "0" * 16, "agent": "fifth", "id": "r", "at_us": 1, "model": "", "band": 0}
    bad = [
        {"type": "RecordOfTheFuture"},
        7,
        machine.conversation(since_us=2**62),
        machine.conversation(title="x" * 40_000),
        machine.conversation(key="b" * 32),
        sync.DeletionRecord("b" * 32, 1),
        sync.ResponseRecord(**response, day="today", usage=Usage(1)),
        sync.ResponseRecord(**response, day="2026-01-01", usage=Usage(2**63)),
    ]
    status, receipt = machine.send(*bad, machine.conversation())
    assert (status, len(receipt["rejected"]), len(running.conversations())) == (200, len(bad), 1)


def test_a_machine_cannot_speak_for_another(running):
    first, second = Machine(running), Machine(running, "b" * 16)
    assert [first.send(first.conversation())[0], second.send()[0], second.send(machine_id=first.id)[0]] == [
        200,
        200,
        403,
    ]


@pytest.mark.parametrize("revoked", [False, True])
def test_a_newly_paired_device_gets_a_machines_id_only_with_its_secret(running, revoked):
    first, newcomer = Machine(running), Machine(running)
    first.send(first.conversation(title="Mine"))
    if revoked:
        http("DELETE", f"{running.url}/api/v1/devices/own", first.token)
    newcomer.mark = first.mark
    for newcomer.secret in ("wrong", ""):
        assert newcomer.send(newcomer.conversation(title="Theirs"))[0] == 403
    assert (running.conversations()[0]["title"], first.send()[0]) == ("Mine", 401 if revoked else 200)
    newcomer.secret = first.secret
    assert (newcomer.send()[0], first.send()[0]) == (200, 401)


def test_a_machine_lists_and_deletes_only_its_own_conversations(running):
    first, second = Machine(running), Machine(running, "b" * 16)
    for each in (first, second):
        each.send(each.conversation())
    [key] = http("GET", f"{running.url}/api/v1/held", first.token)[1]["keys"]
    body, url = {"deletions": [{"key": key, "at_us": running.now_us}]}, f"{running.url}/api/v1/held/delete"
    assert [http("POST", url, token, body)[0] for token in (second.token, running.viewer)] == [403, 403]
    assert (len(running.conversations()), http("POST", url, first.token, body)[0]) == (2, 200)
    assert [each["machine_id"] for each in running.conversations()] == [second.id]


@pytest.mark.parametrize("ahead_s", [0, 3600])
def test_a_turn_is_shown_on_the_servers_clock_and_stops_when_its_machine_leaves(running, ahead_s):
    def turn():
        return http("GET", f"{running.url}/api/v1/conversations/{key}", running.viewer)[1]["turns"][0]

    machine, started_us = Machine(running, ahead_s=ahead_s), running.now_us
    key = machine.conversation().conversation.key
    machine.send(machine.conversation(), sync.TimelineRecord(key, [Change(State.WORKING, machine.now_us)]))
    assert (turn()["started_at"], turn()["ended_at"]) == (iso_time(started_us), None)
    running.now_us += 60 * SECOND_US
    machine.send(leaving=True)
    assert (turn()["ended_at"], turn()["outcome"]) == (iso_time(running.now_us), "unknown")


def test_a_repeated_batch_is_not_stored_twice(running):
    machine = Machine(running)
    machine.send(machine.conversation())
    earlier = machine.mark
    machine.send(machine.conversation("done"))
    status, receipt = machine.send(machine.conversation("failed"), start=earlier)
    assert (status, receipt["mark"]["cursor"], running.conversations()[0]["state"]) == (409, 2, "done")


@pytest.mark.parametrize("ahead_s", [0, 86_400, -86_400])
def test_only_a_fresh_alert_is_news_whatever_the_machines_clock_says(running, ahead_s):
    machine = Machine(running, ahead_s=ahead_s)
    machine.send(machine.conversation("done"), machine.alert(age_s=3600))
    assert running.call(running.server.hub.peers).alerts == ()
    machine.send(machine.alert(age_s=1, number=1), machine.alert(age_s=1, number=1))
    peers = running.call(running.server.hub.peers)
    assert (len(peers.alerts), peers.conversations[0].since_us) == (1, running.now_us)


@pytest.mark.parametrize(
    ("state", "waiting_s", "alerts"), [("needs_you", 600, 1), ("needs_you", 5, 0), ("done", 600, 0)]
)
def test_after_an_outage_a_request_is_news_only_if_it_still_waits(running, state, waiting_s, alerts):
    machine = Machine(running)
    conversation = machine.conversation(state, since_us=machine.now_us - waiting_s * SECOND_US)
    machine.send(conversation, machine.alert(age_s=600, kind="needs_you"))
    assert len(running.call(running.server.hub.peers).alerts) == alerts


def test_a_silent_machine_is_offline_and_its_work_is_unknown_until_it_is_back(running):
    def after(seconds):
        running.now_us += seconds * SECOND_US
        running.call(running.server.hub.notice_silence)
        return running.call(running.server.hub.snapshot).machines[0].online, running.conversations()[0]["state"]

    machine = Machine(running)
    machine.send(machine.conversation())
    assert [after(89), after(2)] == [(True, "working"), (False, "unknown")]
    machine.send()
    assert after(0) == (True, "working")


def test_past_each_limit_comes_a_clear_refusal(running):
    machine = Machine(running)
    assert machine.send(*[0] * (sync.MAX_BATCH_RECORDS + 1))[1]["error"].count("1000") == 1
    assert machine.send(machine="x" * sync.MAX_BATCH_BYTES)[0] == 413
    request = f"GET /api/v1/events HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer {running.viewer}\r\n\r\n".encode()
    streams = [socket.create_connection(("127.0.0.1", running.port)) for _ in range(MAX_STREAMS)]
    for stream in streams:
        stream.sendall(request)
        assert stream.recv(12) == b"HTTP/1.1 200"
    assert "event streams" in http("GET", f"{running.url}/api/v1/events", running.viewer)[1]["error"]
    for stream in streams:
        stream.close()
    with socket.create_connection(("127.0.0.1", running.port)) as flood:
        one = request.replace(b"events", b"me")
        flood.sendall(one * 400 + one.replace(b"Host", b"Connection: close\r\nHost"))
        assert json.dumps("Too many requests.").encode() in flood.makefile("rb").read()
    assert machine.send()[0] == 200


def test_a_machine_that_said_goodbye_is_still_offline_after_a_restart(home):
    with Running(home) as running:
        machine = Machine(running)
        machine.send(machine.conversation())
        machine.send(leaving=True)
    with Running(home) as running:
        assert running.conversations()[0]["state"] == "unknown"
