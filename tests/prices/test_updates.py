"""Updating the table, against a stand-in for the feed."""

import asyncio
import json
import ssl

import genai_prices.update_prices
import pytest
import trustme

from tests.prices.feed import Feed, per_million, table
from tests.prices.spending import costs, send_million, spend
from tests.support.app import cli, eventually
from tests.support.refusals import refused
from tray_monitor.core.pricing import Product
from tray_monitor.core.records import DAY_US
from tray_monitor.prices.feed import FEED_URL, update_table
from tray_monitor.prices.lists import TableLists
from tray_monitor.system.clock import system_clock


def update(home, proxy="", url=None, at_us=1):
    return asyncio.run(update_table(home, proxy, at_us, url))


def output_rates(home, *models):
    lists = TableLists(home).of([Product(model) for model in models])
    rates = [lists[Product(model)].rates(0, 0, 0) for model in models]
    return [each and round(each.output * 1_000_000, 6) for each in rates]


def test_the_feed_is_the_librarys_own():
    assert genai_prices.update_prices.DEFAULT_UPDATE_URL == FEED_URL


@pytest.mark.slow
def test_an_update_prices_the_past_in_the_running_app_and_nothing_is_fetched_unasked(feed, app):
    assert spend(app, "gptnew", "gpt-4o") == {"gptnew": None, "gpt-4o": 10}
    assert app.get("/api/v1/prices")["unpriced"] == [{"model": "gptnew", "tier": None}]
    assert feed.requests == []
    assert cli("prices", "update").stdout.startswith("Updated")
    assert costs(app) == {"gptnew": 7, "gpt-4o": 10}
    [(path, headers)] = feed.requests
    assert (path, sorted(headers)) == ("/v1/prices", ["Accept", "Accept-Encoding", "Host", "User-Agent"])


def test_a_bad_download_changes_nothing_and_says_why(feed, home):
    update(home)
    before, good = home.price_table.read_bytes(), feed.body
    for body, status, missing_bytes, cause in [
        (b"", 200, 0, "is empty"),
        (good[:-9], 200, 0, "is cut short"),
        (good[:-9], 200, 9, "broke off"),
        (b"<html>Sign in to the Wi-Fi</html>", 200, 0, "not a price table"),
        (b" " * (16 * 1024 * 1024) + good, 200, 0, "larger than 16 MiB"),
        (good, 503, 0, "HTTP 503"),
        (good, 302, 0, "HTTP 302"),
        (b"[]", 200, 0, "it has no prices"),
        (b'[{"id": "openai"}]', 200, 0, "not a price table that this version can use"),
        (table(good=per_million(1), bad=per_million(-1)), 200, 0, "Invalid price"),
    ]:
        feed.body, feed.status, feed.missing_bytes = body, status, missing_bytes
        with refused(rf"{cause}.* The prices are unchanged\.$"):
            update(home)
        assert home.price_table.read_bytes() == before


def test_the_download_goes_through_the_proxy_and_trusts_only_the_systems_certificates(feed, home):
    with Feed() as proxy:
        update(home, proxy.origin)
        assert ([path for path, _ in proxy.requests], feed.requests) == ([feed.url], [])
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with Feed(tls) as untrusted, refused("is not trusted"):
        update(home, url=untrusted.url)


@pytest.mark.slow
def test_after_an_upgrade_the_built_in_table_comes_first_and_a_damaged_download_is_ignored(feed, home, monkeypatch):
    feed.body = table(**{"gptnew": per_million(7), "gpt-4o": per_million(99)})
    update(home)
    with Feed() as proxy:  # The library must not send the downloaded table through the system's proxy.
        monkeypatch.setenv("http_proxy", proxy.origin)
        assert output_rates(home, "gptnew", "gpt-4o", "gpt-4.1") == [7, 99, 8]
    home.price_table.write_text(json.dumps(json.loads(home.price_table.read_bytes()) | {"library": "0.4.0"}))
    assert output_rates(home, "gptnew", "gpt-4o") == [7, 10]
    home.price_table.write_bytes(home.price_table.read_bytes()[:-9])
    assert output_rates(home, "gptnew", "gpt-4o") == [None, 10]


@pytest.mark.slow
def test_the_daily_update_waits_to_be_switched_on_and_for_a_day_to_pass(feed, home, app):
    def switch_on_and_wait(model):
        app.request("PATCH", "/api/v1/settings", {"update_prices_daily": True})
        send_million(model)  # Its list is looked up only after any update that is due.
        eventually(lambda: home.price_lists.exists() and model.encode() in home.price_lists.read_bytes())

    update(home, at_us=system_clock() - DAY_US // 2)
    switch_on_and_wait("first")
    assert len(feed.requests) == 1
    app.kill()
    home.price_table.write_text(
        json.dumps(json.loads(home.price_table.read_bytes()) | {"at_us": system_clock() - DAY_US})
    )
    feed.body = table(gptnew=per_million(8))
    app.start()
    switch_on_and_wait("gptnew")
    eventually(lambda: costs(app).get("gptnew"), 8)
    assert len(feed.requests) == 2
