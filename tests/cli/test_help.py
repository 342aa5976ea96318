"""Help, and the complaint about a wrong call, are in the user's language."""

import pytest

from tests.support.app import cli
from tests.support.english import is_only_in

COMMANDS_HEADING = {"ja": "コマンド:", "ko": "명령:"}


def pages(language, *command):
    """A command's help, and that of every command under it."""
    page = cli(*command, "--help").stdout
    yield " ".join(command), page
    for row in page.partition(COMMANDS_HEADING[language])[2].strip().splitlines():
        yield from pages(language, *command, row.split()[0])


def prose(page):
    """Each sentence of a page, without the usage line and the names in the left column."""
    _, about, *sections = page.split("\n\n")
    rows = [row for section in sections for row in section.splitlines()[1:]]
    return about.splitlines() + [row.split("  ")[-1] for row in rows if "|" not in row]


@pytest.mark.slow
@pytest.mark.parametrize("language", ["ja", "ko"])
def test_every_page_of_help_is_translated(monkeypatch, language):
    monkeypatch.setenv("LANGUAGE", language)
    found = dict(pages(language))
    assert {"usage", "hooks uninstall", "server prices set"} <= found.keys()
    assert [line for page in found.values() for line in prose(page) if not is_only_in(language, line)] == []
    assert [name for name, page in found.items() if "help_" in page] == []


def test_help_names_each_option_with_its_default():
    rows = [" ".join(row.split()) for row in cli("server", "run", "-h").stdout.splitlines()]
    assert rows[0] == "Usage: tray-monitor server run [OPTIONS]"
    assert "--host TEXT The address to listen on. [default: 127.0.0.1]" in rows


def test_a_group_alone_shows_its_help_and_fails():
    result = cli("hooks", check=False)
    assert (result.returncode, result.stderr) == (2, cli("hooks", "--help").stdout)


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("stauts", "stauts というコマンドはありません。status のことですか？"),
        ("hooks frobnicate", "frobnicate というコマンドはありません。"),
        ("usage --jsn", "--jsn というオプションはありません。--json のことですか？"),
        ("usage --days", "--days には値が必要です。"),
        ("usage --json=1", "--json には値を指定できません。"),
        ("usage --days x", "--days には 1 から 3660 までの整数を指定してください。"),
        ("usage --limit 0", "--limit には 1 以上の整数を指定してください。"),
        ("usage --json --csv", "--json と --csv は、どちらか一方だけを指定してください。"),
        ("hooks install {claude}", "このコマンドには指定できません：{claude}"),
        ("autostart yes", "CHOICE には次のいずれかを指定してください：on, off, status"),
        ("connect example.test", "CODE を指定してください。"),
        ("server run --cert missing.pem", "--cert には、読み取れる既存のファイルを指定してください。"),
    ],
)
def test_a_wrong_call_is_explained(monkeypatch, command, complaint):
    monkeypatch.setenv("LANGUAGE", "ja")
    result = cli(*command.split(), check=False)
    usage, where_help_is, _, error = result.stderr.splitlines()
    assert (result.returncode, result.stdout, error) == (2, "", f"エラー：{complaint}")
    assert usage.startswith("使い方：tray-monitor ")
    assert where_help_is.endswith(" --help")
