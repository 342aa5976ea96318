"""Costs worked out from sums equal the library's own, response by response."""

import json
import random
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime

import genai_prices
import pytest

from tests.support.app import cli
from tray_monitor.core.describe import conversation_key
from tray_monitor.core.records import DAY_US, MINUTE_US, Response, Terms, Usage
from tray_monitor.store.database import Database
from tray_monitor.store.responses import add_responses

NEW_YEAR_US = int(datetime(2026, 1, 1, tzinfo=UTC).timestamp()) * 1_000_000
EDGES = (32_000, 100_000, 128_000, 200_000, 256_000, 272_000, 512_000)
# The model, its terms, the library's provider and context, and the days of 2026 around which its price changes.
BOUGHT = [
    ("claude-opus-5-6", Terms(), "anthropic", None, [340]),
    ("claude-opus-5-5", Terms(tier="fast"), "anthropic", {"speed": "fast"}, [340]),
    ("claude-opus-4-6", Terms(), "anthropic", None, [71]),
    ("claude-haiku-5-5", Terms(), "anthropic", None, [340]),
    ("us.anthropic.claude-opus-4-6-v1", Terms(), "aws", None, [200]),
    ("gpt-5.6-terra", Terms(), "openai", None, [210]),
    ("gpt-5.6-sol", Terms(tier="priority"), "openai", {"service_tier": "priority"}, [334]),
    ("gpt-5.4", Terms(tier="flex"), "openai", {"service_tier": "flex"}, [300]),
    ("grok-4.20", Terms(), "x-ai", None, [119]),
    ("grok-4.7-fast", Terms("cursor"), "cursor", None, [340]),
    ("deepseek-v4-flash", Terms(), "deepseek", None, [228, 252]),
    ("sonar-pro", Terms("perplexity"), "perplexity", None, [100]),
]


def draw(chance, number, model, terms, days):
    at_us = NEW_YEAR_US + chance.choice(days) * DAY_US + chance.randint(-96, 96) * 30 * MINUTE_US - chance.randint(0, 1)
    size = chance.choice([chance.randint(0, 600_000), chance.choice(EDGES) + chance.randint(-1, 1)])
    read = chance.randint(0, size)
    written = chance.randint(0, size - read)
    usage = Usage(size - read - written, written, read, chance.randint(0, 9000))
    for_an_hour = chance.randint(0, written) if "claude" in model else 0
    searches = chance.randint(0, 2) if model.startswith(("claude", "gpt")) else 0
    return Response(str(number), at_us, model, usage, terms=terms, cache_write_1h=for_an_hour, web_searches=searches)


def library_cost(response, provider, context):
    usage = response.usage
    counts = genai_prices.Usage(
        input_tokens=usage.input + usage.cache_write + usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=response.cache_write_1h,
        cache_read_tokens=usage.cache_read,
        output_tokens=usage.output,
        web_searches=response.web_searches,
    )
    at = datetime.fromtimestamp(response.at_us // 1_000_000, UTC)
    priced = genai_prices.calc_price(
        counts, response.model, provider_id=provider, genai_request_timestamp=at, price_context=context
    )
    return priced.total_price


@pytest.mark.slow
def test_any_responses_cost_what_the_library_says_of_each(home):
    chance, expected, responses = random.Random(13), Counter(), []
    for number in range(1500):
        model, terms, provider, context, days = chance.choice(BOUGHT)
        responses.append(draw(chance, number, model, terms, days))
        expected[model] += library_cost(responses[-1], provider, context)
    with closing(Database.open(home)) as database, database.transaction():
        add_responses(database, "claude", conversation_key("a" * 16, "claude", "any"), responses)
    rows = json.loads(cli("usage", "--json", "--by", "model").stdout)["rows"]
    assert {row["model"]: row["cost_usd"] for row in rows} == pytest.approx(
        {model: float(dollars) for model, dollars in expected.items()}, abs=1e-5, rel=0
    )
    assert [row["model"] for row in rows if row["lower_bound"]] == []
