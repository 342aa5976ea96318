"""How the app's own problems are worded in the menu and in a toast."""

import re

from tray_monitor.core.messages import Message
from tray_monitor.text import say

# A path in the rest, such as a link's target, could hold the user's name too.
_ABOUT_SETTINGS = re.compile(r"(Cannot \w+ )?.*?(settings\.toml[,: ][^/\\]*)", re.DOTALL)


def brief(message: Message, hide_text: bool) -> str | None:
    """A mistake in the settings is told without the file's folder. Any other is None while names are hidden."""
    problem = say(message)
    if mistake := _ABOUT_SETTINGS.fullmatch(problem):
        return (mistake[1] or "") + mistake[2]
    return None if hide_text else problem
