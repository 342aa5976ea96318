"""The three languages say the same things. These need no browser."""

import json
import re
from pathlib import Path

import pytest

import tray_monitor

STATIC = Path(tray_monitor.__file__).parent / "web" / "static"


def catalogue(language):
    return json.loads((STATIC / "locales" / f"{language}.json").read_text(encoding="utf-8"))


def placeholders(message):
    """One set, unless the plural forms disagree."""
    forms = [message] if isinstance(message, str) else [message["other"], *message.values()]
    return {frozenset(re.findall(r"\{(\w+)\}", form)) for form in forms}


@pytest.mark.parametrize("language", ["ja", "ko"])
def test_a_translation_has_the_same_keys_and_placeholders(language):
    def shape(messages):
        return {key: placeholders(message) for key, message in messages.items()}

    assert shape(catalogue(language)) == shape(catalogue("en"))
