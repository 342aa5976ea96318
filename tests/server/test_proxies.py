"""Addresses and proxies as people type them."""

import asyncio
import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from yarl import URL

from tests.support.app import cli
from tray_monitor.core.messages import UserError
from tray_monitor.link.client import LinkError, ServerClient
from tray_monitor.system.outbound import parse_address
from tray_monitor.text import say


class _Refusing(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.heard = self.headers
        self.send_response(self.server.status)
        self.send_header("Proxy-Authenticate", self.server.scheme)
        self.end_headers()

    def log_message(self, *arguments):
        pass


def ask_through_proxy(scheme, user="", status=407):
    """Why the request failed, and the headers that the proxy got."""

    async def ask():
        async with ServerClient(URL("https://127.0.0.1"), address, "the-token") as client:
            await client.request("GET", "/api/v1/me", None, dict)

    with HTTPServer(("127.0.0.1", 0), _Refusing) as proxy:
        proxy.scheme, address = scheme, f"http://{user}127.0.0.1:{proxy.server_port}"
        proxy.status = status
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        with pytest.raises(LinkError) as raised:
            asyncio.run(ask())
        return say(raised.value), proxy.heard


@pytest.mark.parametrize(("scheme", "cause"), [("NTLM", "NTLM"), ('Basic realm="office"', "wants a password")])
def test_a_proxys_demand_is_explained_and_it_never_sees_the_token(scheme, cause):
    said, heard = ask_through_proxy(scheme)
    assert cause in said
    assert "the-token" not in str(heard)


@pytest.mark.parametrize("status", [401, 403, 502])
def test_a_proxy_that_blocks_the_server_is_explained(status):
    assert ask_through_proxy("Basic", status=status)[0] == f"The proxy refused the connection (HTTP {status})."


@pytest.mark.parametrize("password", ["secret", "비밀"])
def test_a_proxy_gets_its_own_password(password):
    _, heard = ask_through_proxy("Basic", f"me:{password}@")
    assert base64.b64decode(heard["Proxy-Authorization"].removeprefix("Basic ")).decode() == f"me:{password}"


@pytest.mark.parametrize("typed", ["monitor..invalid", ".invalid", "xn--.invalid", "localhost:99999", "[::1", ""])
def test_a_mistyped_address_is_called_that(typed):
    with pytest.raises(UserError, match="bad_address"):
        parse_address(typed, allow_http=False)


def test_a_mistyped_host_to_listen_on_is_called_that():
    assert cli("server", "run", "--host", "127..0.1", check=False).stderr.startswith("Error: Cannot listen")
