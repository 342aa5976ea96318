"""Which language the person at this machine reads."""

import os
import sys

from tray_monitor.system.home import Home
from tray_monitor.system.settings_file import settings_in_force
from tray_monitor.text import Language, language_of


def user_language(home: Home) -> Language:
    """The language that the settings ask for. This works with a broken or missing settings file too."""
    return language_for(settings_in_force(home).language)


def language_for(setting: str) -> Language:
    """The language that a value of the `language` setting stands for. `auto` is the system's."""
    if setting != "auto":
        return language_of(setting)
    if sys.platform == "win32":
        import ctypes

        primary_language = ctypes.WinDLL("kernel32").GetUserDefaultUILanguage() & 0x3FF
        return language_of({0x11: "ja", 0x12: "ko"}.get(primary_language, "en"))
    variables = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    return language_of(next(filter(None, map(os.environ.get, variables)), "en"))
