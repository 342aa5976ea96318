import csv
import os
import re
import time
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.browser import axe
from tests.browser.chats import Chat, CodexChat, PastChat
from tests.browser.chromium import PHONE, expect
from tests.browser.finding import button, card, go, heading, visit
from tests.support.app import cli, eventually

pytestmark = pytest.mark.browser

DAY_S = 24 * 3600
DOLLAR_OF_INPUT = 1_000_000  # In tokens of Haiku 4.5.


def spent(at_s, dollars, title="Work", project="shop"):
    return PastChat(at_s, project, "claude-haiku-4-5").prompt(title).spend(dollars * DOLLAR_OF_INPUT, 0, 0)


def noon(day):
    return datetime.fromisoformat(f"{day}T12:00").timestamp()


def start_and_import(app, responses):
    cli("hooks", "install", "--agent", "claude")
    app.start()
    eventually(lambda: [(usage := app.get("/api/v1/usage"))["total"]["responses"], usage["import"]], [responses, None])


def exported(page):
    with page.expect_download() as download:
        button(page, "Export CSV").click()
    with open(download.value.path(), encoding="utf-8-sig") as file:
        return download.value.suggested_filename, list(csv.DictReader(file))


def names(page):
    return page.locator("tbody th > div")


def total_cost(page):
    return page.locator(".totals dd").first


def test_usage_is_charted_grouped_and_exported(windows, stopped_app, size):
    CodexChat("old").backdate(stopped_app.home, 10 * DAY_S).prompt("Old").spend(4000, 0, 0).finish()
    chat = CodexChat("shop").backdate(stopped_app.home, 3 * DAY_S).prompt("Recent").spend(500, 1500, 0)
    chat.ask(tool="apply_patch").after(120).use("apply_patch").finish()  # A patch ends as soon as it is approved.
    stopped_app.start()
    page = windows.signed_in(stopped_app, size)
    visit(page, "#/usage?show=tokens")
    totals = page.locator(".totals dd")
    expect(totals).to_have_text([re.compile(r"\$0"), "2K", "75%", "1", "2 min"])
    Chat("billing").prompt("Live").spend(1000, 0, 0).finish().report_limits(five_hour=85)
    expect(totals.nth(1)).to_have_text("3K")
    expect(page.locator(".bounds")).to_contain_text("recorded without details")  # Codex's hooks name no tier.
    expect(page.get_by_role("meter", name="Claude Code 5-hour")).to_have_attribute("aria-valuenow", "85")
    expect(card(page, "Plan limits")).to_contain_text("Resets")
    recent, live = (part.bounding_box()["height"] for part in page.locator("#usage-chart .column span").all())
    assert recent / live == pytest.approx(2, rel=0.05)

    page.get_by_label("30 days").check()
    page.get_by_role("radio", name="Project").check()
    expect(names(page)).to_have_text(["old", "shop", "billing"])
    chart, legend = page.get_by_role("slider", name="Tokens"), page.locator("#usage-chart .legend b")
    expect(legend).to_have_text("7K")
    chart.press("Home")
    expect(legend).to_have_text("0")
    _, lines = exported(page)
    assert {line["project"]: line["input"] for line in lines} == {"billing": "1000", "old": "4000", "shop": "500"}


def test_any_dates_can_be_chosen_and_stay_in_the_address(windows, stopped_app):
    for day, dollars in {"2026-01-31": 1, "2026-02-01": 2, "2026-02-02": 4, "2026-03-10": 8, "2026-03-11": 16}.items():
        spent(noon(day), dollars)
    start_and_import(stopped_app, 5)
    page = windows.signed_in(stopped_app, PHONE)
    page.clock.set_fixed_time(noon("2030-06-15"))
    visit(page, "#/usage?by=month")
    page.get_by_label("First day").fill("2026-02-01")
    page.get_by_label("Last day").fill("2026-03-10")
    page.get_by_label("Last day").press("Enter")
    expect(total_cost(page)).to_have_text("$14.00")
    expect(page.get_by_label("Last day")).to_be_focused()
    page.reload()
    expect(names(page)).to_have_text([re.compile(r"^Mar 1\s–\s10"), "February 2026"])
    page.get_by_role("radio", name="Week").check()
    expect(names(page)).to_have_text([re.compile(each) for each in (r"^Mar 9\s–\s10", r"^Feb 2\s–\s8", "^Sun, Feb 1")])
    name, lines = exported(page)
    assert name == "usage-by-week-2026-02-01-to-2026-03-10.csv"
    assert [float(line["cost_usd"]) for line in lines] == [2, 4, 8]

    page.get_by_label("First day").fill("2026-03-11")
    button(page, "Show").click()
    expect(page.locator("#period-mistake")).to_contain_text("The first day is after the last day.")
    expect(page.locator(".totals")).to_have_count(0)
    assert axe.violations(page) == []
    for wrong in ("2026-02-30", "yesterday", "0026-01-01"):
        visit(page, f"#/usage?since={wrong}")
        expect(page.locator("#period-mistake")).to_contain_text(f"“{wrong}” is not a date")
    for query, cost in {"until=2026-02-01": "$3.00", "since=2026-03-11&until=9999-12-31": "$16.00"}.items():
        visit(page, f"#/usage?{query}")
        expect(total_cost(page)).to_have_text(cost)
    page.get_by_label("All time").check()
    expect(total_cost(page)).to_have_text("$31.00")
    expect(page.get_by_label("First day")).to_have_value("2026-01-31")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no TZ variable")
def test_presets_follow_the_pcs_calendar_and_long_ones_have_wider_columns(windows, stopped_app, monkeypatch):
    monkeypatch.setenv("TZ", "<+14>-14")
    today = (datetime.now(UTC) + timedelta(hours=14)).date()
    for days_ago, dollars in {0: 1, 40: 2, 300: 4, 900: 8}.items():
        spent(time.time() - days_ago * DAY_S, dollars)
    start_and_import(stopped_app, 4)
    page = windows.signed_in(stopped_app, timezone_id="Etc/GMT+12")  # Always a day or two behind the PC.
    go(page, "Usage")
    for preset, (cost, first_day, step) in {
        "Today": ("$1.00", today, None),
        "This month": ("$1.00", date(today.year, today.month, 1), None),
        "1 year": ("$7.00", today - timedelta(days=364), "week"),
        "All time": ("$15.00", today - timedelta(days=900), "month"),
    }.items():
        page.get_by_label(preset).check()
        expect(page.get_by_label("First day")).to_have_value(str(first_day))
        expect(page.get_by_label("Last day")).to_have_value(str(today))
        expect(total_cost(page)).to_have_text(cost)
        if step:
            page.get_by_role("slider", name=f"Cost per {step}").press("End")
            expect(page.locator("#usage-chart .legend b")).to_have_text("$1.00")
            assert page.locator("#usage-chart .column").count() <= 54


def test_conversations_are_ranked_paged_and_linked_where_they_have_a_page(windows, stopped_app):
    spent(time.time() - 400 * DAY_S, 90, "Long ago", "archive")
    for number in range(1, 52):
        spent(time.time() - DAY_S, number, f"Task {number}")
    start_and_import(stopped_app, 52)
    page = windows.signed_in(stopped_app)
    visit(page, "#/usage?days=all")
    dearest = card(page, "Most expensive conversations")
    expect(dearest.get_by_role("link")).to_have_text(["Task 51", "Task 50", "Task 49", "Task 48"])
    expect(dearest.get_by_role("listitem").first).to_have_text(re.compile(r"^Conversation #.*archive.*only \$90.00$"))

    button(dearest, "Show all 52 conversations").press("Enter")
    expect(names(page)).to_have_count(50)
    expect(card(page, "Breakdown")).to_be_focused()
    button(page, "Next").click()
    expect(names(page).get_by_role("link")).to_have_text(["Task 2", "Task 1"])
    assert len(exported(page)[1]) == 52
    names(page).get_by_role("link").first.click()
    expect(heading(page)).to_have_text("Task 2")
    page.go_back()
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")

    stopped_app.request("PATCH", "/api/v1/settings", {"hide_text": True})
    expect(names(page).first).to_contain_text("Conversation #")
    assert re.findall("Task|shop", page.content()) == []


def test_a_cost_that_is_not_all_known_is_marked_wherever_it_shows(app, page):
    chat = Chat(model="unheard-of").prompt("Mixed").spend(1000, 0, 0).use()
    go(page, "Usage")
    expect(total_cost(page)).to_have_text("—")
    chat.model = "claude-haiku-4-5"
    chat.spend(100_000, 0, 0).finish()
    Chat("billing", model="claude-haiku-4-5").prompt("Exact").spend(DOLLAR_OF_INPUT, 0, 0).finish()
    expect(total_cost(page)).to_have_text("≥ $1.10")
    page.get_by_role("radio", name="Project").check()
    expect(page.locator("td:last-child")).to_have_text(["$1.00", "≥ $0.10", "≥ $1.10"])
    expect(page.locator("tfoot td").last).to_have_attribute("title", "≥ $1.10: the true cost may be higher.")
    figures, chart = page.locator("#usage-chart .legend :is(b, li > :last-child)"), page.get_by_role("slider")
    expect(figures).to_have_text(["≥ $1.10", "$1.00", "≥ $0.10"])
    expect(chart).to_have_attribute("aria-valuetext", re.compile(r": ≥ \$1\.10$"))
    chart.press("Home")
    expect(figures).to_have_text(["$0.00"] * 3)
    expect(page.locator(".spenders b")).to_have_text(["$1.00", "≥ $0.10"])

    page.get_by_role("link", name="Mixed").click()
    expect(page.locator("tfoot td").last).to_have_text("≥ $0.10")
    expect(card(page, "Usage")).to_contain_text(re.compile("≥ means “at least”.*no known price: unheard-of"))
    page.get_by_role("link", name="Update or add prices in Settings").click()
    expect(page.locator("#prices")).to_be_focused()
    expect(page.locator(".loading")).to_have_count(0)
    expect(page.locator("#prices h2")).to_be_in_viewport()
    go(page, "Now")
    expect(card(page, "Today")).to_contain_text(re.compile(r"≥ \$1\.10.*≥ means"))
