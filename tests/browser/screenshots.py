"""Pictures of the dashboard, on sample data.

python -m tests.browser.screenshots            renew those in assets/screenshots
python -m tests.browser.screenshots FOLDER [--data none|usual|crowd] [--language en|ja|ko]
                                               every page in both sizes and themes, to look over
"""

import argparse
import io
import itertools
from pathlib import Path

from PIL import Image

from tests.browser import samples
from tests.browser.chromium import DESKTOP, PHONE, expect, launched, new_link, scratch_app
from tests.browser.finding import visit
from tray_monitor.registration.connections import install

ASSETS = Path(__file__).parents[2] / "assets" / "screenshots"


def write_data(home, data):
    home.settings.write_text('machine_name = "desk"\n')
    for folder in (".claude", ".codex", ".cursor"):
        (Path.home() / folder).mkdir()
    if data != "none":
        install(home, ["claude", "codex"])
        samples.write_past(home, 30)
        samples.write_present(home)
    if data == "crowd":
        samples.write_crowd(home, 44)


def signed_in_page(browser, app, **options):
    page = browser.new_page(**options)
    page.on("pageerror", print)
    page.goto(new_link(app))
    expect(page.locator(".page")).to_be_visible()
    page.wait_for_timeout(1000)  # Today's cost comes after the list.
    return page


def renew_assets(browser, app):
    for name, address, theme in [("dashboard", "#/", "light"), ("dashboard-usage", "#/usage?days=30", "dark")]:
        page = signed_in_page(browser, app, viewport={"width": 1360, "height": 800}, color_scheme=theme)
        expect(page.locator(".today")).to_be_visible()
        visit(page, address)
        image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        image.save(ASSETS / f"{name}.png", optimize=True)
        page.close()


def take_all(browser, app, folder, data, language):
    addresses = {"now": "#/", "usage": "#/usage", "month": "#/usage?days=30&by=project", "today": "#/usage?days=1"}
    addresses |= {"history": "#/history", "settings": "#/settings"}
    if waiting := [each for each in app.conversations() if each["state"] == "needs_you"]:
        addresses["conversation"] = f"#/conversation/{waiting[-1 if data == 'crowd' else 0]['key']}"
    for (size, options), theme in itertools.product({"phone": PHONE, "desktop": DESKTOP}.items(), ("light", "dark")):
        page = signed_in_page(browser, app, **options, color_scheme=theme, locale=language)
        for name, address in addresses.items():
            page.set_viewport_size(options["viewport"])
            visit(page, address)
            # As tall as the page, or the tabs would lie across its middle.
            page.set_viewport_size(
                options["viewport"] | {"height": page.evaluate("document.scrollingElement.scrollHeight")}
            )
            page.screenshot(path=folder / f"{data}-{language}-{size}-{theme}-{name}.png")
        page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--data", choices=("none", "usual", "crowd"), default="usual")
    parser.add_argument("--language", choices=("en", "ja", "ko"), default="en")
    arguments = parser.parse_args()
    with scratch_app() as app, launched() as browser:
        write_data(app.home, arguments.data)
        app.start()
        if arguments.folder:
            take_all(browser, app, arguments.folder, arguments.data, arguments.language)
        else:
            renew_assets(browser, app)


if __name__ == "__main__":
    main()
