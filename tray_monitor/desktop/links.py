"""The link behind a toast. Any web page can launch one, so it holds an opaque key and can only bring a window up."""

import re

SCHEME = "tray-monitor"
_LINK = re.compile(rf"{SCHEME}:reveal/([0-9A-Za-z_-]{{1,64}})/?")


def link_to(key: str) -> str:
    return f"{SCHEME}:reveal/{key}"


def key_in(link: str) -> str | None:
    match = _LINK.fullmatch(link)
    return match[1] if match else None
