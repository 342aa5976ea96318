import re
from datetime import UTC, datetime

import click
import pytest
from msgspec.structs import replace

from tests.desktop.samples import NOW_US, conversation, eight_conversations
from tray_monitor.cli.status_table import Listing, complete_table, fitted_table
from tray_monitor.core.records import SECOND_US, Context, State
from tray_monitor.system.language import use_language
from tray_monitor.text.columns import width
from tray_monitor.web.documents import conversation_document

NOW = datetime.fromtimestamp(NOW_US / SECOND_US, UTC)


def listing(*conversations, **options):
    return Listing([conversation_document(each) for each in conversations], "m", **options)


def piped(*conversations, **options):
    header, *rows = (re.split(" {2,}", line) for line in complete_table(listing(*conversations, **options), NOW))
    return [dict(zip(header, row, strict=True)) for row in rows]


def fitted(conversations, *size):
    return [click.unstyle(line) for line in fitted_table(listing(*conversations), NOW, *size)]


def test_a_pipe_gets_every_fact_whole():
    long = conversation(9, "needs_you", title="t" * 200, request_kind="question", request="q" * 200)
    rows = piped(long, *eight_conversations())
    assert (rows[0]["TITLE"], rows[0]["DETAIL"]) == ("t" * 200, "Question: " + "q" * 200)
    assert [row["DETAIL"] for row in rows[1:5]] == [
        "Bash: npm run migrate",
        "Question: Which currency should refunds use?",
        "Plan: Split the orders table",
        "The rate limit or usage limit was reached.",
    ]
    working = [rows[-2][name] for name in ("TASKS", "CONTEXT", "DETAIL", "LATEST PROMPT")]
    assert working == ["2 of 5", "62%", "Bash: npm test", "Also cover the empty page"]
    assert rows[-1]["CONTEXT"] == "91%!"


def test_what_is_unknown_for_all_has_no_column():
    [row] = piped(conversation(state="working", last_tool="Edit", prompt="Fix the login test", context=Context(5, 0)))
    assert list(row) == ["STATE", "FOR", "AGENT", "PROJECT", "BRANCH", "MODEL", "TITLE"]


def test_machines_are_named_once_a_row_is_of_another():
    other = replace(conversation(2), machine_id="n", machine="laptop")
    assert [row["MACHINE"] for row in piped(conversation(), other)] == ["desk", "laptop"]
    assert [row["MACHINE"] for row in piped(conversation(), other, hide_text=True)] == ["-", "Another machine"]


def test_the_account_a_possible_answer_and_an_offline_pc_are_told():
    waiting = conversation(1, "needs_you", account="work", maybe_answered=True, request="Bash: make")
    offline = conversation(2, "unknown", offline_state=State.NEEDS_YOU)
    assert [(row["STATE"], row["AGENT"]) for row in piped(waiting, offline)] == [
        ("needs you (may have been answered)", "claude (work)"),
        ("desk offline (was waiting for you)", "claude"),
    ]
    assert fitted([waiting, offline], 70)[2::2] == [
        "  (may have been answered) Bash: make",
        "  desk offline (was waiting for you)",
    ]


@pytest.mark.parametrize("state", ["needs_you", "failed", "done", "working"])
def test_users_text_is_inert_and_can_be_hidden(state):
    names = ("project", "branch", "title", "activity", "request", "error", "last_reply", "account", "wsl")
    private = conversation(1, state, prompt="secret\x1b[2J", **dict.fromkeys(names, "secret\x1b[2J\x9b\u202e\u200f\n!"))
    shown = "".join([*complete_table(listing(private), NOW), *fitted([private], 300)])
    assert ("secret [2J !" in shown, shown.isprintable()) == (True, True)
    hidden = listing(private, hide_text=True)
    assert "secret" not in "".join([*complete_table(hidden, NOW), *fitted_table(hidden, NOW, 300)])


def test_on_a_terminal_the_prompt_is_beneath_the_title_and_a_long_detail_has_its_own_line():
    header, row, prompt, detail = fitted([replace(eight_conversations()[6], activity="Bash: " + "x" * 40)], 80)
    assert header.index("TITLE") == row.index("Add pagination") == prompt.index("› Also cover the empty page")
    assert detail == "  Bash: " + "x" * 40


@pytest.mark.parametrize("language", ["en", "ja", "ko"])
def test_the_table_fits_any_terminal_and_accounts_for_every_row(language):
    use_language(language)
    for columns in (1, 9, 20, 33, 50, 79, 80, 120, 250):
        for lines in (1, 2, 3, 8, 9, 17, 40):
            table = fitted(eight_conversations(), columns, lines)
            assert (max(map(width, table)) <= columns, len(table) <= lines) == (True, True), (columns, lines)
            if columns >= 50 and lines < 9:
                assert str(8 - max(0, lines - 2)) in table[-1]


def test_a_question_that_is_cut_keeps_whole_words():
    assert fitted(eight_conversations()[1:2], 40)[-1] == "  Question: Which…should refunds use?"


def test_rows_get_denser_before_any_is_left_out():
    assert [len(fitted(eight_conversations(), 80, lines)) for lines in (40, 17, 16, 9)] == [18, 17, 9, 9]
    dense = fitted(eight_conversations(), 80, 9)
    assert (dense[1].endswith("Bash: npm run migrate"), dense[5].endswith(" table?")) == (True, True)
    assert fitted(eight_conversations(), 80, 8)[-1] == "2 more do not fit"
