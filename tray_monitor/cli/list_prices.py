"""`tray-monitor list-prices`: the short-lived process of prices/worker.py."""

import sys

import click
import msgspec

from tray_monitor.core.pricing import Product
from tray_monitor.prices import table
from tray_monitor.prices.downloaded import read_downloaded
from tray_monitor.system.home import Home


@click.command("list-prices", hidden=True)
@click.option("--check-feed", is_flag=True, help="Read a downloaded table instead, and print whether it is sound.")
def list_prices(check_feed: bool) -> None:
    """Read a JSON list of products, and print each one's price list."""
    question = sys.stdin.buffer.read()
    answer: object
    if check_feed:
        answer = table.judge(question)
    else:
        answer = table.price_lists(msgspec.json.decode(question, type=list[Product]), read_downloaded(Home.locate()))
    click.echo(msgspec.json.encode(answer))
