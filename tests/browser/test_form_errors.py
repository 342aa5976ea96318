"""What the Settings page says when something is wrong is in the page's language, which need not be the browser's."""

import json
from pathlib import Path

import pytest

import tray_monitor
from tests.browser.chromium import expect
from tests.browser.finding import visit
from tests.support.english import SCRIPTS, is_only_in
from tests.support.server import free_port

pytestmark = pytest.mark.browser
LOCALES = Path(tray_monitor.__file__).parent / "web" / "static" / "locales"


def expect_only_in(language, place):
    expect(place).to_contain_text(SCRIPTS[language])
    assert is_only_in(language, place.inner_text()), place.inner_text()


@pytest.mark.parametrize("language", ["ja", "ko"])
def test_every_forms_error_is_in_the_pages_language(server, app, windows, page, language):
    def refused(**fields):
        for id, text in fields.items():
            (last := page.locator(f"#{id.replace('_', '-')}")).fill(text)
        with page.expect_response(lambda response: response.status == 400):
            last.press("Enter")
        expect_only_in(language, page.locator("form", has=last).locator(".banner.failure"))

    windows.expect_complaint("400")
    labels = json.loads((LOCALES / f"{language}.json").read_bytes())
    own_price = {"model": "example", "input": 1, "output": 2}
    app.request("PATCH", "/api/v1/settings", {"language": language, "prices": [own_price]})
    expect(page.locator("html")).to_have_attribute("lang", language)
    visit(page, "#/settings")

    refused(server_url="ftp://localhost", server_code="x")
    refused(server_url=f"http://127.0.0.1:{free_port()}")
    refused(server_url=server.url)
    refused(server_code=server.invite("viewer"))
    page.get_by_text(labels["folder.another"]).click()
    refused(add_folder="nowhere")
    page.get_by_role("radio", name=labels["ntfy.own"]).check()
    refused(ntfy_url=f"http://127.0.0.1:{free_port()}", ntfy_topic="?")
    page.locator("[id^=price-of-]").click()
    refused(price_input="999999999")
    expect(page.locator("#price-input")).to_have_attribute("aria-invalid", "true")
    page.locator("#proxy").fill("socks5://127.0.0.1:1")
    page.locator("#proxy").press("Enter")
    expect_only_in(language, page.locator("#proxy-problem"))

    app.home.settings.write_text(f'language = "{language}"\naway_after_s = -1\n')
    page.locator("#hide_text").click()
    expect_only_in(language, page.locator(".notice"))
    app.request("POST", "/api/v1/notifications/resume")  # Any change brings the page up to date.
    expect_only_in(language, page.locator(".banner.warning"))


def test_a_phone_asks_in_its_own_language(server, windows):
    page, asked_in = windows.blank(locale="ko-KR"), set()
    page.on("request", lambda request: "/api/" in request.url and asked_in.add(request.headers["accept-language"]))
    page.goto(f"{server.url}/#code={server.invite('viewer')}")
    expect(page.locator(".page")).to_be_visible()
    assert asked_in == {"ko"}
