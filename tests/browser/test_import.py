"""The import of past transcripts, as the PC's dashboard and a phone show it."""

import re
import sys
import time

import pytest

from tests.browser import axe
from tests.browser.chats import PastChat
from tests.browser.chromium import expect
from tests.browser.finding import button, card, go, heading, row, titles, visit
from tests.faults.test_slow_drives import stalled
from tests.support.app import cli

pytestmark = pytest.mark.browser

DAY_S = 24 * 3600
HALF_BYTES = 17_000_000  # Two of these are enough for the progress to show at once.


def past_chat(days_ago, title):
    """It cost a dollar."""
    return PastChat(time.time() - days_ago * DAY_S, "shop", "claude-haiku-4-5").prompt(title).spend(1_000_000, 0, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="Needs a lease on a file")
def test_an_import_shows_its_progress_and_its_figures_as_incomplete(app, phone, page):
    cli("hooks", "install", "--agent", "codex")  # Claude Code's folder is now left alone until it is connected.
    past_chat(2, "Newer").read_a_file(HALF_BYTES)
    older = past_chat(3, "Older").read_a_file(HALF_BYTES + 100_000)
    with stalled(older.transcript):
        cli("hooks", "install", "--agent", "claude")
        for window in (page, phone):
            progress = window.get_by_role("progressbar", name="Importing past conversations")
            expect(progress).to_have_attribute("aria-valuenow", "49")
            expect(card(window, "All time")).to_contain_text(re.compile(r"≥ \$1\.00.*the import has not finished"))
            go(window, "History")
            expect(window.locator(".page-history .importing")).to_contain_text("49%")
            expect(window.get_by_text("17 MB of 34 MB")).to_have_count(int(window is page))
            go(window, "Usage")
            expect(window.locator(".page-usage .importing")).to_contain_text("incomplete")
            expect(window.locator(".totals dd").first).to_have_text("≥ $1.00")
            expect(window.locator("#usage-chart .legend b")).to_have_text("≥ $1.00")
        assert axe.violations(phone) == []
    for window in (page, phone):
        expect(window.locator(".totals dd").first).to_have_text("$2.00")
        expect(window.locator(".importing, .bounds")).to_have_count(0)
    visit(phone, "#/usage?by=conversation")
    expect(phone.locator(".spender")).to_have_text([re.compile(r"^Conversation #\w+shop Claude Code Totals only")] * 2)


def test_an_imported_conversation_says_why_it_has_no_turns_and_can_be_deleted(windows, stopped_app):
    past_chat(2, "Kept")
    past_chat(3, "Unwanted")
    stopped_app.start()
    page = windows.signed_in(stopped_app)
    go(page, "History")
    expect(row(page, "Unwanted")).to_contain_text(re.compile("shop.*Imported.*1M tokens"))
    row(page, "Unwanted").get_by_role("link").click()
    expect(heading(page)).to_have_text("Unwanted")
    expect(page.locator("main h2")).to_have_text(["No turns or alerts", "Usage", "Resume", "Details"])
    expect(card(page, "Usage")).to_contain_text("$1.00")
    assert axe.violations(page) == []
    windows.expect_complaint("404")
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(titles(page)).to_have_text(["Kept"])
    go(page, "Usage")
    expect(page.locator(".totals dd").first).to_have_text("$1.00")
