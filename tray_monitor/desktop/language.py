"""The language of the menu and the toasts. `assets/translations.py` maintains the catalogues."""

import gettext
from functools import cache
from pathlib import Path

from tray_monitor import text
from tray_monitor.core.messages import Message
from tray_monitor.system.language import language_for

LANGUAGES = text.LANGUAGES
CATALOGUES = Path(__file__).with_name("locales")

_current = gettext.NullTranslations()
_language: text.Language = "en"


def use_language(setting: str) -> None:
    global _current, _language
    _language = language_for(setting)
    _current = _catalogue(_language)


def current_language() -> text.Language:
    return _language


def say(what: object) -> str:
    """Put a message into the words of the tray's language."""
    return text.say(what, _language)


def phrase(code: str, /, **values: object) -> str:
    """The catalogue's entry for a code, in the tray's language."""
    return say(Message(code, **values))


def _(message: str) -> str:
    return _current.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _current.ngettext(singular, plural, count)


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en" or language not in LANGUAGES:
        return gettext.NullTranslations()
    with (CATALOGUES / f"{language}.mo").open("rb") as file:
        return gettext.GNUTranslations(file)
