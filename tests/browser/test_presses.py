"""One press does one thing, although the page changes under the pointer."""

import pytest

from tests.browser.chats import Chat
from tests.browser.chromium import expect
from tests.browser.finding import button, card, go, heading, row, titles

pytestmark = pytest.mark.browser


def double_click(page, target, wait_for_the_change):
    """The worst case: the second click comes once the first has had its effect."""
    target.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        if count == 1:
            wait_for_the_change()
    page.wait_for_timeout(500)  # For what the second click must not do.


def test_a_double_click_on_dismiss_takes_one_row(app, page):
    for title in ("One", "Two", "Three"):
        Chat().prompt(title).interrupt()
    expect(page.locator("[data-state=interrupted].row")).to_have_count(3)
    double_click(page, button(row(page, "Three"), "Dismiss"), lambda: expect(titles(page)).to_have_count(2))
    assert titles(page).all_inner_texts() == ["Two", "One"]


def test_a_double_click_on_cancel_does_not_open_the_row_behind_the_dialog(app, page):
    for number in range(8):
        Chat().prompt(f"Task {number}")
    go(page, "History")
    button(page, "Delete").first.click()
    double_click(page, button(page, "Cancel"), lambda: expect(page.get_by_role("dialog")).to_have_count(0))
    assert heading(page).inner_text() == "History"


@pytest.mark.parametrize("how", ["double click", "held key"])
def test_connect_ends_connected(app, page, user_home, how):
    def wait_until_connected():
        expect(button(page, "Disconnect")).to_be_enabled()

    (user_home / ".cursor").mkdir()
    go(page, "Settings")
    connect = button(card(page, "Agents"), "Connect")
    if how == "double click":
        double_click(page, connect, wait_until_connected)
    else:
        connect.focus()
        page.keyboard.down("Enter")
        wait_until_connected()
        page.keyboard.down("Enter")
        page.wait_for_timeout(500)
    wait_until_connected()
    assert "--forward-hook" in (user_home / ".cursor" / "hooks.json").read_text()
