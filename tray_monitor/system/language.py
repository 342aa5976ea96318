"""Which language the person at this machine reads, and the words of the tray and the command line in it."""

import os
import sys
from threading import Thread

from tray_monitor import text
from tray_monitor.core.messages import Message
from tray_monitor.system.home import Home
from tray_monitor.system.settings_file import read_last_good, settings_in_force

_STALLED_AFTER_S = 2  # The file may be a link to another drive.
_in_force: text.Language | None = None


def user_language(home: Home) -> text.Language:
    """The language that the settings ask for. This works with a broken, missing or stalled settings file too."""
    found = []
    reading = Thread(target=lambda: found.append(settings_in_force(home)), daemon=True)
    reading.start()
    reading.join(_STALLED_AFTER_S)
    settings = found[0] if found else read_last_good(home)
    return language_for(settings.language if settings else "auto")


def language_for(setting: str) -> text.Language:
    """The language that a value of the `language` setting stands for. `auto` is the system's."""
    if setting != "auto":
        return text.language_of(setting)
    if sys.platform == "win32" and not os.environ.get("LANGUAGE"):  # Setup names its own language in that variable.
        import ctypes

        primary_language = ctypes.WinDLL("kernel32").GetUserDefaultUILanguage() & 0x3FF
        return text.language_of({0x11: "ja", 0x12: "ko"}.get(primary_language, "en"))
    variables = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    return text.language_of(next(filter(None, map(os.environ.get, variables)), "en"))


def use_language(setting: str) -> None:
    """Follow a change of the setting. A command need not call this, since `say` reads the settings once."""
    global _in_force
    _in_force = language_for(setting)


def say(what: object) -> str:
    """Put a message into the user's language. Anything else is shown as it is."""
    global _in_force
    _in_force = _in_force or user_language(Home.locate())
    return text.say(what, _in_force)


def phrase(code: str, /, **values: object) -> str:
    """The catalogue's entry for a code, in the user's language."""
    return say(Message(code, **values))
