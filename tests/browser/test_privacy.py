import pytest

from tests.browser import axe
from tests.browser.chromium import expect
from tests.browser.finding import card, go
from tests.support.app import eventually

pytestmark = pytest.mark.browser

WITH_EXCERPTS = "project and machine names, and excerpts."
WITH_NAMES = "and project and machine names."
WITHOUT_NAMES = "Agent and state only."


def test_one_place_sets_and_says_what_each_channel_gets(windows, app, size):
    def saved():
        settings = app.get("/api/v1/settings")["settings"]
        return [settings[name] for name in ("status_only", "send_names", "ntfy_excerpts")]

    page = windows.signed_in(app, size)
    go(page, "Settings")
    privacy = card(page, "Privacy")
    server_push_and_ntfy = privacy.get_by_role("definition")
    expect(privacy.get_by_label("Status, names and excerpts")).to_be_checked()
    expect(privacy).to_contain_text("recorded under a stricter level are never sent later.")
    expect(server_push_and_ntfy).to_contain_text(["excerpts, folders", WITH_EXCERPTS, WITH_NAMES])
    privacy.get_by_label("Include excerpts in ntfy messages").check()
    expect(server_push_and_ntfy).to_contain_text(["excerpts, folders", WITH_EXCERPTS, WITH_EXCERPTS])
    eventually(saved, [False, True, True])
    assert axe.violations(page) == []

    privacy.get_by_label("Status without names").check()
    expect(server_push_and_ntfy).to_contain_text(["goes by a tag", WITHOUT_NAMES, WITHOUT_NAMES])
    eventually(saved, [True, False, True])
    privacy.get_by_label("Status and names").check()
    expect(server_push_and_ntfy).to_contain_text(["tool names.", WITH_NAMES, WITH_NAMES])
    eventually(saved, [True, True, True])
    privacy.get_by_label("Hide names and excerpts").check()
    expect(server_push_and_ntfy).to_contain_text(["tool names.", WITHOUT_NAMES, WITHOUT_NAMES])


def test_a_mistake_in_the_settings_file_stays_readable_while_names_are_hidden(windows, app, page, user_home):
    windows.expect_complaint("400")
    app.request("PATCH", "/api/v1/settings", {"hide_text": True})
    go(page, "Settings")
    expect(page.get_by_label("Hide names and excerpts")).to_be_checked()
    for line, advice in {
        'mutd_projects = ["secret"]': "there is no setting mutd_projects. Did you mean muted_projects?",
        'muted_projects = "secret"': "muted_projects takes a list",
    }.items():
        app.home.settings.write_text(f"hide_text = true\n{line}\n")
        app.request("POST", "/api/v1/notifications/resume")  # Any change brings the page up to date.
        page.get_by_label("Play a sound").click()
        for place in (".notice", ".banner.warning"):
            expect(page.locator(place)).to_contain_text(f"settings.toml, line 2: {advice}")
        text = page.locator("body").text_content()
        assert "secret" not in text
        assert str(user_home.parent) not in text


def test_no_folder_is_left_in_a_message_about_the_settings_file(app, page, user_home):
    app.request("PATCH", "/api/v1/settings", {"hide_text": True})
    app.home.settings.unlink()
    app.home.settings.symlink_to(user_home / "secret.toml")
    app.request("POST", "/api/v1/notifications/resume")
    expect(page.locator(".banner.warning")).to_have_text("settings.toml is a link to …, which is missing.")
