"""Loopback is not authentication."""

import re

import pytest

from tests.support.app import cli, plain_path
from tests.support.server import http
from tests.web.client import Page
from tray_monitor.api.local_devices import LocalDevices
from tray_monitor.hook.envelope import MAX_ENVELOPE_BYTES
from tray_monitor.store.devices import CODE_LIFE_US, Devices, Role

WEB_APP = ("/", "/static/index.html", "/manifest.webmanifest", "/sw.js")
OPEN_TO_ALL = {("POST", "/api/v1/pair"), *(("GET", path) for path in WEB_APP)}
EXAMPLES = {"agent": "claude", "change": "connect", "name": "index.html"}


@pytest.fixture
def routes(collector):
    """From the running app's own router, so that a new route cannot be left out."""
    found = {
        (route.method, re.sub(r"\{(\w+)\}", lambda name: EXAMPLES.get(name[1], "ab12"), plain_path(route)))
        for route in collector.parts.routes
    }
    assert found > OPEN_TO_ALL | {("POST", "/hook/v1"), ("GET", "/api/v1/events")}
    return found


def let_in(page, routes, refusal, **headers):
    def status(route):
        with page.open(*route, **headers) as response:
            return response.status

    return {route for route in routes if status(route) != refusal}


def test_every_route_needs_a_token_but_the_named_few(collector, routes):
    stranger = Page(collector.dashboard_link())
    for token in (None, "0" * 64, stranger.code, "caf\xe9"):
        stranger.token = token
        assert let_in(stranger, routes, 401) == OPEN_TO_ALL
    assert stranger.send("GET", "/api/v1/unheard-of").status == 401


def test_the_hooks_secrets_read_nothing_and_a_page_cannot_send_events(page, routes, home):
    assert page.send("POST", "/hook/v1").status == 403
    endpoint = dict(line.split() for line in home.endpoint.read_text().splitlines())
    page.token = endpoint["token"]
    assert let_in(page, routes, 403) == OPEN_TO_ALL | {("POST", "/hook/v1")}
    page.token = endpoint["proof"]
    assert let_in(page, routes, 401) == OPEN_TO_ALL


def test_another_host_name_or_site_is_refused_even_with_a_token(page, routes):
    for host in (f"example.com:{page.port}", f"127.0.0.1.example.com:{page.port}", "127.0.0.1", ""):
        assert let_in(page, routes, 403, Host=host) == set()
    for origin in ("http://example.com", "null", f"http://127.0.0.1:{page.port + 1}", ""):
        assert let_in(page, routes, 403, Origin=origin) == set()
    for host in (f"127.0.0.1:{page.port}", f"localhost:{page.port}"):
        assert page.send("GET", "/api/v1/me", Host=host, Origin=f"http://{host}").json["host"] == "desktop"


@pytest.mark.parametrize("path", ["/", "/static/js/main.js", "/api/v1/conversations", "/api/v1/unheard-of"])
def test_every_answer_has_the_strict_policy_and_no_cookie(page, path):
    headers = page.send("GET", path).headers
    policy = dict(directive.strip().split(" ", 1) for directive in headers["Content-Security-Policy"].split(";"))
    assert (policy["default-src"], policy["script-src"], policy["frame-ancestors"]) == ("'none'", "'self'", "'none'")
    assert not re.search(r"unsafe|\*|http", headers["Content-Security-Policy"])
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert not {"Set-Cookie", "Access-Control-Allow-Origin"} & set(headers)


def test_only_the_web_apps_own_files_are_served(page):
    paths = ("/static/../guard.py", "/static/%2e%2e/guard.py", "/static/..%5cguard.py", "/static/js")
    assert {page.send("GET", path).status for path in paths} == {404}


def test_the_printed_link_signs_in_once(collector):
    page = Page(cli("open", "--print").stdout.strip()).sign_in()
    assert page.api("GET", "conversations") == {"conversations": []}
    assert page.send("POST", "/api/v1/pair", {"code": page.code}).status == 401


def test_after_ten_wrong_codes_even_a_good_one_must_wait(collector):
    page = Page(collector.dashboard_link())
    assert [page.send("POST", "/api/v1/pair", {"code": "AAAA"}).status for _ in range(11)] == [401] * 10 + [429]
    refused = page.send("POST", "/api/v1/pair", {"code": page.code})
    assert (refused.status, 0 < int(refused.headers["Retry-After"]) <= 60) == (429, True)


@pytest.mark.parametrize(("age_us", "works"), [(CODE_LIFE_US - 1, True), (CODE_LIFE_US, False)])
@pytest.mark.parametrize("on_pc", [True, False])
def test_a_code_expires(simulation, age_us, works, on_pc):
    devices = (LocalDevices if on_pc else Devices)(simulation.parts.database, simulation.clock)
    if on_pc:
        devices.move_to(50_000)
    code = devices.invite(Role.OWNER if on_pc else Role.VIEWER)
    simulation.now_us += age_us
    assert (devices.pair(code, "test") is not None) == works


@pytest.mark.parametrize("language", ["en", "ja", "ko"])
def test_each_refusal_has_a_code_and_is_in_the_readers_language(page, language):
    def refused(method, path, body=None, **headers):
        url = f"http://127.0.0.1:{page.port}/api/v1/{path}"
        status, reply = http(method, url, page.token, body, headers | {"Accept-Language": language})
        assert bool(re.search(r"[a-z]{2} [a-z]{2}", reply["error"])) == (language == "en"), reply
        return status, reply["code"]

    assert refused("GET", "me", Host="example.com") == (403, "unknown_host")
    assert refused("GET", "me", Origin="http://example.com") == (403, "other_site")
    assert refused("GET", "diagnostics") == (403, "token_not_allowed")
    assert refused("GET", "unheard-of") == (404, "no_such_route")
    assert refused("DELETE", "me") == (405, "method_not_allowed")
    assert refused("POST", "pair", b" " * (MAX_ENVELOPE_BYTES + 1)) == (413, "body_too_large")
    assert refused("POST", "pair", b"{") == (400, "body_not_json")
    assert refused("POST", "pair", b"[]") == (400, "request_wrong")
    assert refused("POST", "pair", b"{}") == (400, "field_missing")
    assert refused("POST", "pair", {"code": 1}) == (400, "field_wrong")
    assert refused("GET", "conversations?all=perhaps") == (400, "field_wrong")
    page.token = "revoked"
    assert refused("GET", "me") == (401, "token_refused")
