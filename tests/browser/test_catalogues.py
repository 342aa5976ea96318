"""The three languages say the same things. These need no browser."""

import json
import re
from pathlib import Path

import pytest

import tray_monitor
from tray_monitor.agents import AGENTS

PACKAGE = Path(tray_monitor.__file__).parent
STATIC = PACKAGE / "web" / "static"
SCRIPTS = "\n".join(path.read_text(encoding="utf-8") for path in STATIC.glob("js/**/*.js"))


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


def test_the_scripts_and_the_catalogue_name_the_same_messages():
    keys = set(catalogue("en"))
    sections = "|".join({key.partition(".")[0] for key in keys})
    named = set(re.findall(rf'"((?:{sections})\.\w+)"', SCRIPTS))
    computed = tuple(re.findall(rf'(?:t\(`|translated\(")((?:{sections})\.)(?:\$\{{|")', SCRIPTS))
    assert named - keys == set()
    assert {key for key in keys - named if not key.startswith(computed)} == set()


def test_every_reason_in_an_alerts_trace_is_translated():
    sources = "\n".join(path.read_text(encoding="utf-8") for path in PACKAGE.glob("desktop/**/*.py"))
    policy = (PACKAGE / "core" / "alerts.py").read_text(encoding="utf-8").partition("def reason_to_hold")[2]
    reasons = re.findall(r'"(?:shown|held|suppressed|failed): ([^"{]+)"', sources)
    reasons += re.findall(r'return "([^"]+)"', policy)
    assert {"a repeat", "the project is muted"} <= set(reasons)
    assert {f"reason.{reason}" for reason in reasons} - set(catalogue("en")) == set()


def test_agents_have_the_same_names_as_in_the_tray():
    assert [name for name, agent in AGENTS.items() if f'{name}: "{agent.label}"' not in SCRIPTS] == []
