import csv
import re

import pytest

from tests.browser import axe
from tests.browser.chats import Chat, CodexChat
from tests.browser.chromium import expect
from tests.browser.finding import button, card, go, heading, row, titles, visit

pytestmark = pytest.mark.browser

DAY_S = 24 * 3600


def test_a_conversation_shows_its_turns_in_proportion(windows, stopped_app, size):
    chat = Chat().backdate(stopped_app.home, 900).prompt("Migrate the orders")
    chat.after(60).ask().after(180).use().after(60).spend(200, 2000, 40).finish("It is migrated.")
    stopped_app.start()
    page = windows.signed_in(stopped_app, size)
    titles(page).click()
    expect(card(page, "Last reply")).to_contain_text("It is migrated.")
    expect(card(page, "Usage").get_by_role("row").last).to_contain_text("2.24K")
    bar = card(page, "Turns").get_by_role("img", name="Worked 2 min, Waited 3 min")
    working, waiting, _ = (part.bounding_box()["width"] for part in bar.locator("span").all())
    assert waiting / working == pytest.approx(3, rel=0.05)

    chat.return_to_the_present().prompt("Now deploy it").ask("make deploy")
    expect(card(page, "Waiting for your answer")).to_contain_text("Bash: make deploy")
    expect(card(page, "Turns").get_by_role("listitem")).to_have_count(2)
    expect(card(page, "Alerts")).to_contain_text("held back (running without a desktop)")


def test_a_silence_within_a_turn_is_named(windows, stopped_app):
    Chat().backdate(stopped_app.home, 8000).prompt("Overnight").after(60).use().after(7200).use().after(60).finish()
    stopped_app.start()
    page = windows.signed_in(stopped_app)
    titles(page).click()
    expect(page.locator(".timeline-key > span")).to_have_text(["Worked 2 min", "Waited 0 s", "Unknown 2 h"])


def test_history_is_paged_and_searched_in_three_languages(app, page):
    for title in ("ログインのテストを直して", "로그인 테스트를 고쳐 줘", *(f"Task {number}" for number in range(30))):
        Chat().prompt(title).close()
    go(page, "History")
    expect(titles(page)).to_have_count(30)
    page.get_by_role("link", name="Older").click()
    expect(titles(page)).to_have_text(["로그인 테스트를 고쳐 줘", "ログインのテストを直して"])
    page.get_by_role("link", name="Newer").click()
    expect(titles(page)).to_have_count(30)
    page.get_by_role("link", name="Older").click()
    for words, title in {
        "テスト": "ログインのテストを直して",
        "테스트": "로그인 테스트를 고쳐 줘",
        "TASK": "Task 29",
    }.items():
        page.get_by_role("searchbox").fill(words)
        expect(titles(page).first).to_have_text(title)
    page.get_by_role("searchbox").fill("nowhere")
    button(page, "Show all").click()
    expect(page.get_by_role("searchbox")).to_have_value("")
    expect(titles(page)).to_have_count(30)


def test_one_conversation_or_all_can_be_deleted(windows, app, page):
    for title in ("One", "Two", "Three"):
        Chat().prompt(title).interrupt()
    go(page, "History")
    button(row(page, "Two"), "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(titles(page)).to_have_text(["Three", "One"])

    windows.expect_complaint("404")
    titles(page).first.click()
    expect(heading(page)).to_have_text("Three")
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(titles(page)).to_have_text(["One"])
    page.go_forward()
    expect(heading(page)).to_have_text("This conversation is not here")

    go(page, "Settings")
    button(page, "Delete all").click()
    button(page.get_by_role("dialog"), "Delete all").click()
    go(page, "History")
    expect(page.locator("main")).to_contain_text("No conversations yet")
    assert app.conversations() == []


def test_usage_is_charted_grouped_and_exported(windows, stopped_app, size):
    CodexChat("old").backdate(stopped_app.home, 10 * DAY_S).prompt("Old").spend(4000, 0, 0).finish()
    chat = CodexChat("shop").backdate(stopped_app.home, 3 * DAY_S).prompt("Recent").spend(2000, 0, 0)
    chat.ask(tool="apply_patch").after(120).use("apply_patch").finish()  # A patch ends as soon as it is approved.
    stopped_app.start()
    page = windows.signed_in(stopped_app, size)
    visit(page, "#/usage?show=tokens")
    totals = page.locator(".totals dd")
    expect(totals).to_have_text([re.compile(r"\$0"), "2K", "1", "2 min"])
    Chat("billing").prompt("Live").spend(1000, 0, 0).finish().report_limits(five_hour=85)
    expect(totals.nth(1)).to_have_text("3K")
    expect(page.get_by_role("meter", name="Claude Code 5-hour")).to_have_attribute("aria-valuenow", "85")
    expect(card(page, "Plan limits")).to_contain_text("Resets")
    recent, live = (part.bounding_box()["height"] for part in page.locator("#usage-chart .column span").all())
    assert recent / live == pytest.approx(2, rel=0.05)

    page.get_by_label("30 days").check()
    page.get_by_role("radio", name="Project").check()
    expect(page.locator("tbody th bdi")).to_have_text(["old", "shop", "billing"])
    chart, legend = page.get_by_role("slider", name="Tokens"), page.locator("#usage-chart .legend b")
    expect(legend).to_have_text("7K")
    chart.press("Home")
    expect(legend).to_have_text("0")
    with page.expect_download() as download:
        button(page, "Export CSV").click()
    with open(download.value.path(), encoding="utf-8-sig") as file:
        exported = {line["project"]: line["input"] for line in csv.DictReader(file)}
    assert exported == {"billing": "1000", "old": "4000", "shop": "2000"}


def test_a_cost_that_is_not_known_is_never_shown_as_zero(app, page):
    CodexChat(model="unheard-of").prompt("Unpriced").spend(1000, 0, 0)
    go(page, "Usage")
    expect(page.locator(".totals dd").first).to_have_text("—")
    CodexChat().prompt("Priced").spend(100_000, 0, 0)
    expect(page.locator(".totals dd").first).to_have_text(re.compile(r"^≥ \$0\.\d\d$"))
    expect(page.locator("main")).to_contain_text("leaves out models with no known price")


def test_a_search_follows_an_input_method_without_breaking_its_syllable(app, page):
    for title in ("하나", "한글"):
        Chat().prompt(title)
    go(page, "History")
    page.get_by_role("searchbox").focus()
    keyboard = page.context.new_cdp_session(page)
    for syllable, found in (("하", "하나"), ("한", "한글")):
        keyboard.send("Input.imeSetComposition", {"text": syllable, "selectionStart": 1, "selectionEnd": 1})
        expect(titles(page)).to_have_text([found])
    expect(page.get_by_role("searchbox")).to_have_value("한")


def test_deleting_names_the_conversation_and_leaves_no_empty_page(windows, stopped_app):
    for number in range(31):
        Chat().backdate(stopped_app.home, 100 - number).prompt(f"Task {number}").close()
    stopped_app.start()
    page = windows.signed_in(stopped_app)
    go(page, "History")
    page.get_by_role("link", name="Older").click()
    expect(titles(page)).to_have_text(["Task 0"])
    button(page, "Delete").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_have_accessible_description(re.compile("^Task 0 .*shop-api .*Claude Code"))
    assert axe.violations(page) == []
    stopped_app.request("PATCH", "/api/v1/settings", {"hide_text": True})
    expect(dialog).to_contain_text("Conversation #")
    expect(dialog).not_to_contain_text("shop-api")
    button(dialog, "Delete").click()
    expect(titles(page)).to_have_count(30)
    expect(page.locator(".pager")).to_have_count(0)
