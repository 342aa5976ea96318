"""Settings has no English sentence in Japanese or Korean, even where something is wrong."""

import os
import re
from pathlib import Path

import pytest

from tests.browser.chats import Chat
from tests.browser.chromium import expect
from tests.browser.finding import agent, button, card, visit
from tests.support.app import cli, eventually, run_hook
from tray_monitor.hook.deploy import hook_path

pytestmark = pytest.mark.browser

WORDS = {
    "ja": {"connect": "接続", "fix": "修復", "check": "診断", "again": "再診断", "cause": "1 行目：値がありません"},
    "ko": {"connect": "연결", "fix": "복구", "check": "진단", "again": "다시 확인", "cause": "1번째 줄: 값이 없습니다"},
}
NAMES = re.compile(r"Tray Monitor|Claude Code|Windows PowerShell|Web Push|notify_done")
ENGLISH = re.compile(r"[A-Za-z']{2,}[,:.]? [a-z']{2,}\b|\b[a-z]+_[a-z_]+\b")  # Two words in a row, or a bare code.
PROSE = """() => {
    const page = document.querySelector("main").cloneNode(true);
    page.querySelectorAll("code").forEach((each) => each.replaceWith("|"));
    page.querySelectorAll("p, li, div, span, option, label, button").forEach((each) => each.append("\\n"));
    return page.textContent;
}"""


def assert_no_english(page, name):
    expect(page.locator(".loading, .is-loading, [aria-disabled]")).to_have_count(0)
    if folder := os.environ.get("SCREENSHOTS"):
        page.evaluate("document.querySelectorAll('.agents details, .check-up details').forEach((d) => d.open = true)")
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
    prose = NAMES.sub("|", re.sub(r"[\w.~]*/[!-~]+", "|", page.evaluate(PROSE), flags=re.ASCII))
    assert [line for line in prose.splitlines() if ENGLISH.search(line)] == []


@pytest.mark.parametrize("language", WORDS)
def test_broken_hooks_files_are_explained_without_english(windows, app, home, user_home, language):
    words = WORDS[language]
    cli("hooks", "install", "--agent", "claude", "--agent", "codex", "--agent", "grok")
    chat = Chat("shop")
    chat.prompt("Hi")
    chat.finish("Done")
    run_hook("claude", b"not JSON")
    eventually(app.alerts, ["done"])
    (user_home / ".cursor").mkdir()
    (user_home / ".cursor/hooks.json").write_text('{"hooks": }')
    (user_home / ".codex/config.toml").write_text("hooks = maybe\n")
    (user_home / ".grok/hooks/tray-monitor.json").write_text("// mine\n{}")
    (claude_file := user_home / ".claude/settings.json").write_text('{"theme": "dark"}')
    claude_file.chmod(0o444)

    page = windows.signed_in(app, locale=language)
    visit(page, "#/settings")
    expect(agent(page, "Cursor")).to_contain_text(words["cause"])
    expect(agent(page, "Codex")).to_contain_text("config.toml")
    assert_no_english(page, f"{language}-broken")

    with page.expect_response("**/agents/cursor/connect"):
        button(agent(page, "Cursor"), words["connect"]).click()
    with page.expect_response("**/agents/claude/repair"):
        button(agent(page, "Claude Code"), words["fix"]).click()
    expect(agent(page, "Claude Code").locator("[role=status][data-tone=failure]")).to_contain_text("settings.json")
    assert_no_english(page, f"{language}-refused")

    hook_path(home).unlink()
    home.settings.write_text("notify_done = maybe\n")
    check_up = card(page, words["check"])
    button(check_up, words["again"]).click()
    expect(check_up).to_contain_text("settings.toml")
    expect(button(check_up, words["fix"])).to_be_visible()
    assert_no_english(page, f"{language}-checked")

    button(check_up, words["fix"]).click()
    expect(check_up.get_by_role("status")).to_contain_text("tray-monitor-hook")
    assert_no_english(page, f"{language}-repaired")
