"""Deeply nested JSON, wherever JSON comes in."""

import json
import re
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest

from tests.support.app import WAIT_S, eventually, plain_path, run_hook
from tests.support.payloads import claude, claude_reply, claude_transcript, codex, codex_rollout, cursor, grok
from tests.support.server import http
from tray_monitor.agents import AGENTS
from tray_monitor.app.supervisor import Supervisor
from tray_monitor.server.app import Options, Server
from tray_monitor.system.home import Home

# What one parser just accepts can be too deep for the code that follows it, so those near the limit come in steps.
DEPTHS = [200, 490, *range(940, 1005, 4), 100_000]


def nested(depth):
    return ('{"a":[' * (depth // 2) + "]}" * (depth // 2)).encode()


def with_nested(fields, name, depth):
    return json.dumps(fields | {name: "DEEP"}).encode().replace(b'"DEEP"', nested(depth))


def test_an_event_with_a_nested_field_still_counts(app):
    events = [
        (claude, "UserPromptSubmit", "extra", "working"),
        (claude, "PermissionRequest", "tool_input", "needs_you"),
        (claude, "PostToolUse", "tool_response", "working"),
        (codex, "PermissionRequest", "tool_input", "needs_you"),
        (cursor, "beforeSubmitPrompt", "attachments", "working"),
        (grok, "user_prompt_submit", "extra", "working"),
    ]
    expected = {}
    for depth in DEPTHS:
        for number, (make, event, field, state) in enumerate(events):
            agent, fields = make(event, f"{number}-{depth}", tool_name="Other")
            run_hook(agent, with_nested(fields, field, depth))
            expected[f"{number}-{depth}"] = state
    assert app.get("/api/v1/diagnostics")["unusable"] == {}
    eventually(lambda: {each["id"]: each["state"] for each in app.conversations()}, expected)


def test_a_nested_row_or_status_file_hides_nothing_else(stopped, home):
    now = datetime.now(UTC).isoformat()
    tool_use = {"type": "user", "timestamp": now, "message": {"content": [{"type": "tool_result"}]}}
    record = {"type": "token_usage_record", "payload": {"response_id": "r", "usage": {"output_tokens": 7}}}
    files = {
        claude_transcript(): ([(tool_use, "toolUseResult"), (claude_reply("m"), "message")], claude_reply("m", 7)),
        codex_rollout(): ([({"type": "session_meta"}, "payload"), (record, "payload")], record),
    }
    for path, (rows, last) in files.items():
        path.parent.mkdir(parents=True)
        lines = [with_nested(row, name, depth) for row, name in rows for depth in DEPTHS]
        path.write_bytes(b"\n".join([*lines, json.dumps(last | {"timestamp": now}).encode(), b""]))
    (sessions := AGENTS["claude"].folder() / "sessions").mkdir()
    for depth in [*DEPTHS[:-1], 15_000]:
        (sessions / f"{depth}.json").write_bytes(with_nested({"sessionId": "other"}, "status", depth))
    stopped.start()
    run_hook(*claude("UserPromptSubmit"))
    run_hook(*codex("UserPromptSubmit"))
    eventually(lambda: [each["usage"] and each["usage"]["output"] for each in stopped.conversations()], [7, 7])
    assert "Traceback" not in (home.logs / "tray-monitor.log").read_text()


def statuses(url, routes, tokens):
    """Of every route that can have a body, for each role."""
    fields = ("unknown", "muted_projects", "records", "key", "code", "keys", "offers")
    bodies = [with_nested({}, field, depth) for field in fields for depth in (490, 940, 960, 976, 10_000)]
    found = {}
    for method, path in routes:
        address = url + re.sub(r"\{.*?\}", "ab12", path)
        for token in tokens:
            for body in (nested(10_000), *bodies):
                status, _ = http(method, address, token, body)
                if status in (401, 403):
                    break
                found.setdefault(path, set()).add(status)
    return found


@pytest.fixture
def collector(home):
    collector = Supervisor(home)
    collector.start(None)
    yield collector
    collector.quit()
    assert collector.wait(WAIT_S)


@pytest.mark.slow
def test_no_route_of_the_app_fails(collector, home):
    link = urlsplit(collector.dashboard_link())
    url = f"http://{link.netloc}"
    browser = http("POST", f"{url}/api/v1/pair", body={"code": link.fragment.removeprefix("code=")})[1]["token"]
    routes = [
        (route.method, plain_path(route))
        for route in collector.parts.routes
        # These read no body, and would end the test or take long.
        if route.method != "GET" and plain_path(route) not in ("/api/v1/quit", "/api/v1/doctor")
    ]
    found = statuses(url, routes, [browser, json.loads(home.control.read_bytes())["token"]])
    assert (found["/api/v1/settings"], max(map(max, found.values())) < 500) == ({400}, True)


@pytest.mark.slow
def test_no_route_of_the_server_fails(server, tmp_path):
    listed = Server(Home(tmp_path), Options())
    listed.database.close()
    routes = [(route.method, route.path) for route in listed.routes if route.method != "GET"]
    found = {}
    for route in routes:  # With new tokens, because each may make only so many requests.
        found |= statuses(server.url, [route], [server.pair("machine"), server.pair()])
    assert (found["/api/v1/sync"], max(map(max, found.values())) < 500) == ({400}, True)
