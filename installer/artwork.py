"""Draws the wizard's two pictures from the app's icon, into the folder that is the only argument."""

import sys
from pathlib import Path

from PIL import Image

from installer.contents import ICON


def draw(size: tuple[int, int], background: str, icon_size: int, top: int) -> Image.Image:
    picture = Image.new("RGB", size, background)
    icon = Image.open(ICON).convert("RGBA").resize((icon_size, icon_size), Image.Resampling.LANCZOS)
    picture.paste(icon, ((size[0] - icon_size) // 2, top), icon)
    return picture


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    # Twice the size at 100% scaling, so that they stay sharp on a dense screen.
    draw((328, 628), "#e8edf4", icon_size=192, top=120).save(folder / "side.bmp")
    draw((110, 110), "white", icon_size=88, top=11).save(folder / "corner.bmp")
