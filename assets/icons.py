"""Writes the app's icon files, and the sheet of tray icons in the manual: python assets/icons.py"""

from pathlib import Path

from PIL import Image

from tray_monitor.core.records import State
from tray_monitor.desktop.icon import Canvas, state_icon

ASSETS = Path(__file__).parent
SIZES = (256, 64, 48, 40, 32, 24, 20, 16)
TASKBARS = ("#f3f3f3", "#202020")
COUNTS = (1, 3, 12)
WEB_ICONS = ASSETS.parent / "tray_monitor/web/static/icons"


def app_icon(size: int) -> Image.Image:
    """A list of three conversations."""
    canvas = Canvas(size)
    canvas.box(0, 0, 16, 16, 3.5, "#3a424e")
    canvas.box(0.4, 0.4, 15.6, 15.6, 3.1, "#20262f")
    for y, colour, end in ((4, "#f5a300", 12.4), (8, "#2fc56b", 10.4), (12, "#4593ff", 11.4)):
        canvas.strokes([[(4, y)]], colour, 2.9)
        canvas.strokes([[(7.6, y), (end, y)]], "#e8ecf1", 1.6)
    return canvas.finish()


def sheet() -> Image.Image:
    """Each state at 16 pixels on a light and a dark taskbar, enlarged without smoothing."""
    icons = [state_icon(state, count, 16) for state in State for count in (COUNTS if state != State.IDLE else [0])]
    image = Image.new("RGB", (24 * len(icons) + 8, 32 * len(TASKBARS)))
    for row, colour in enumerate(TASKBARS):
        image.paste(colour, (0, 32 * row, image.width, 32 * row + 32))
        for column, icon in enumerate(icons):
            image.paste(icon, (8 + 24 * column, 8 + 32 * row), icon)
    return image.resize((2 * image.width, 2 * image.height), Image.Resampling.NEAREST)


def on_full_background(size: int, inner: int) -> Image.Image:
    """For a phone, which cuts its own shape out of it."""
    image, icon, edge = Image.new("RGB", (size, size), "#20262f"), app_icon(inner), inner // 10
    image.paste(icon.crop((edge, edge, inner - edge, inner - edge)), ((size - inner) // 2 + edge,) * 2)
    return image


def badge() -> Image.Image:
    """For Android's status bar, which uses only the outline."""
    image = Image.new("RGBA", (96, 96), "white")
    image.putalpha(on_full_background(96, 112).convert("L").point(lambda light: min(255, max(0, light - 40) * 3)))
    return image


if __name__ == "__main__":
    largest, *smaller = map(app_icon, SIZES)
    largest.save(ASSETS / "tray-monitor.ico", sizes=[(size, size) for size in SIZES], append_images=smaller)
    app_icon(96).save(ASSETS.parent / "tray_monitor/desktop/app-icon.png", optimize=True)
    web = {"192": app_icon(192), "512": app_icon(512), "maskable": on_full_background(512, 384), "badge": badge()}
    for name, icon in web.items():
        icon.save(WEB_ICONS / f"{name}.png", optimize=True)
    sheet().save(ASSETS / "screenshots/tray-icons.png", optimize=True)
