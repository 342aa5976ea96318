"""Chromium as a phone that comes and goes, with a real app and a real server process."""

import json
import os
import signal
from contextlib import contextmanager

import pytest

from tests.answering.asking import Device
from tests.browser.axe import violations
from tests.browser.chats import Chat
from tests.browser.chromium import expect
from tests.browser.finding import button, card, go, heading, titles, visit
from tests.phone.browser import PhoneBrowser
from tests.phone.test_in_the_browser import browser, phone, server, windows  # noqa: F401
from tests.support.app import eventually
from tests.support.server import http

# ruff: noqa: F811
pytestmark = pytest.mark.browser

SECRET = "Zanzibar"
SIGN_IN = "Sign in to Tray Monitor"


def as_device(page, server):
    return Device(server.url, page.evaluate("localStorage.getItem('tray-monitor.token')"))


def phones(server):
    return [each for each in json.loads(server.cli("devices", "--json").stdout)["devices"] if each["role"] == "viewer"]


def turn_push_on(phone):
    phone.allow_notifications()
    go(phone.page, "Settings")
    phone.page.get_by_role("switch", name="Notifications").click()
    eventually(lambda: bool(phone.shown()))


def load_everything(page):
    for address in ("#/usage", f"#/history?q={SECRET}"):
        visit(page, address)
    titles(page).click()
    expect(heading(page)).to_contain_text(SECRET)
    eventually(lambda: SECRET in page.evaluate("JSON.stringify(localStorage)"))


def is_in_memory(page, text):
    """Whether any JavaScript object that is still alive holds the text."""
    chunks, devtools = [], page.context.new_cdp_session(page)
    devtools.on("HeapProfiler.addHeapSnapshotChunk", lambda event: chunks.append(event["chunk"]))
    devtools.send("HeapProfiler.takeHeapSnapshot")
    devtools.detach()
    return text in "".join(chunks)


def assert_forgotten(page):
    expect(heading(page)).to_have_text(SIGN_IN)
    assert SECRET not in page.content() + page.url
    assert page.evaluate("Object.keys({...localStorage, ...sessionStorage})") == ["tray-monitor.language"]
    eventually(lambda: page.evaluate("caches.keys()"), [])
    assert not is_in_memory(page, "private reply")


@contextmanager
def hanging(server):
    os.kill(server.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(server.process.pid, signal.SIGCONT)


def sign_out(page):
    button(page, "Sign out").click()
    button(page.get_by_role("dialog"), "Sign out").click()


def test_sign_out_forgets_in_every_tab_before_a_hanging_server_is_told(phone, windows, server):
    page, other = phone.page, phone.page.context.new_page()
    turn_push_on(phone)
    Chat().prompt(f"{SECRET} plans").finish("A private reply")
    other.goto(server.url)
    for each in (other, page):
        load_everything(each)
    assert is_in_memory(page, "private reply")
    eventually(lambda: len(phone.shown()), 2)
    id = as_device(page, server).id
    go(page, "Settings")
    windows.expect_complaint("ERR_")
    with hanging(server):
        sign_out(page)
        expect(page.get_by_role("alert")).to_contain_text("Telling the server")
        for each in (page, other):
            assert_forgotten(each)
        assert phone.shown() == []
        expect(page.get_by_role("alert")).to_contain_text(f"the server was not told. Revoke the device {id}")
        assert violations(page) == []
        phone.deliver(json.dumps({"at": 1, "notification": {"title": SECRET, "tag": "late"}, "keep": []}))
        assert phone.shown() == []


def test_sign_out_says_that_the_server_was_told_and_a_new_sign_in_works_as_the_first(phone, server):
    page = phone.page
    go(page, "Settings")
    sign_out(page)
    expect(page.get_by_role("alert")).to_have_text("Signed out.")
    assert phones(server) == []
    page.get_by_label("Or paste a link or a code").fill(server.invite("viewer"))
    button(page, "Sign in").dblclick()
    expect(heading(page)).to_have_text("Settings")
    turn_push_on(phone)


@pytest.mark.parametrize(("status", "path"), [(401, "search*"), (403, "search*"), (403, "events")])
def test_a_refusal_leaves_nothing_that_was_loaded(phone, windows, status, path):
    page = phone.page
    Chat().prompt(f"{SECRET} plans").finish("A private reply")
    load_everything(page)
    windows.expect_complaint(str(status))
    page.route(f"**/api/v1/{path}", lambda route: route.fulfill(status=status, json={"error": "No."}))
    page.evaluate(f"location.hash = '#/history?q={SECRET}'")
    if path == "events":
        page.reload()
    assert_forgotten(page)


def test_a_pcs_code_is_refused_with_the_reason_and_stays_good(phone, windows, server):
    code, new = server.invite("machine"), windows.blank()
    windows.expect_complaint("401")
    for page in (new, phone.page):
        page.goto(f"{server.url}/#code={code}")
        expect(page.locator("main")).to_contain_text("That code pairs a PC")
    expect(heading(new)).to_have_text(SIGN_IN)
    assert http("POST", f"{server.url}/api/v1/pair", body={"code": code, "role": "machine"})[0] == 200


def test_an_accepted_phone_says_so_and_stays_one_accepted_device_after_a_new_scan(phone, windows, app, server):
    page, pc = phone.page, Device.on_pc(app)
    turn_push_on(phone)
    id = as_device(page, server).id
    expect(page.locator("main")).to_contain_text("its PC must accept it")
    pc.accept(id)
    expect(page.locator("main")).to_contain_text("Accepted by")
    expect(page.locator("main")).not_to_contain_text("must accept")

    settings = windows.signed_in(app)
    go(settings, "Settings")
    button(settings, "Pair a phone").click()
    page.goto(f"{server.url}/#code={settings.locator('.scan code').inner_text()}")
    expect(settings.locator(".scan")).to_have_count(0)
    assert [(each["id"], each["accepted"]) for each in pc.call("GET", "answering/phones")[1]["phones"]] == [(id, True)]
    assert as_device(page, server).call("GET", "push")[1]["subscribed"]

    Chat().prompt("Fix the login test").ask()
    titles(page).click()
    expect(page.locator("main")).to_contain_text("This device is accepted, but")


def test_settings_asks_for_the_phones_address_and_tells_two_phones_apart(phone, windows, app, server, service):
    second = as_device(PhoneBrowser(windows, server, service).page, server).id
    page, invites = windows.signed_in(app), []
    page.on("request", lambda request: request.url.endswith("/invite") and invites.append(request))
    go(page, "Settings")
    section = card(page, "Server")
    expect(button(section, "Pair a phone")).to_be_enabled()
    button(section, "Pair a phone").dblclick()
    expect(section).to_contain_text("works only on this PC")
    assert (section.locator(".qr").count(), len(invites), violations(page)) == (0, 1, [])
    windows.expect_complaint("400")
    for address, said in (("localhost:8377", "means the phone itself"), ("monitor.example.com", "Scan this")):
        section.get_by_label("for the phone").fill(address)
        button(section, "Show the QR code").click()
        expect(section).to_contain_text(said)
    expect(section.locator(".scan")).to_contain_text("https://monitor.example.com")
    expect(section.locator(".qr")).to_be_visible()

    button(section.locator(".devices > div", has_text=second), "Revoke").click()
    expect(page.get_by_role("dialog")).to_contain_text(second)
    button(page.get_by_role("dialog"), "Revoke").click()
    expect(section).not_to_contain_text(second)
    assert [each["id"] for each in phones(server)] == [as_device(phone.page, server).id]


def test_an_error_goes_once_it_is_mended(windows, app, server, service):
    page = windows.signed_in(app)
    go(page, "Settings")
    section = card(page, "Server")
    windows.expect_complaint("400|ERR_")
    section.get_by_label("The server's address").fill(server.url)
    section.get_by_label("One-time code").fill("WRONG")
    button(section, "Connect").click()
    expect(section).to_contain_text("The code is wrong")
    server.connect(app)
    expect(button(section, "Pair a phone")).to_be_visible()
    app.request("POST", "/api/v1/server/disconnect")
    expect(section.get_by_label("One-time code")).to_be_visible()
    expect(section).not_to_contain_text("The code is wrong")

    server.connect(app)
    phone = PhoneBrowser(windows, server, service)
    turn_push_on(phone)
    phone.page.route("**/api/v1/push", lambda route: route.abort())
    phone.page.reload()
    expect(card(phone.page, "This device")).to_contain_text("not answering")
    phone.page.unroute("**/api/v1/push")
    Chat().prompt("Anything")
    expect(card(phone.page, "This device")).not_to_contain_text("not answering")
