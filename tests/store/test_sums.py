"""Whatever happens to the ledger, a report from the stored sums equals one worked out response by response."""

import random
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta

import pytest

from tray_monitor.core.pricing import Product, cost_of
from tray_monitor.core.records import HOUR_US, Conversation, Response, State, Terms, Usage
from tray_monitor.core.usage_query import UsageQuery
from tray_monitor.prices.chosen import chosen_lists
from tray_monitor.store import damage, forgetting, lineage, tracking
from tray_monitor.store.database import Database
from tray_monitor.store.responses import add_responses
from tray_monitor.web.usage_document import conversation_usage, usage_document

# Prices that step with size, that change by the hour, that fell on 10 June 2025, and none.
MODELS = ("claude-sonnet-4-5", "deepseek-v4-pro", "deepseek-chat", "o3", "no-such-model", None)
TIERS = (None, None, None, "priority")
START_US = int(datetime(2025, 5, 28, tzinfo=UTC).timestamp()) * 1_000_000
TOKENS = ("input", "cache_write", "cache_read", "output")


class Ledger:
    def __init__(self, home, seed):
        self.home, self.chance, self.machine = home, random.Random(seed), "a" * 16
        self.database = Database.open(home)
        lineage.begin(self.database, self.machine)
        self.lists = chosen_lists(
            self.database, [Product(each or "", tier=tier or "") for each in MODELS for tier in TIERS]
        )

    def key(self):
        return f"{self.machine}{self.chance.randrange(6):016}"

    def response(self):
        chance = self.chance
        counts = (None if chance.random() < 0.04 else chance.choice((0, 7, 900, 250_000, 600_000)) for _ in TOKENS)
        usage = Usage(*counts)
        return Response(
            f"r-{chance.randrange(200)}",
            START_US + chance.choice((0, 12, 13, 20)) * 24 * HOUR_US + chance.randrange(24 * HOUR_US),
            chance.choice(MODELS),
            usage,
            whole_turn=chance.random() < 0.1,
            copied=chance.random() < 0.3,
            terms=Terms(tier=chance.choice(TIERS), partial=chance.random() < 0.1),
            cache_write_1h=(usage.cache_write or 0) // 2 * chance.randrange(2),
            web_searches=chance.choice((0, 0, 0, 2)),
            supersedes=f"r-{chance.randrange(200)}",
        )

    def read(self):
        """Ids come again, which corrects responses, moves them from a fork and voids them."""
        key = self.key()
        with self.database.transaction():
            forgetting.purge(self.database, key)
            add_responses(self.database, "claude", key, [self.response() for _ in range(30)])

    def name(self):
        times = dict.fromkeys(("since_us", "started_us", "updated_us"), START_US)
        own = {"key": self.key(), "machine_id": self.machine, "machine": "desk", "agent": "claude", "id": "c"}
        project = self.chance.choice(("shop", "注文", None))
        tracking.put_row(
            self.database, Conversation(state=State.DONE, project=project, **own | times), None, hidden=False
        )

    def correct(self):
        """As a server does, one at a time."""
        change = "output = output + 5, model = 'o3', conversation = ?"
        self.database.execute(f"UPDATE responses SET {change} WHERE seq % 5 = 0", (self.key(),))

    def delete(self):
        with self.database.transaction():
            forgetting.delete(self.database, self.key(), START_US)

    def copy_folder(self):
        old, self.machine = self.machine, f"{self.chance.getrandbits(64):016x}"
        with self.database.transaction():
            lineage.change_machine_id(self.database, old, self.machine)

    def rescue(self):
        self.database.close()
        damage.mark(self.home)
        self.database = Database.open(self.home)
        assert self.database.set_aside

    def priced(self):
        """Each response as its names, its tokens and its cost."""
        rows = self.database.execute(
            """SELECT day, responses.agent, project, conversation, at_us, band, partial, cache_write_1h, web_searches,
                   model, provider, tier, region, input, cache_write, cache_read, output
               FROM responses LEFT JOIN conversations ON key = conversation WHERE count"""
        )
        for day, agent, project, key, at_us, band, partial, hour, searches, *rest in rows.fetchall():
            product, usage, on = Product(*rest[:4]), Usage(*rest[4:]), date.fromisoformat(day)
            rates = self.lists[product].rates(at_us, at_us, band)
            names = {"day": day, "week": str(on - timedelta(days=on.weekday())), "month": day[:7], "agent": agent}
            names |= {"project": project, "conversation": key, "model": product.model or None}
            yield names, usage, cost_of(rates, usage, cache_write_1h=hour, web_searches=searches, partial=bool(partial))


def by_hand(responses, by):
    groups = defaultdict(list)
    for names, usage, cost in responses:
        groups[names[by]].append((usage, cost))
    return {name: figures_of(group) for name, group in groups.items()}


def figures_of(group):
    def known_sum(values):
        known = [each for each in values if each is not None]
        return sum(known) if known else None

    usd = known_sum(cost and cost.usd for _, cost in group)
    usd = usd and pytest.approx(usd, abs=1e-6)
    return {name: known_sum(getattr(usage, name) for usage, _ in group) for name in TOKENS} | {
        "responses": len(group),
        "priced_cost_usd": usd,
        "cost_usd": usd if all(cost for _, cost in group) else None,
        "lower_bound": any(cost is None or cost.lower_bound for _, cost in group),
    }


def reported(rows, by):
    names = (*TOKENS, "responses", "priced_cost_usd", "cost_usd", "lower_bound")
    return {row[by]: {name: row[name] for name in names} for row in rows}


def check(ledger):
    responses = list(ledger.priced())
    since, until = ledger.chance.choice(((None, None), (date(2025, 6, 9), date(2025, 6, 10))))
    within = [each for each in responses if str(since or "") <= each[0]["day"] <= str(until or "9")]
    for by in ("day", "week", "month", "agent", "model", "project", "conversation"):
        document = usage_document(ledger.database, UsageQuery(by, since, until, step="day"), START_US)
        assert reported(document["rows"], by) == by_hand(within, by)
        assert reported((each["total"] | each for each in document["days"]), "day") == by_hand(within, "day")
        assert document["total"]["responses"] == len(within)
        for each in document["days"] if by in ("model", "project") else ():
            assert reported(each["rows"], by) == by_hand([one for one in within if one[0]["day"] == each["day"]], by)
    every, top = (
        usage_document(ledger.database, UsageQuery("conversation", since, until, limit=limit), START_US)
        for limit in (None, 2)
    )
    costs = [row["priced_cost_usd"] or 0 for row in every["rows"]]
    assert (top["rows"], top["row_count"], costs) == (every["rows"][:2], len(costs), sorted(costs, reverse=True))
    for step in ("week", "month"):
        document = usage_document(ledger.database, UsageQuery("project", since, until, step=step), START_US)
        totals = {each["day"][: 10 if step == "week" else 7]: each["total"] for each in document["days"]}
        assert reported((total | {step: name} for name, total in totals.items()), step) == by_hand(within, step)
    key = ledger.key()
    own = [each for each in responses if each[0]["conversation"] == key]
    assert reported(conversation_usage(ledger.database, key)["rows"], "model") == by_hand(own, "model")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_sums_follow_corrections_moves_deletions_a_copy_and_a_rescue(home, seed):
    ledger = Ledger(home, seed)
    steps = (
        [ledger.read] * 16 + [ledger.name] * 6 + [ledger.correct, ledger.delete, ledger.copy_folder, ledger.rescue] * 2
    )
    ledger.chance.shuffle(steps)
    for number, step in enumerate([ledger.read, *steps]):
        step()
        if number % 6 == 0:
            check(ledger)
    ledger.database.close()
