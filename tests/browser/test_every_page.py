"""Each page, crowded and empty: accessible, translated, and no wider than its window."""

import re

import pytest

from tests.browser import axe, samples
from tests.browser.chromium import DESKTOP, PHONE, expect
from tests.browser.finding import titles, visit

pytestmark = pytest.mark.browser

USAGE = ("days=365&by=project", "days=1&by=model", "days=all&by=conversation")
ADDRESSES = ("#/", *(f"#/usage?{query}" for query in USAGE), "#/history", "#/settings")
UNFILLED = re.compile(r"\{\w+\}|undefined|NaN|\[object|\bnull\b")


def assert_sound(page, address):
    visit(page, address)
    assert page.evaluate("document.scrollingElement.scrollWidth") <= page.viewport_size["width"], address
    assert UNFILLED.findall(page.locator("body").inner_text()) == [], address
    assert axe.violations(page) == [], address


@pytest.mark.parametrize(
    ("window", "theme", "language"),
    [(PHONE, "light", "ko"), (PHONE, "dark", "en"), (DESKTOP, "light", "en"), (DESKTOP, "dark", "ja")],
    ids=["phone-light-ko", "phone-dark-en", "desktop-light-en", "desktop-dark-ja"],
)
def test_with_fifty_conversations(windows, stopped_app, window, theme, language):
    samples.write_past(stopped_app.home, 4)
    samples.write_present(stopped_app.home)
    samples.write_crowd(stopped_app.home, 42)
    stopped_app.start()
    page = windows.signed_in(stopped_app, window, color_scheme=theme, locale=language)
    expect(titles(page)).to_have_count(50)
    conversations = [titles(page, group).first.get_attribute("href") for group in ("needs_you", "finished")]
    for address in (*ADDRESSES, *conversations):
        assert_sound(page, address)


def test_with_none(windows, app, size):
    page = windows.signed_in(app, size)
    for address in ("#/no-such-page", "#/usage?days=x&by=y&page=z", "#/usage?days=all&by=week", "#/history"):
        assert_sound(page, address)
