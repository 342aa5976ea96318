"""What an excerpt masks, and what it must leave readable."""

import base64
import random
import string

import pytest

from tests.core import secret_samples as samples
from tests.core.secret_samples import HEX, KEY, PASSWORD, WORD
from tray_monitor.core.excerpts import excerpt

SECRETS = [
    *((text, secret) for text in samples.ANY_PASSWORD for secret in (PASSWORD, WORD)),
    *((text, PASSWORD) for text in samples.ODD_PASSWORD),
    *((text, HEX) for text in samples.HEXADECIMAL_KEY),
    *((text, WORD) for text in samples.WEBHOOKS),
    *((f"use {prefix}§ now", KEY) for prefix in samples.PREFIXES),
]


def shows_part_of(secret, text):
    return any(secret[start : start + 4] in text for start in range(len(secret) - 3))


def test_each_kind_of_secret_is_masked_whole():
    shown = [(excerpt(text.replace("§", secret)), secret.removesuffix("word")) for text, secret in SECRETS]
    assert [masked for masked, secret in shown if shows_part_of(secret, masked)] == []


def test_ordinary_text_stays_as_it_is():
    assert [masked for text in samples.ORDINARY if (masked := excerpt(text)) != text] == []


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("curl -u admin:Fake-pw-1 http://localhost/x", "curl -u admin:••• http://localhost/x"),
        ("curl -u 'admin:fake two words' localhost", "curl -u 'admin:•••' localhost"),
        ("mysql -uroot -pFake-pw-2 shop", "mysql -uroot -p••• shop"),
        ("sshpass -p 1234 ssh -p 22 host", "sshpass -p ••• ssh -p 22 host"),
        ("mysql \\\n  -u root \\\n  --password \\\n  fake", "mysql \\ -u root \\ --password \\ •••"),
        ("Uid=sa;Pwd=fa;ke,1&2;Database=shop", "Uid=sa;Pwd=•••;Database=shop"),
        ('{"password": "fa\\"ke 1", "port": 1}', '{"password": •••, "port": 1}'),
        ("DB_PASS=$fake1Pw!", "DB_PASS=•••"),
        ("postgres://app:f@k/e#1@db/shop", "postgres://•••@db/shop"),
        ("postgres://app:fake@db.example.com/shop", "postgres://•••@db.example.com/shop"),
        ("password: 1234", "password: •••"),
        ("PIN: 0000", "PIN: •••"),
        ("passphrase: four plain fake words, thanks", "passphrase: •••, thanks"),
        ("db:\n  password: |\n    fake\n  port: 1", "db: password: | ••• port: 1"),
        ("パスワード：ひみつ、よろしく", "パスワード：•••、よろしく"),
        ("パスワードはＦａｋｅ１２３です", "パスワードは•••です"),
        ("비밀번호는 Fake-pw-1입니다", "비밀번호는 •••입니다"),
        ("İİİ DB_PASS=fake ok", "İİİ DB_PASS=••• ok"),
        ("a -----BEGIN EC PRIVATE" + " KEY-----\nfake\n-----END EC PRIVATE KEY----- b", "a ••• b"),
    ],
)
def test_only_the_secret_is_masked(text, masked):
    assert excerpt(text) == masked


def test_random_keys_of_an_unknown_vendor_are_masked():
    chance = random.Random(1)
    keys = [
        *("".join(chance.choices(string.ascii_letters + string.digits, k=32)) for _ in range(300)),
        *("".join(chance.choices(string.ascii_lowercase + string.digits, k=32)) for _ in range(300)),
        *(base64.b64encode(chance.randbytes(30)).decode() for _ in range(300)),
        *(base64.urlsafe_b64encode(chance.randbytes(32)).decode() for _ in range(300)),
    ]
    missed = [key for key in keys if key[8:24] in excerpt(f"try {key} now")]
    assert len(missed) <= len(keys) // 100


@pytest.mark.parametrize(
    ("stored", "masked"),
    [
        ("export STRIPE=whsec_FA…", "export STRIPE=•••…"),
        ("use SG.FAK…", "use •••…"),
        ("use q7Zx0Kf3Vb…", "use •••…"),
        ("mysql -pFa…", "mysql -p•••"),
        ("curl -u 'admin:fake tw…", "curl -u 'admin:•••"),
        ("curl -u •••:Fake-pw-1 localhost", "curl -u •••:••• localhost"),
        ("'secret' =••• 'fake',", "'secret' =••• •••,"),
        ("**Password:••• fake", "**Password:••• •••"),
        ("/pass:••• /add", "/pass:••• /add"),
        ("password=•••,ke-pw-1 next", "password=••• next"),
        ("https://hooks.slack.com/services/T000/B000/FA…", "https://hooks.slack.com/services/•••…"),
        ("Bearer ••• and token=••• at postgres://•••@db", "Bearer ••• and token=••• at postgres://•••@db"),
    ],
)
def test_an_excerpt_that_was_cut_or_partly_masked_by_an_earlier_version_is_masked(stored, masked):
    assert excerpt(stored) == masked


@pytest.mark.parametrize("text", ["postgres://app:§@db", "use whsec_§", "use §", "echo § | sudo -S ls", "pwd='a §'"])
def test_a_secret_across_any_limit_is_not_half_shown(text):
    for limit in (200, 220, 420, 2000, 2200):
        for start in range(limit - 45, limit + 2, 3):
            filler = "a" + " " * start if limit > 200 else "a" * start + " "
            assert "FAKE" not in excerpt(filler + text.replace("§", KEY) + " and so on" * 50)


def test_masking_twice_changes_nothing():
    chance = random.Random(2)
    texts = [text.replace("§", secret) for text, secret in SECRETS] + samples.ORDINARY
    for _ in range(600):
        parts = [text[chance.randrange(3) : chance.randrange(10, 80)] for text in chance.choices(texts, k=8)]
        once = excerpt(chance.choice([" ", "\n", "", "…", '"', "\x00"]).join(parts))
        assert len(once) <= 200
        assert excerpt(once) == once


@pytest.mark.parametrize(
    "text",
    [
        "The admin password has been reset to `§`.",
        "The password for `admin` is `§`.",
        "Login: `admin` / `§`",
        "Log in with `admin@example.com` / `§`",
        "Password:\n```\n§\n```",
        "the new password will be §",
        "the password's §, I think",
        "ID/PASS は admin / §",
        "パスワードをとりあえず§にして",
        "${DB_PASSWORD:-§}",
        'process.env.JWT_SECRET || "§"',
        'getConnection(url, "root", "§")',
        "STRIPE_SK=§",
    ],
)
@pytest.mark.parametrize("secret", ["Zq7vKm2pLw9x", "Summer2024!"])
def test_a_password_is_masked_a_few_words_after_its_name(text, secret):
    masked = excerpt(text.replace("§", secret))
    assert (shows_part_of(secret, masked), excerpt(masked)) == (False, masked)
