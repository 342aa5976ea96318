import pytest

from tests.browser import axe
from tests.browser.chromium import expect
from tests.browser.finding import button, card, go
from tests.prices.feed import Feed
from tests.prices.spending import costs, spend

pytestmark = pytest.mark.browser


def test_prices_are_updated_and_given_in_settings(windows, stopped_app, monkeypatch):
    app = stopped_app
    windows.expect_complaint("400")
    with Feed() as feed:
        monkeypatch.setenv("TRAY_MONITOR_PRICES_URL", feed.url)
        app.start()
        spend(app, "gptnew", "<b>mine")
        page = windows.signed_in(app)
        go(page, "Settings")
        prices = card(page, "Prices")
        expect(prices.get_by_role("listitem")).to_have_count(2)
        feed.status = 503
        button(prices, "Update prices").click()
        expect(prices).to_contain_text("answered HTTP 503")
        feed.status = 200
        button(prices, "Update prices").click()
        expect(prices.get_by_role("listitem")).to_have_count(1)
        expect(prices).not_to_contain_text("503")

    button(prices, "Give a price: <b>mine").click()
    prices.get_by_label("Input").fill("３")
    prices.get_by_label("Output").fill("1,5")
    button(prices, "Save").click()
    expect(prices).to_contain_text("Output: type a number")
    expect(prices.get_by_label("Output")).to_be_focused()
    assert axe.violations(page) == []
    prices.get_by_label("Output").fill("1.5")
    button(prices, "Save").click()
    expect(prices).to_contain_text("Input $3.00 Output $1.50")
    assert costs(app) == {"gptnew": 7, "<b>mine": 1.5}
    button(prices, "Remove: <b>mine").click()
    expect(prices).to_contain_text("No price")
