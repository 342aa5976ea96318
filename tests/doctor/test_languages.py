"""The commands and the API speak the user's language, and `--json` stays English."""

import json
import re

import pytest

from tests.registration.files import write
from tests.support.app import cli
from tray_monitor.connect.registration.connections import inspect
from tray_monitor.text import say


@pytest.mark.slow
@pytest.mark.parametrize(("language", "cause"), [("ja", "2 行目：値がありません"), ("ko", "2번째 줄: 값이 없습니다")])
def test_a_broken_file_is_explained_in_the_users_language(home, language, cause):
    home.settings.write_text(f'language = "{language}"\n')
    write("claude", '{\n"hooks": }')
    assert cause in cli("hooks", "install", check=False).stdout
    report = cli("doctor", "--repair", check=False).stdout
    assert cause in report
    assert [line for line in report.splitlines() if line.startswith(" ") and line.isascii()] == []

    [agent] = json.loads(cli("hooks", "status", "--json", check=False).stdout)["agents"]
    findings = json.loads(cli("doctor", "--json", check=False).stdout)["findings"]
    [finding] = [each for each in findings if each["check"] == "file"]
    for each in (agent, finding):
        assert (each["code"], each["fix"]) == ("hooks_file_broken", "Correct the file and try again.")
        assert "line 2: expecting value." in each["message"]


@pytest.mark.parametrize(
    "text", ['{"a": }', "{a: 1}", '{"a" 1}', '{"a": 1', '{"a', '{"a\t"}', r'{"\q"}', r'{"\u12"}', "{} 1"]
)
def test_each_complaint_of_the_json_parser_has_its_own_words(home, text):
    write("claude", text)
    said = say(inspect(home)[0].detail, "ja").partition("行目：")[2]
    assert not said.isascii()
    assert "JSON として" not in said


@pytest.mark.parametrize(("character", "shown"), [("\u3000", "全角スペース"), ("\uff0c", "\uff0c U+FF0C")])
def test_a_full_width_character_is_pointed_out_without_its_english_name(home, character, shown):
    write("claude", f'{{"a": 1{character}}}')
    said = say(inspect(home)[0].detail, "ja").partition("行目")[2]
    assert shown in said
    assert not re.search("IDEOGRAPHIC|FULLWIDTH", said)
