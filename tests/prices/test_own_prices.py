"""Prices that the user gives."""

import json

import pytest
from click.testing import CliRunner

from tests.prices.spending import costs, spend
from tests.support.app import cli, eventually
from tests.support.refusals import refused
from tray_monitor.cli.prices import prices
from tray_monitor.core.own_prices import OwnPrice, typed_price
from tray_monitor.core.price_sheet import PriceSheet, merge_sheets
from tray_monitor.core.pricing import Cost, Product, Rates, cost_of, flat_price
from tray_monitor.core.records import Usage
from tray_monitor.prices.chosen import own_lists
from tray_monitor.system.settings_file import read_settings


def run(*arguments):
    CliRunner().invoke(prices, arguments, catch_exceptions=False)


@pytest.mark.slow
def test_a_price_and_a_newer_table_apply_at_once_and_on_the_phone_too(feed, app, server):
    server.connect(app)
    assert spend(app, "独自モデル", "gptnew", "gpt-4o") == {"独自モデル": None, "gptnew": None, "gpt-4o": 10}
    cli("prices", "set", "独自モデル", "--input", "０", "--output", "１２．５")
    app.request("POST", "/api/v1/prices/update")
    app.request("PUT", "/api/v1/prices/own", {"model": "GPT-4o", "input": 1, "output": "$2"})
    assert costs(app) == {"独自モデル": 12.5, "gptnew": 7, "gpt-4o": 2}
    eventually(lambda: costs(server), costs(app))
    listed = json.loads(cli("prices", "--json").stdout)
    assert ([each["model"] for each in listed["own"]], listed["unpriced"]) == (["独自モデル", "GPT-4o"], [])

    cli("prices", "remove", "独自モデル")
    app.request("DELETE", "/api/v1/prices/own?model=gpt-4o")
    eventually(lambda: costs(server), {"独自モデル": None, "gptnew": 7, "gpt-4o": 10})
    server.cli("prices", "set", "独自モデル", "--input", "0", "--output", "3")
    assert (costs(server)["独自モデル"], costs(app)["独自モデル"]) == (3, None)
    assert len(feed.requests) == 1


def test_a_price_is_for_one_tier_and_what_it_leaves_out_makes_a_lower_bound(home):
    run("set", "mine", "--input", "1", "--output", "2", "--cache-read", "0.5", "--web-searches", "10")
    plain, fast, in_us = Product("Mine", "cursor"), Product("mine", tier="fast"), Product("mine", region="us")
    lists = own_lists(home, [plain, fast, in_us])

    def cost(product, *counts, **more):
        found = cost_of(lists[product].rates(0, 0, 0), Usage(*(count * 1_000_000 for count in counts)), **more)
        return Cost(round(found.usd, 6), found.lower_bound)

    assert fast not in lists
    assert cost(plain, 1, 0, 1, 1, web_searches=100) == Cost(4.5, lower_bound=False)
    assert cost(plain, 1, 1, 0, 0) == Cost(1, lower_bound=True)
    assert cost(in_us, 1, 0, 0, 0) == Cost(1.1, lower_bound=False)


@pytest.mark.parametrize("typed", ["-1", "1,25", "1，250", "nan", "inf", "1e3", "3 dollars", "100001", "٣", -0.5])
def test_a_mistaken_figure_is_named(typed):
    with refused(r"^output takes US dollars from 0 to 100000, such as 3 or 0\.25, not "):
        typed_price("mine", "", {"input": "1", "output": typed})


@pytest.mark.parametrize(
    "written",
    [
        'prices = [\n  {model = "old", input = 1, output = 2}, # Negotiated\n]\n',
        '[[prices]]\nmodel = "old" # Negotiated\ninput = 1\noutput = 2\n',
    ],
)
def test_edits_keep_the_prices_and_comments_that_were_written_by_hand(home, written):
    home.settings.write_text(f"sound = false\n{written}")
    run("set", 'a "new" one', "--tier", "Fast", "--input", "0.0000001", "--output", "4")
    run("set", 'A "new" one', "--tier", "fast", "--input", "0.0000001", "--output", "5")
    assert read_settings(home).prices == (OwnPrice("old", 1, 2), OwnPrice('A "new" one', 1e-7, 5, tier="fast"))
    assert "# Negotiated" in home.settings.read_text()
    run("remove", 'a "new" one', "--tier", "fast")
    run("remove", "old")
    assert (read_settings(home).prices, read_settings(home).sound) == ((), False)
    with refused("no price for old"):
        run("remove", "old")


@pytest.mark.parametrize(
    ("price", "said"),
    [
        ('{model = "m", input = ３, output = 2}', "\uff13 .U.FF13"),
        ('{model = "m", input = "3", output = 2}', "In price number 1: input takes a number from 0 to 100000"),
        ('{model = "m", input = nan, output = 2}', "In price number 1: input takes a number"),
        ('{model = "m", input = 3}', "missing required field `output`"),
        ('{model = "m", input = 3, output = 2, cached = 1}', "unknown field `cached`"),
    ],
)
def test_a_mistake_in_the_file_is_named_and_left_for_the_user(home, price, said):
    home.settings.write_text(text := f"sound = false\nprices = [{price}]\n", encoding="utf-8")
    with refused(f"line 2: .*{said}"):
        run("set", "other", "--input", "1", "--output", "1")
    assert home.settings.read_text(encoding="utf-8") == text


def test_where_pcs_differ_an_own_price_wins_and_then_the_table_updated_last():
    def lists(dollars, *models):
        return tuple((Product(model), flat_price(Rates(dollars, dollars))) for model in models)

    newer = PriceSheet(table=lists(2, "both", "own"), downloaded_us=9)
    older = PriceSheet(own=lists(3, "own"), table=lists(1, "both", "older"))
    assert merge_sheets([newer, older]) == dict(lists(2, "both") + lists(3, "own") + lists(1, "older"))
