"""What a conversation's page reads on demand, and its turns' prompts."""

import pytest

from tests.browser import axe, hostile, samples
from tests.browser.chats import Chat
from tests.browser.chromium import PHONE, expect
from tests.browser.finding import button, card, go, titles

pytestmark = pytest.mark.browser

SECRET = "ghp_" + "a1B2c3D4e5" * 4


def test_the_whole_reply_is_formatted_on_the_pc_and_only_its_excerpt_reaches_a_phone(app, phone, windows):
    chat = Chat().prompt("Add a unit column").reply(f"Use the token {SECRET}\n\n{samples.REPLY}")
    page = windows.signed_in(app, PHONE)
    for each in (page, phone):
        titles(each).click()
        expect(card(each, "Last reply")).to_contain_text("Should I also migrate the production table?")
    reply = card(page, "Last reply")
    expect(reply.locator("td")).to_have_text(["Unit tests", "48 passed", "Migration on a copy", "1.2 s"])
    expect(reply.locator("pre")).to_contain_text("ALTER TABLE stock")
    expect(reply).to_contain_text("Use the token •••")
    assert (axe.violations(page), page.evaluate("document.documentElement.scrollWidth <= innerWidth")) == ([], True)
    expect(card(phone, "Last reply")).to_contain_text("The whole reply stays on its PC.")
    expect(phone.locator(".turn .prompt")).to_have_text("Prompt: Add a unit column")
    expect(phone.locator(".formatted, .resume")).to_have_count(0)

    chat.prompt("Yes").reply("It is **migrated**.")
    expect(reply.locator(".formatted")).to_have_text("It is migrated.")
    app.request("PATCH", "/api/v1/settings", {"hide_text": True})
    expect(page.locator("main")).not_to_contain_text("migrated")
    expect(page.locator(".prompt")).to_have_count(0)


def test_a_reply_can_run_no_script_and_load_nothing(app, page):
    loads = hostile.note_loads(page)
    Chat().prompt("Read that page").reply(hostile.MARKDOWN)
    titles(page).click()
    hostile.check_inert(page, loads)


def test_each_turn_has_its_prompt_and_the_files_that_it_changed(app, page):
    chat = Chat().prompt("Round VAT per line").edit("vat.ts", 12, 3).edit("vat.ts", 1, 0).reply("Done.")
    titles(page).click()
    expect(page.locator(".changed-files li")).to_have_text(["vat.ts +13 −3"])
    chat.prompt("Now the tests")
    for number in range(8):
        chat.edit(f"test_{number}.ts", 2, 0)
    chat.reply("Done.")
    expect(page.locator(".turn .prompt")).to_have_text(["Prompt: Now the tests", "Prompt: Round VAT per line"])
    files = page.locator(".turn").first.get_by_role("listitem")
    expect(files).to_have_count(5)
    page.get_by_text("3 more files").click()
    expect(files).to_have_count(8)
    assert axe.violations(page) == []

    go(page, "History")
    page.get_by_role("searchbox").fill("the tests")
    expect(page.locator(".row .prompt")).to_have_text("Prompt: Now the tests")


def test_the_resume_command_is_copied_for_the_chosen_shell(app, windows):
    chat = Chat("it's a shop").prompt("Round VAT per line").finish()
    page = windows.signed_in(app, permissions=["clipboard-read", "clipboard-write"])
    titles(page).click()
    page.get_by_role("radio", name="PowerShell").check()
    button(page, "Copy the resume command").click()
    expect(page.locator(".notice")).to_have_text("Copied. Paste it into PowerShell.")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert ("'C:\\code\\it''s a shop'" in copied, f"claude --resume {chat.id}" in copied) == (True, True)
