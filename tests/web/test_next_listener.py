"""Whatever a page or a link may give to the next program on the app's port is of no use once the app is back."""

import errno
import hashlib
import json
import socket
import threading
from contextlib import ExitStack, closing

import pytest

from tests.support.app import WAIT_S, cli, eventually
from tests.web.client import Page
from tray_monitor.api import ports
from tray_monitor.app.supervisor import Supervisor
from tray_monitor.store.database import Database

BROWSERS = {
    "by its origin": lambda page: {"name": "Any", "Origin": f"http://127.0.0.1:{page.port}"},
    "by its fetch metadata": lambda page: {"name": "Any", "Sec-Fetch-Site": "same-origin"},
    "by its name": lambda page: {"name": "Browser on Windows"},
}


class Running:
    """The app, and the ways in which it loses its port and comes back."""

    def __init__(self, home):
        self.home = home
        self.start()

    def start(self):
        self.collector = Supervisor(self.home)
        self.collector.start(None)

    def quit(self):
        self.collector.quit()
        assert self.collector.wait(WAIT_S)

    def page(self):
        return Page(self.collector.dashboard_link())

    def restart(self):
        self.quit()
        self.start()

    def restart_service(self):
        before = self.collector.parts
        self.collector.reopen()
        eventually(lambda: self.collector.parts not in (None, before) and self.home.control.exists())

    def lose_port(self):
        def out_of_descriptors(listening):
            raise OSError(errno.EMFILE, "Too many open files")

        port = self.page().port
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(socket.socket, "accept", out_of_descriptors)
            socket.create_connection(("127.0.0.1", port)).close()
            eventually(self.home.control.exists, False)

    def revive(self):
        async def revive(operations):
            await self.collector.parts.listener.revive()
            revived.set()

        revived = threading.Event()
        self.collector.submit(revive)
        eventually(revived.is_set)

    def lose_port_and_revive(self):
        self.lose_port()
        self.revive()


@pytest.fixture
def running(home):
    running = Running(home)
    yield running
    running.quit()


def control(home):
    return json.loads(home.control.read_bytes())


def status(token, port, path="conversations", method="GET"):
    page = Page(f"http://127.0.0.1:{port}/")
    page.token = token
    return page.send(method, f"/api/v1/{path}").status


@pytest.mark.parametrize("come_back", [Running.restart, Running.restart_service, Running.lose_port_and_revive])
def test_browsers_and_codes_end_with_the_port_and_scripts_go_on(running, come_back):
    pages = [(page := running.page()).sign_in(**told(page)) for told in BROWSERS.values()]
    script, unspent = running.page().sign_in(**{"Sec-Fetch-Mode": "cors"}), running.page()
    assert [status(each.token, each.port) for each in (*pages, script)] == [200] * 4
    assert status(script.token, script.port, "requests/ab/answer", "POST") == 400  # Let in, with an empty body.
    commands_token = control(running.home)["token"]

    come_back(running)
    new = running.page()
    assert new.port != script.port
    for port in (script.port, new.port):
        assert [status(token, port) for token in (*(page.token for page in pages), commands_token)] == [401] * 4
        assert status(script.token, port) == 200
        assert status(script.token, port, "requests/ab/answer", "POST") == 403
        unspent.port = port
        assert unspent.send("POST", "/api/v1/pair", {"code": unspent.code, "name": "script"}).status == 401


@pytest.mark.slow
def test_a_kill_ends_them_too(app):
    def page():
        return Page(cli("open", "--print").stdout.strip())

    browser, script, unspent = page().sign_in("Browser"), page().sign_in(), page()
    app.kill()
    app.start()
    new = page()
    assert (status(browser.token, new.port), status(script.token, new.port), new.port != browser.port) == (
        401,
        200,
        True,
    )
    assert new.send("POST", "/api/v1/pair", {"code": unspent.code}).status == 401


def test_a_lost_port_ends_sign_ins_at_once_and_is_replaced_though_another_program_answers_there(running):
    script = running.page().sign_in()
    running.restart()
    page = running.page().sign_in("Browser")
    assert status(page.token, script.port) == 200
    running.lose_port()
    with socket.create_server(("127.0.0.1", page.port)):
        assert (status(page.token, script.port), running.home.endpoint.exists()) == (401, False)
        running.revive()
        assert control(running.home)["port"] != page.port


def test_a_link_never_names_a_lost_port(running):
    lost = running.page().port
    running.lose_port()
    page = running.page().sign_in("Browser")
    assert (page.port != lost, status(page.token, page.port)) == (True, 200)


def test_a_scripts_old_port_serves_no_page_and_signs_no_browser_in(running):
    script = running.page().sign_in()
    running.restart()
    moved = script.send("GET", "/")
    assert (moved.status, moved.headers.get_content_type()) == (410, "text/plain")
    assert all(words in moved.body.decode() for words in ("tray-monitor open", "トレイ", "트레이"))
    assert {script.send("GET", path).status for path in ("/sw.js", "/static/js/main.js")} == {404}
    script.code = running.page().code
    assert script.send("POST", "/api/v1/pair", {"code": script.code, "name": "Browser"}).status == 401
    assert script.sign_in().api("GET", "me")["host"] == "desktop"


def test_a_script_keeps_its_token_while_its_port_is_taken_and_gets_the_port_back(running):
    script = running.page().sign_in()
    running.quit()
    with socket.create_server(("127.0.0.1", script.port)):
        running.start()
        assert status(script.token, running.page().port) == 200
    running.revive()
    assert status(script.token, script.port) == 200


def test_no_number_of_browsers_pushes_a_script_out(running):
    script, first = running.page().sign_in(), running.page().sign_in("Browser")
    for _ in range(50):
        running.page().sign_in("Browser")
    assert [status(each.token, each.port) for each in (script, first)] == [200, 401]


def test_of_what_version_0_1_0_stored_only_the_scripts_tokens_work(running, home):
    def digest(secret):
        return hashlib.sha256(secret.encode()).hexdigest()

    fixed_port, names = (
        running.page().port,
        {"a": "Browser", "b": "Browser on Windows", "c": "backup.ps1", "d": "unnamed"},
    )
    running.quit()
    with closing(Database.open(home)) as database:
        database.set_meta("port", fixed_port)
        database.execute("INSERT INTO invites VALUES (?, 'owner', ?)", (digest("AAAA"), 2**62))
        for token, name in names.items():
            database.execute("INSERT INTO devices VALUES (?, ?, 'owner', 0, ?)", (token, name, digest(token)))
    running.start()
    new = running.page()
    for port in (fixed_port, new.port):
        assert [status(token, port) for token in names] == [401, 401, 200, 200]
    assert new.send("POST", "/api/v1/pair", {"code": "AAAA"}).status == 401


def test_no_port_is_used_twice_nor_the_one_of_version_0_1_0(simulation, monkeypatch):
    def next_port():
        with ports.listen_on_new_port(database) as listening:
            return listening.getsockname()[1]

    database = simulation.parts.database
    with ExitStack() as stack:
        free = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(7)]
    monkeypatch.setattr(ports, "DYNAMIC_PORTS", free)
    database.set_meta("port", free[0])
    assert sorted(next_port() for _ in range(6)) == sorted(free[1:])
