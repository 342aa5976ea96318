import gettext
import os
import subprocess
import sys
import zipfile
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from installer.contents import PROJECT, own_data_files
from tests.desktop.samples import alert, conversation, snapshot
from tray_monitor.desktop.language import CATALOGUES, LANGUAGES, use_language
from tray_monitor.desktop.toasts import alert_toast

STALE = "run `python assets/translations.py`, and translate what it adds"


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("language", sorted(LANGUAGES.keys() - {"en"}))
def test_the_catalogue_is_complete_and_its_compiled_form_is_current(language):
    with (CATALOGUES / f"{language}.po").open("rb") as po, (CATALOGUES / f"{language}.mo").open("rb") as mo:
        messages, compiled = [message for message in read_po(po) if message.id], gettext.GNUTranslations(mo)
    assert {each.id for each in messages} == {found[2] for found in extract_from_dir(CATALOGUES.parent)}, STALE
    for message in messages:
        if message.pluralizable:
            english, written, used = message.id[1], message.string[0], compiled.ngettext(*message.id, 2)
        else:
            english, written, used = message.id, message.string, compiled.gettext(message.id)
        assert used == written, STALE
        assert placeholders(written) == placeholders(english)


def test_the_wheel_and_the_frozen_program_get_the_catalogues_and_the_icon(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=PROJECT, env=os.environ | {"CC": "no-such-compiler"}, check=True, capture_output=True)
    needed = {f"tray_monitor/desktop/{name}" for name in ("locales/ja.mo", "locales/ko.mo", "app-icon.png")}
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert needed <= set(wheel.namelist())
    assert needed <= set(own_data_files())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no variable for its language")
@pytest.mark.parametrize(
    ("setting", "system", "ending"),
    [
        ("auto", "ja_JP.UTF-8", "が完了しました"),
        ("auto", "fr_FR", "is done"),
        ("ko", "ja_JP", "작업 완료"),
        ("en", "ko_KR", "is done"),
    ],
)
def test_the_language_follows_the_system_unless_it_is_set(monkeypatch, setting, system, ending):
    monkeypatch.setenv("LANGUAGE", system)
    use_language(setting)
    assert alert_toast(alert(conversation()), snapshot()).title == f"shop-api: Claude Code {ending}"
