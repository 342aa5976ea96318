"""Finds things on the page the way that a user does."""

from tests.browser.chromium import expect


def go(page, tab):
    page.get_by_role("navigation").get_by_role("link", name=tab).click()


def visit(page, address):
    """Returns once the page has its data."""
    page.evaluate(
        """(address) => location.hash === address || new Promise((resolve) => {
            addEventListener("hashchange", () => resolve(), { once: true });
            location.hash = address;
        })""",
        address,
    )
    expect(page.locator(".loading, .is-loading, [aria-disabled]")).to_have_count(0)


def heading(page):
    return page.get_by_role("heading", level=1)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def row(page, title):
    return page.locator(".row", has_text=title)


def titles(page, group=None):
    return page.locator(f"[data-group={group}] .row-title" if group else ".row-title")


def open_request(page):
    page.locator('.row[data-state="needs_you"] .row-title').click()
    expect(page.locator(".conversation-head")).to_be_visible()


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def agent(page, label):
    return page.locator(".agent", has=page.get_by_text(label, exact=True))
