import pytest

from tests.browser import axe
from tests.browser.chats import Chat
from tests.browser.chromium import PHONE, expect, new_link
from tests.browser.finding import button, heading, titles, visit
from tests.support.app import cli

pytestmark = pytest.mark.browser


def test_a_link_signs_in_once_and_leaves_no_code_behind(windows, app):
    link = cli("open", "--print").stdout.strip()
    page = windows.blank()
    page.goto(link)
    expect(heading(page)).to_have_text("Nothing is running")
    assert page.url.endswith("/#/")
    assert page.context.cookies() == []
    page.reload()
    expect(heading(page)).to_have_text("Nothing is running")
    page.go_back()
    assert page.url == "about:blank"

    windows.expect_complaint("401")
    other = windows.blank(PHONE)
    other.goto(link)
    expect(other.get_by_role("alert")).to_contain_text("has been used or has expired")
    assert axe.violations(other) == []
    other.get_by_label("Or paste a link or a code").fill(new_link(app))
    button(other, "Sign in").click()
    expect(heading(other)).to_have_text("Nothing is running")


def test_a_link_opens_its_conversation_whether_or_not_the_page_is_signed_in(windows, app):
    Chat().prompt("First")
    Chat().prompt("Second")
    first, second = (conversation["key"] for conversation in app.conversations())
    page, used = windows.blank(), new_link(app)
    page.goto(f"{used}&open={first}")
    expect(heading(page)).to_have_text("First")
    button(page, "Back").click()
    expect(titles(page)).to_have_count(2)

    with page.expect_response("**/pair") as paired:
        page.goto(f"{new_link(app)}&open={second}")
    assert paired.value.ok
    expect(heading(page)).to_have_text("Second")
    assert "code" not in page.url

    windows.expect_complaint("401")
    with page.expect_response("**/pair"):
        page.goto(f"{used}&open={first}")
    expect(heading(page)).to_have_text("First")


def test_a_token_that_is_refused_signs_the_page_out(windows, app, page):
    Chat().prompt("Private")
    expect(titles(page)).to_have_text(["Private"])
    windows.expect_complaint("401")
    page.evaluate("localStorage.setItem('tray-monitor.token', 'revoked')")
    visit(page, "#/history")
    expect(heading(page)).to_have_text("Sign in to Tray Monitor")
    assert "Private" not in page.content()
    page.goto(new_link(app))
    expect(titles(page)).to_have_text(["Private"])


def test_only_the_desktop_has_actions(windows, app):
    Chat().prompt("Finished").finish()
    page = windows.blank(PHONE)
    page.route("**/api/v1/me", lambda route: route.fulfill(json={"host": "server", "version": "1"}))
    page.goto(new_link(app))
    for address in ("#/", "#/history"):
        visit(page, address)
        expect(titles(page)).to_have_text(["Finished"])
        expect(page.locator(".page button")).to_have_count(0)
    titles(page).click()
    expect(heading(page)).to_have_text("Finished")
    expect(page.locator(".page button")).to_have_text(["Back"])
