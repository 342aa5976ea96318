"""Words the menu, the toasts and the dialogs in the language that is in force."""

from tray_monitor import text
from tray_monitor.core.messages import Message
from tray_monitor.system.language import language_for

_language: text.Language = "en"


def use_language(setting: str) -> None:
    global _language
    _language = language_for(setting)


def say(what: object) -> str:
    """Put a message into the words of the tray's language."""
    return text.say(what, _language)


def phrase(code: str, /, **values: object) -> str:
    """The catalogue's entry for a code, in the tray's language."""
    return say(Message(code, **values))
