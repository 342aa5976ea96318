import re

import pytest

from tests.browser import axe
from tests.browser.chats import Chat
from tests.browser.chromium import expect
from tests.browser.finding import button, card, go, heading, row, titles

pytestmark = pytest.mark.browser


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
    expect(page.locator(".track")).to_have_accessible_name("Worked 2 min, Waited 0 s, Unknown 2 h")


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
