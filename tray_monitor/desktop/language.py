"""The language of the menu and the toasts. `assets/translations.py` maintains the catalogues."""

import ctypes
import gettext
import os
import sys
from functools import cache
from pathlib import Path

# Each in its own language, so that it can be found from any other.
LANGUAGES = {"en": "English", "ja": "日本語", "ko": "한국어"}
CATALOGUES = Path(__file__).with_name("locales")

_current = gettext.NullTranslations()


def use_language(setting: str) -> None:
    global _current
    _current = _catalogue(_system_language() if setting == "auto" else setting)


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


def _system_language() -> str:
    if sys.platform == "win32":
        primary_language = ctypes.WinDLL("kernel32").GetUserDefaultUILanguage() & 0x3FF
        return {0x11: "ja", 0x12: "ko"}.get(primary_language, "en")
    variables = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    return next(filter(None, map(os.environ.get, variables)), "en")[:2]
