"""Every refusal has a code, and reaches its reader in the reader's language, from whichever machine it comes."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.server.in_process import Machine, Running
from tests.support.app import plain_path
from tests.support.english import is_only_in
from tests.support.server import free_port, http
from tests.web.client import Page, next_event
from tray_monitor.store.devices import Role
from tray_monitor.system.home import Home
from tray_monitor.text import catalogue

JAPANESE = {"Accept-Language": "ja"}
WRONG_TYPES = dict.fromkeys(("code", "url", "folder", "seconds", "key", "model", "behavior", "endpoint"), ((),))
BAD_BODIES = (b"{", b"[]", b'{"nothing": 1}', json.dumps(WRONG_TYPES).encode())
BAD_QUERY = "?all=maybe&limit=-1&model=x"
# These take any body, and would end the test, take long or reach for the network. So they get only a wrong token.
ALWAYS_ACT = ("/api/v1/quit", "/api/v1/doctor", "/api/v1/prices/update")
NOT_JSON = ("/", "/sw.js", "/manifest.webmanifest", "/api/v1/events", "/api/v1/peers")


@pytest.fixture
def running(tmp_path):
    (home := Home(tmp_path / "server")).root.mkdir()
    with Running(home) as running:
        yield running


def refusals(url, routes, tokens):
    """Each different refusal that bad requests to the routes get."""
    found = []
    for route in routes:
        path = re.sub(r"\{\w+\}", "ab12", plain_path(route))
        token = next((token for role, token in tokens.items() if role in (route.roles or tokens)), None)
        bodies = [None] if route.method in ("GET", "DELETE") else BAD_BODIES
        tries = [("wrong", None)] if route.roles else []
        tries += [] if path in ALWAYS_ACT + NOT_JSON else [(token, body) for body in bodies]
        for token, body in tries:
            status, answer = http(route.method, url + path + BAD_QUERY, token, body, JAPANESE)
            found += [answer] if status >= 400 else []
    found += [
        http(*each, next(iter(tokens.values())), None, JAPANESE)[1] for each in (("GET", url + "/x"), ("PUT", url))
    ]
    return {(each["code"], each["error"]) for each in found}


def faulty(found):
    return {(code, error) for code, error in found if code not in catalogue("en") or not is_only_in("ja", error)}


def test_the_pc_refuses_every_bad_request_in_japanese_with_a_code(collector, page):
    found = refusals(f"http://127.0.0.1:{page.port}", collector.parts.routes, {Role.OWNER: page.token})
    assert faulty(found) == set()
    assert {"no_server", "no_such_conversation", "unknown_setting", "bad_query", "no_desktop"} <= dict(found).keys()


def test_the_server_refuses_every_bad_request_in_japanese_with_a_code(running):
    found = refusals(
        running.url, running.server.routes, {Role.MACHINE: Machine(running).token, Role.VIEWER: running.viewer}
    )
    assert faulty(found) == set()
    assert {"no_such_device", "no_such_conversation", "field_missing", "body_not_json"} <= dict(found).keys()


def connect(page, url, code, **headers):
    return page.send("POST", "/api/v1/server/connect", {"url": url, "code": code}, **headers).json


def test_the_servers_refusal_reaches_the_dashboard_in_the_dashboards_language(page, running):
    assert connect(page, running.url, "x") == {"error": "The code is wrong, used or expired.", "code": "wrong_code"}
    for language in ("ja", "ko"):
        for code in ("x", running.invite(Role.VIEWER)):
            assert is_only_in(language, connect(page, running.url, code, **{"Accept-Language": language})["error"])


class _OldServer(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(401)
        self.end_headers()
        self.wfile.write(b'{"error": "The code is wrong, used or expired."}')

    def log_message(self, *arguments):
        pass


def test_a_refusal_without_a_code_is_quoted(page):
    with HTTPServer(("127.0.0.1", 0), _OldServer) as old:
        threading.Thread(target=old.handle_request, daemon=True).start()
        refusal = connect(page, f"http://127.0.0.1:{old.server_port}", "x", **JAPANESE)
    assert refusal == {
        "error": "サーバーに拒否されました：The code is wrong, used or expired.",
        "code": "server_refused",
    }


def test_each_reader_of_the_stream_gets_the_links_cause_in_their_own_language(home, request):
    home.create()
    (home.root / "server.token").write_text("token")
    (home.root / "server.json").write_text(json.dumps({"url": f"http://127.0.0.1:{free_port()}", "token_in": "file"}))
    page = request.getfixturevalue("page")

    def cause(**headers):
        with page.open("GET", "/api/v1/events", **headers) as stream:
            while (link := next_event(stream)["link"]) is None or link["state"] != "offline":
                pass
        return link["cause"]

    assert "cannot be reached" in cause()
    assert is_only_in("ko", cause(**{"Accept-Language": "ko-KR,ko;q=0.9"}))


@pytest.mark.parametrize(
    ("outcome", "refusal"),
    [
        ({"refusal": "Over.", "code": "request_is_over"}, ("request_is_over", catalogue("ja")["request_is_over"])),
        ({"refusal": "Over."}, ("pc_refused", "PC に拒否されました：Over.")),
    ],
    ids=["with a code", "from version 0.1.0"],
)
def test_the_pcs_refusal_reaches_the_phone_in_the_phones_language(running, outcome, refusal):
    machine, api = Machine(running), f"{running.url}/api/v1"
    machine.send()
    ask = {"id": "1" * 32, "key": machine.id * 2, "expires_us": 0, "content": {"tool": "Read", "no_allow": None}}
    pc = Page(running.url)
    pc.token = machine.token
    with pc.open("POST", "/api/v1/offers", {"ask": ask, "phones": [running.get("/api/v1/me")["device"]]}) as answers:
        [request] = running.get(f"/api/v1/conversations/{ask['key']}/requests")["requests"]
        given = {"behavior": "deny", "digest": request["digest"]}
        with ThreadPoolExecutor() as phone:
            told = phone.submit(http, "POST", f"{api}/requests/{ask['id']}/answer", running.viewer, given, JAPANESE)
            next(line for line in answers if line.startswith(b"data:"))
            pc.api("POST", f"offers/{ask['id']}/outcome", outcome)
    assert told.result() == (409, {"code": refusal[0], "error": refusal[1]})
