import re

import pytest

from tests.browser.chromium import DESKTOP, PATIENCE_MS, PHONE, expect, launched, new_link
from tests.support.app import App


# Not for the whole session: Playwright keeps an event loop running, and other tests start their own.
@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


class Windows:
    """Opens pages, and collects what they complain of."""

    def __init__(self, browser):
        self.complaints = []
        self._browser = browser
        self._contexts = []
        self._expected = []

    def blank(self, size=DESKTOP, **options):
        context = self._browser.new_context(**size, **{"locale": "en-US"} | options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", lambda message: message.type in ("error", "warning") and self._note(message.text))
        context.on("weberror", lambda error: self._note(str(error.error)))
        context.on("request", lambda request: self._note_other_host(request.url))
        self._contexts.append(context)
        return context.new_page()

    def signed_in(self, app, size=DESKTOP, **options):
        page = self.blank(size, **options)
        page.goto(new_link(app))
        expect(page.locator(".page")).to_be_visible()
        return page

    def expect_complaint(self, pattern):
        """Chromium logs every refused or failed request as an error."""
        self._expected.append(pattern)

    def close(self):
        for context in self._contexts:
            context.close()

    def _note(self, complaint):
        if not any(re.search(pattern, complaint) for pattern in self._expected):
            self.complaints.append(complaint)

    def _note_other_host(self, url):
        if not url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            self._note(f"A request to {url}")


@pytest.fixture
def stopped_app(home):
    app = App(home)
    yield app
    if app.process:
        app.kill()


@pytest.fixture
def app(stopped_app):
    stopped_app.start()
    return stopped_app


@pytest.fixture
def windows(browser, stopped_app):
    """Closed before the app is, so that every complaint is a fault."""
    windows = Windows(browser)
    yield windows
    windows.close()
    assert windows.complaints == []


@pytest.fixture
def page(windows, app):
    return windows.signed_in(app)


@pytest.fixture
def phone(server, app, windows):
    """Signed in to a real server, with which the app is paired."""
    app.request("PATCH", "/api/v1/settings", {"machine_name": "desk"})
    server.connect(app)
    page = windows.blank(PHONE)
    page.goto(f"{server.url}/#code={server.invite('viewer')}")
    expect(page.locator(".page")).to_be_visible()
    return page


@pytest.fixture(params=[PHONE, DESKTOP], ids=["phone", "desktop"])
def size(request):
    return request.param
