"""Search looks through names and every kept prompt, and not inside ids."""

import shutil
import sqlite3
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.payloads import BASH, claude
from tray_monitor.store.database import Database
from tray_monitor.store.search import Query
from tray_monitor.web.documents import search_document

UUID = "7c1e90b2-face-4add-2024-0123456789ab"
RELEASED = Path(__file__).parents[1] / "formats" / "v0.1.0"


def found(database, text):
    return [(each["id"], each["matched_prompt"]) for each in search_document(database, Query(text))["conversations"]]


def talk(simulation, id, *prompts):
    for number, prompt in enumerate(prompts):
        simulation.send(*claude("UserPromptSubmit", id, f"p-{number}", prompt=prompt))
        simulation.send(*claude("Stop", id, f"p-{number}"))


@pytest.mark.parametrize(
    ("text", "prompt"),
    [
        ("login", None),
        ("INVOICE", "Index the invoice table"),
        ("table", "Drop the old table"),
        ("login invoice table", "Index the invoice table"),
        ("invoice drop", "Drop the old table"),
        ('"old table"', "Drop the old table"),
        ("「ログ」", "ログを見る"),
        ("ﾛｸﾞ", "ログを見る"),
        (unicodedata.normalize("NFD", "결제"), "결제를 고치세요"),
        ("shop", None),
    ],
)
def test_any_prompt_finds_its_conversation_and_is_named_unless_the_title_matches(simulation, text, prompt):
    prompts = (
        "Fix the login",
        "Index the invoice table",
        "Drop the old table",
        "ログを見る",
        "결제를 고치세요",
        "Thanks",
    )
    talk(simulation, "s-1", *prompts)
    assert found(simulation.parts.database, text) == [("s-1", prompt)]


def test_a_renamed_conversation_is_found_by_its_name_and_by_its_first_prompt(simulation):
    talk(simulation, "s-1", "Fix the login")
    simulation.send(*claude("UserPromptSubmit", turn="p-2", prompt="Go on", session_title="Auth rework"))
    results = [found(simulation.parts.database, text) for text in ("rework", "login")]
    assert results == [[("s-1", None)], [("s-1", "Fix the login")]]


def test_every_word_must_be_in_the_one_conversation(simulation):
    talk(simulation, "s-1", "Hello", "Apples")
    talk(simulation, "s-2", "Hello", "Pears")
    assert found(simulation.parts.database, "apples pears") == []


def test_a_prompt_that_only_joined_a_turn_is_found(simulation):
    simulation.send(*claude("UserPromptSubmit", prompt="Build it"))
    simulation.sleep(1)
    simulation.send(*claude("UserPromptSubmit", prompt="Use ninja"))
    simulation.send(*claude("PostToolUse", **BASH))
    assert found(simulation.parts.database, "ninja") == [("s-1", "Use ninja")]


@pytest.mark.parametrize(
    ("id", "text", "is_found"),
    [
        *((UUID, text, False) for text in ("add", "face", "2024", "7c1e", "0123456789ab", "%", "_")),
        *((UUID, text, True) for text in (UUID, UUID.upper(), "7c1e90b2", "7c1e90b2-fa", "7c1e90b2 hello")),
        ("s-1", "s-1", True),
        ("s-12", "s-1", False),
        ("conversation-12", "conversation", False),
    ],
)
def test_an_id_matches_only_whole_or_by_a_clear_start(simulation, id, text, is_found):
    talk(simulation, id, "Hello")
    assert found(simulation.parts.database, text) == [(id, None)] * is_found


@pytest.mark.parametrize("stored", ["data/monitor.db", "server.db"])
def test_the_ids_that_0_1_0_stored_are_no_longer_searched_inside(home, stored):
    shutil.copy(RELEASED / stored, home.database)
    with closing(sqlite3.connect(home.database)) as old, old:
        record = f"CAST(replace(CAST(record AS TEXT), '\"s-1\"', '\"{UUID}\"') AS BLOB)"
        old.execute(f"UPDATE conversations SET record = {record}, words = replace(words, 's-1', '{UUID}')")
    with closing(Database.open(home)) as database:
        assert [found(database, text) for text in ("face", UUID, "login")] == [[], [(UUID, None)], [(UUID, None)]]
