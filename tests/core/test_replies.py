"""Which part of a reply becomes its excerpt."""

import json
import random

import pytest

from tests.support.payloads import claude
from tray_monitor.agents.payload import read_payload
from tray_monitor.core.replies import reply_excerpt
from tray_monitor.hook.blanking import blank

WORK = "I added the column and ran the tests. " * 12
QUESTION = "Should I also migrate the production table?"
KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEowIBAAKCAQEAsecretsecret\n" * 120


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        (QUESTION, QUESTION),
        (f"\n\n**{QUESTION}**\n", QUESTION),
        (f"\n## {QUESTION}", QUESTION),
        (f"{QUESTION} It takes an hour.", f"{QUESTION} It takes an hour."),
        ("\nWhich one?\n\n1. Postgres\n2. SQLite\n\nLet me know.", "Which one? 1. Postgres 2. SQLite Let me know."),
        ("Keep it, e.g. for tests? Or drop it?", "Keep it, e.g. for tests? Or drop it?"),
        ("追加しました。本番のテーブルも移行しますか？", "本番のテーブルも移行しますか？"),
        ("追加しました。本番も移行しますか。", "本番も移行しますか。"),
        ("추가했습니다. 운영 테이블도 옮길까요?", "운영 테이블도 옮길까요?"),
        ("追加しました。本番も移行しますか", "本番も移行しますか"),
        ("追加しました。「本番」も移行しますか？", "「本番」も移行しますか？"),
        ("추가했습니다. 어느 쪽이 좋으신가요", "어느 쪽이 좋으신가요"),
        ("Voulez-vous continuer ?", "Voulez-vous continuer ?"),
        ('Shall I rename "a" to `b`?', 'Shall I rename "a" to `b`?'),
        ("Shall I open https://example.com/a?", "Shall I open https://example.com/a?"),
        (f"\n\n> {QUESTION}", QUESTION),
        ("Shall I run this?\n\n```\nmake clean\n```", "Shall I run this? ``` make clean ```"),
        (f"\nWhich?\n1. Postgres\n   {WORK[:152]}\n2. No", f"Which? 1. Postgres {WORK[:152]}2. No"),
    ],
)
def test_a_long_reply_is_shown_from_its_closing_question(ending, expected):
    assert reply_excerpt(WORK + ending) == f"… {expected}"


@pytest.mark.parametrize(
    "ending",
    [
        "All done.",
        f"Why did it fail? {WORK}",
        "See https://example.com/a?b=1",
        "It is now `a ? b : c`.",
        "\n```sql\nSELECT * FROM t WHERE id =?\n```",
        "\n~~~\nuser.valid?\n~~~",
        "It calls `user.admin? && save` now.",
        "I renamed valid? to ok.",
        "See https://example.com/検索?q=1",
        'The dialog now says "Are you sure?"',
        "確認画面は「削除しますか？」と表示します。",
        '버튼은 "삭제할까요?" 라고 표시합니다.',
        "\n> Why is it slow?\n\nThe index was missing.",
        "\n| Step | Done? |\n| --- | --- |\n| One | Yes |",
        "테스트가 통과했으니까요.",
        "이제 오류가 안 나요.",
    ],
)
def test_any_other_reply_is_shown_from_its_start(ending):
    assert reply_excerpt(WORK + ending) == WORK[:199] + "…"


def test_a_short_reply_is_shown_whole():
    assert reply_excerpt(f"Added it.\n\n{QUESTION}") == f"Added it. {QUESTION}"


def test_a_question_too_long_to_fit_keeps_its_end():
    assert reply_excerpt("Should I " + "also " * 100 + "migrate it?").endswith("also also migrate it?")


@pytest.mark.parametrize(
    "ending",
    [
        "The password:\nsecretsecret9 is it right?",
        "Send Authorization: Bearer\nsecretsecret1234567890 again?",
        f"{KEY}secretsecret is that the key?",
        f"{KEY}secretsecret -----END RSA PRIVATE KEY----- is that the key?",
        "Is it this one?\n- password=secretsecret9",
    ],
)
def test_choosing_the_end_reveals_no_secret(ending):
    assert "secretsecret" not in reply_excerpt(WORK + ending)


def test_the_excerpt_of_an_excerpt_is_the_same():
    chance = random.Random(1)
    parts = [WORK[:38], QUESTION, "\n", "\n- one", "\n```\n", "**", "password=hunter22 ", "しますか？", "… ", "ok? "]
    for _ in range(300):
        once = reply_excerpt("".join(chance.choices(parts, k=chance.randrange(1, 14))))
        assert reply_excerpt(once) == once


def test_a_question_where_an_overlong_input_was_cut_is_not_the_closing_one():
    head = json.dumps({"session_id": "s-1", "last_assistant_message": WORK + QUESTION}).encode()[:-2]
    reply = read_payload(head, b'the end."}').text("last_assistant_message")
    assert reply_excerpt(reply) == WORK[:199] + "…"


@pytest.mark.parametrize("sentences", [200, 500, 20_000])
def test_the_question_of_a_long_reply_survives_the_spool(simulation, sentences):
    agent, stop = claude("Stop", last_assistant_message="열을 더했습니다. " * sentences + QUESTION)
    simulation.send(agent, blank(json.dumps(stop, ensure_ascii=False).encode())[0])
    assert simulation.only()["last_reply"] == f"… {QUESTION}"
