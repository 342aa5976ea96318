"""Chooses between the library's own table and a downloaded one. For the short-lived process only."""

import os
import re
import threading
from collections.abc import Sequence
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

import genai_prices
from genai_prices.data_snapshot import DataSnapshot, set_custom_snapshot

from tray_monitor.core.pricing import PriceList, Product
from tray_monitor.prices.downloaded import Downloaded
from tray_monitor.prices.lookup import price_list
from tray_monitor.prices.worker import Verdict

# What the library raises for JSON of another shape. pydantic's and json's errors are ValueErrors.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, AssertionError, ArithmeticError, RecursionError)


def price_lists(products: Sequence[Product], downloaded: Downloaded | None) -> list[PriceList]:
    """Each from the newer table, or from the other if the newer has no price for it."""
    lists = [PriceList()] * len(products)
    for table in _newest_first(downloaded):
        set_custom_snapshot(table)
        lists = [known if known.periods else price_list(each) for each, known in zip(products, lists, strict=True)]
    return lists


def judge(feed: bytes) -> Verdict:
    try:
        return Verdict(genai_prices.__version__, _count_models(feed))
    except (*_MALFORMED, re.error) as error:
        complaint = str(error).partition("\n")[0][:200].rstrip(".")
        return Verdict(genai_prices.__version__, fault=complaint or type(error).__name__)


def _count_models(feed: bytes) -> int:
    """Return zero for a feed with no prices. Raise unless the library can work out every price."""
    table, now = _parse(feed), datetime.now(UTC)
    set_custom_snapshot(table)
    usage = genai_prices.Usage(input_tokens=1, output_tokens=1)
    models = [model for provider in table.providers for model in provider.models]
    for provider in table.providers:
        if provider.model_match:
            provider.model_match.is_match("")  # A pattern is compiled only now.
    totals = []
    for model in models:
        model.is_match("")
        dated = [each.prices for each in model.prices] if isinstance(model.prices, list) else []
        tiers = [model.get_prices(now, each.when) for each in model.price_variants or ()]
        totals += [prices.calc_price(usage)["total_price"] for prices in (model.get_prices(now), *dated, *tiers)]
    return len(models) if any(totals) else 0


def _newest_first(downloaded: Downloaded | None) -> list[DataSnapshot | None]:
    """None is the library's own. It has no date, so it counts as the newer once the library has been upgraded."""
    if downloaded is None:
        return [None]
    try:
        table = _parse(bytes(downloaded.feed))
    except _MALFORMED:
        return [None]
    return [table, None] if downloaded.library == genai_prices.__version__ else [None, table]


def _parse(feed: bytes) -> DataSnapshot:
    """The library's only public reader of its feed takes a URL, so the bytes are handed over on loopback."""

    class HandOver(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(feed)))
            self.end_headers()
            self.wfile.write(feed)

    os.environ.update(no_proxy="*", NO_PROXY="*")
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):  # Its HTTP client would load these, even for plain HTTP.
        os.environ.pop(name, None)
    with TCPServer(("127.0.0.1", 0), HandOver) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            table = genai_prices.UpdatePrices(url=f"http://127.0.0.1:{server.server_address[1]}/").fetch()
        finally:
            server.shutdown()
    assert table is not None
    return table
