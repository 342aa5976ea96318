import re
import time

import pytest

from tests.browser import axe
from tests.browser.chats import Chat, CodexChat
from tests.browser.chromium import PHONE, expect, new_link
from tests.browser.finding import button, card, go, heading, row, titles, visit
from tests.support.app import eventually

pytestmark = pytest.mark.browser


def test_a_turn_is_followed_live(windows, app, size):
    page = windows.signed_in(app, size)
    chat = Chat().prompt("Fix the login test").use("Read").delegate()
    expect(titles(page, "working")).to_have_text(["Fix the login test"])
    for fact in ("Working", "shop-api", "Claude Code", chat.model, "1 subagent"):
        expect(page.locator(".row")).to_contain_text(fact)
    for noise in (app.only()["machine"], "Read"):  # There is one machine, and that tool has finished.
        expect(page.locator(".row")).not_to_contain_text(noise)

    chat.ask("make test")
    expect(page.locator("[data-group=needs_you]")).to_contain_text("Bash: make test")
    expect(heading(page)).to_have_text("1 agent needs you")
    expect(page).to_have_title("(1) Now · Tray Monitor")

    chat.use().spend(200, 2000, 40).interrupt()
    expect(page.locator("[data-group=finished]")).to_contain_text("Interrupted")
    expect(page.locator(".row")).to_contain_text("2.24K tokens")
    expect(page).to_have_title("Now · Tray Monitor")
    button(page, "Dismiss").click()
    expect(titles(page)).to_have_count(0)


def test_a_row_tells_its_name_its_prompt_what_runs_and_how_far_it_is(windows, app, size):
    page = windows.signed_in(app, size)
    chat = Chat().prompt("Round VAT per line")
    expect(titles(page)).to_have_text(["Round VAT per line"])
    expect(page.locator(".prompt")).to_have_count(0)
    expect(page.locator(".row")).not_to_contain_text(re.compile("Context|tasks"))

    chat.name("VAT rounding").plan_tasks(2, 5).fill_context(60_000, 200_000)
    expect(titles(page)).to_have_text(["VAT rounding"])
    expect(page.locator(".prompt")).to_have_text("Prompt: Round VAT per line")
    expect(page.locator(".row-work")).to_contain_text("2 of 5 tasks Context 30%")
    height = page.locator(".row").bounding_box()["height"]
    chat.start("Bash", command="npm test")
    expect(page.locator(".row-work code")).to_have_text("Bash: npm test")
    assert page.locator(".row").bounding_box()["height"] == pytest.approx(height, abs=1)
    chat.end().fill_context(165_000, 200_000)
    expect(page.locator(".row-work code")).to_have_count(0)
    expect(page.locator(".compacts-soon")).to_have_text("Context 82% The context will soon be compacted.")
    assert axe.violations(page) == []

    chat.send(chat.request("ExitPlanMode", plan="# Round each line\n\n1. Change vat.ts"))
    expect(page.locator(".row-detail")).to_have_text("Plan Round each line")
    chat.reply("I changed how every line is rounded. " * 12 + "Should I also migrate the production table?")
    expect(page.locator(".row-detail")).to_contain_text("Should I also migrate the production table?")
    assert page.locator(".row-detail span").evaluate("text => text.scrollHeight <= text.clientHeight")
    chat.prompt("Yes").fail("rate_limit")
    expect(page.locator(".row-detail")).to_have_text(re.compile(r"^[A-Z][^_]* limit[^_]*$"))


def test_markup_in_a_users_text_stays_text(app, page):
    markup = "<img src=x onerror=window.ran=true>"
    chat = Chat(project=markup, model=markup).prompt(markup).use(markup).spend(1, 1, 1).finish(markup)
    chat.prompt(markup).ask(markup)
    for address in ("#/", "#/history", "#/usage?by=project", "#/usage?by=model", f"#/conversation/{app.only()['key']}"):
        visit(page, address)
        expect(page.locator("main")).to_contain_text(markup)
        expect(page.locator("main img")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_a_stopped_app_shows_as_stale_until_the_dashboard_is_opened_again(windows, app, page):
    windows.expect_complaint("net::ERR_")
    chat = Chat().prompt("Fix the login test")
    expect(titles(page, "working")).to_have_count(1)
    app.kill()
    expect(page.get_by_role("alert")).to_contain_text("not answering. This is how things stood at")
    expect(page.get_by_role("alert")).to_contain_text("tray-monitor open")
    expect(page).to_have_title(re.compile("^Not live"))
    assert axe.violations(page) == []
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"\d"))
    stopped_at = page.get_by_role("timer").inner_text()
    page.wait_for_timeout(1100)
    go(page, "Usage")
    expect(page.locator("main")).to_contain_text("This could not be loaded")
    go(page, "Now")
    expect(page.get_by_role("timer")).to_have_text(stopped_at)

    chat.ask()
    app.start()
    page.goto(new_link(app))
    expect(titles(page, "needs_you")).to_have_count(1)
    expect(page.get_by_role("alert")).to_be_empty()
    go(page, "Usage")
    expect(card(page, "Plan limits")).to_be_visible()


def test_a_stream_that_falls_silent_is_replaced(windows, app):
    page = windows.blank()
    page.clock.install()
    page.goto(new_link(app))
    expect(heading(page)).to_have_text("Nothing is running")
    with page.expect_request("**/events"):
        page.clock.fast_forward("01:00")
    Chat().prompt("Afterwards")
    expect(titles(page)).to_have_text(["Afterwards"])


def test_timers_run_from_the_apps_clock(windows, stopped_app):
    Chat().backdate(stopped_app.home, 600).prompt("Ten minutes in")
    stopped_app.start()
    page = windows.blank()
    page.clock.set_system_time(time.time() + 5 * 3600)
    page.goto(new_link(stopped_app))
    timer = page.get_by_role("timer")
    expect(timer).to_have_text(re.compile(r"^1\d min"))
    expect(timer).not_to_have_text(timer.inner_text())


def test_more_windows_than_a_browser_has_connections_all_stay_live(app, page):
    pages = [page]
    for _ in range(6):
        pages.append(page.context.new_page())
        pages[-1].goto(page.url)
        expect(heading(pages[-1])).to_have_text("Nothing is running")
    chat = Chat().prompt("Everywhere")
    expect(titles(page, "working")).to_have_count(1)
    pages.pop().close()
    chat.ask()
    for each in pages:
        expect(titles(each, "needs_you")).to_have_count(1)


def test_filters_narrow_the_list_and_outlive_a_reload(app, page):
    Chat("shop").prompt("One")
    CodexChat("shop").prompt("Two")
    CodexChat("billing").prompt("Three")
    page.get_by_label("Agent", exact=True).select_option(label="Codex")
    expect(titles(page)).to_have_text(["Three", "Two"])
    page.get_by_label("Project", exact=True).select_option(label="shop")
    page.reload()
    expect(titles(page)).to_have_text(["Two"])
    visit(page, "#/?machine=laptop")
    expect(page.get_by_label("Machine")).to_have_value("laptop")
    button(page, "Show all").click()
    expect(titles(page)).to_have_count(3)


def test_a_muted_project_and_a_refused_action_are_explained(windows, app, page):
    chat = Chat("shop").prompt("Quietly")
    button(page, "Mute project").click()
    eventually(lambda: app.get("/api/v1/settings")["settings"]["muted_projects"], ["shop"])
    expect(button(page, "Unmute project")).to_be_focused()
    windows.expect_complaint("409")
    button(page, "Show its window").click()
    expect(page.locator(".notice")).to_have_text("Tray Monitor is running without a desktop.")

    chat.finish()
    expect(row(page, "Done")).to_be_visible()
    titles(page).click()
    expect(card(page, "Alerts")).to_contain_text("Desktop: held back (the project was muted)")
    go(page, "Settings")
    button(page, "Unmute shop").click()
    eventually(lambda: app.get("/api/v1/settings")["settings"]["muted_projects"], [])


def test_projects_of_one_name_are_filtered_and_unmuted_one_by_one(windows, app):
    app.request("PATCH", "/api/v1/settings", {"muted_projects": ["frontend"]})
    long_name = "a-client-whose-name-is-far-too-long-for-a-phone"
    Chat(f"{long_name}\\frontend").prompt("First")
    Chat("client-b\\frontend").prompt("Second")
    page = windows.signed_in(app, PHONE)
    expect(page.locator(".row-place b")).to_have_text(["client-b/frontend", f"{long_name}/frontend"])
    assert row(page, "First").get_by_text("/frontend", exact=True).evaluate("(it) => it.scrollWidth <= it.clientWidth")
    expect(button(page, "Unmute project")).to_have_count(2)
    button(row(page, "First"), "Unmute project").click()
    expect(button(row(page, "First"), "Mute project")).to_be_visible()
    expect(button(row(page, "Second"), "Unmute project")).to_be_visible()
    page.get_by_label("Project", exact=True).select_option("client-b/frontend")
    expect(titles(page)).to_have_text(["Second"])


def test_a_plan_limit_says_when_it_will_run_out_until_that_is_old_news(windows, app):
    Chat().prompt("Busy").report_limits(five_hour=70, seven_day=10)
    page = windows.blank()
    page.clock.install()
    page.goto(new_link(app))
    five_hour, weekly = (card(page, "Plan limits").get_by_role("listitem").nth(index) for index in (0, 1))
    expect(five_hour).to_contain_text(re.compile(r"5-hour.*At this pace it runs out before the reset: .*\d:\d\d"))
    expect(weekly).to_contain_text("weekly")
    expect(weekly).not_to_contain_text("pace")
    windows.expect_complaint("ERR_|Failed to load")
    app.kill()
    page.clock.fast_forward("31:00")
    expect(five_hour).not_to_contain_text("pace")


def test_a_page_that_wakes_from_sleep_does_not_trust_its_old_connection(app, page):
    wake = """() => {
        const now = Date.now;
        Date.now = () => now() + 3_600_000;
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    with page.expect_request("**/api/v1/events"):
        page.evaluate(wake)
    Chat().prompt("After the sleep")
    expect(titles(page)).to_have_text(["After the sleep"])
    expect(page.locator(".connection")).to_have_text("Live")


def test_the_headline_follows_the_filter_and_tells_of_requests_outside_it(app, page):
    Chat("shop").prompt("One").ask()
    Chat("infra").prompt("Two").ask()
    Chat("billing").prompt("Three")
    expect(heading(page)).to_have_text("2 agents need you")
    for project, headline, summary in [
        ("shop", "1 agent needs you", "1 outside the filter needs you"),
        ("billing", "Nobody here needs you", "1 working · 2 outside the filter need you"),
    ]:
        page.get_by_label("Project", exact=True).select_option(label=project)
        expect(heading(page)).to_have_text(headline)
        expect(page.locator(".page-title p")).to_have_text(summary)
    expect(page).to_have_title("(2) Now · Tray Monitor")


@pytest.mark.parametrize("language", ["en", "ja"])
def test_no_filter_is_cut_off_on_a_phone(windows, app, language):
    overflows_px = """(selects) => selects.map((select) => {
        const style = getComputedStyle(select), pen = document.createElement("canvas").getContext("2d");
        pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
        const room = select.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight);
        const beyondWindow = select.getBoundingClientRect().right - innerWidth;
        return Math.floor(Math.max(0, pen.measureText(select.selectedOptions[0].text).width - room, beyondWindow));
    })"""
    Chat("customer-support-portal").prompt("One")
    CodexChat("billing").prompt("Two")
    page = windows.signed_in(app, PHONE | {"viewport": {"width": 390, "height": 800}}, locale=language)
    for address in ("#/?machine=DESKTOP-4F7K2QA", "#/history?machine=DESKTOP-4F7K2QA&project=customer-support-portal"):
        visit(page, address)
        assert page.locator(".filters select").evaluate_all(overflows_px) == [0, 0, 0]


def test_a_live_row_can_be_dismissed_until_its_next_sign_of_life(app, page):
    chat = Chat().prompt("Stuck").ask()
    expect(heading(page)).to_have_text("1 agent needs you")
    button(page, "Dismiss").click()
    expect(titles(page)).to_have_count(0)
    chat.use()
    expect(titles(page, "working")).to_have_text(["Stuck"])


def test_a_request_whose_answer_cannot_be_seen_says_so(app, page):
    Chat().prompt("In Claude Code").ask()
    CodexChat().prompt("In Codex").ask()
    expect(row(page, "In Codex")).to_contain_text("may have been answered")
    expect(row(page, "In Claude Code")).not_to_contain_text("may have been answered")
    row(page, "In Codex").get_by_role("link").click()
    expect(page.locator(".conversation-head")).to_contain_text("may have been answered")
