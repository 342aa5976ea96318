"""What is read on demand is masked, obeys the settings, is not stored, and stays on the PC."""

import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.core.secret_samples import ORDINARY
from tests.core.test_excerpts import SECRETS, shows_part_of
from tests.importing.sessions import stored_bytes
from tests.recalling.talk import Talk, edits, key_of, says
from tests.support.app import WAIT_S, eventually, run_hook
from tests.support.payloads import claude
from tests.support.server import http
from tray_monitor.api import recall_routes
from tray_monitor.core.excerpts import excerpt
from tray_monitor.tracking.recalling.masking import masked_text

PARTS = ("reply", "files", "resume")
FILLER = "All of this is fine.\n" * 40
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def masked(text):
    return masked_text(text, len(text))


def test_the_reply_is_masked_and_neither_it_nor_a_path_is_stored(talk, home):
    talk.write(*edits("t-1", "C:\\code\\shop\\unstored.py", "+a"))
    talk.finish(f"{FILLER}Unstored words.\n    TOKEN={TOKEN}\n{FILLER}")
    assert talk.reply() == f"{FILLER}Unstored words.\n    TOKEN=•••\n{FILLER}"
    assert TOKEN not in str(talk.read("reply?formatted=1"))
    assert "unstored.py" in str(talk.read("files"))
    assert b"nstored" not in stored_bytes(home)


def test_code_and_prose_that_only_name_a_secret_stay_whole(talk):
    text = """Add a line with `password:`. Then run `mysql -u root -p`.

`.env` の `API_KEY=`に値を入れてください。

**`DB_PASS=`** 뒤에 입력하고 `mysql -p`로 접속하세요.

```python
def get_token(self):
    "Ask the user."
    token = input("Enter token: ").strip()
    if not token:
        raise ValueError("empty")
    return "/login?token="+token
```

This reads the token:

```js
const token = localStorage.getItem(TOKEN_KEY);
const secret = await vault.read(name);
const password = hashPassword(input);
```"""
    talk.finish(text)
    assert talk.reply() == text


def test_a_secret_in_the_place_of_a_language_or_beside_a_closed_quote_is_masked(talk):
    text = '`a.env` の password: `{}`\n\n"パスワード":"{}"\n\npassphrase: raise {} orbit\n\nDB_PASS=\n```{}\n```'
    secrets = ("あいことば", "ひみつ", "velvet", "swordfish")
    talk.write(says(text.format(*secrets)))
    shown = talk.reply()
    assert [secret for secret in secrets if secret in shown] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("db:\n  password:\n    hunter2\n  port: 5432", "db:\n  password:\n    •••\n  port: 5432"),
        ("The password:\n\n```\nhunter2\n```\n\n# Next", "The password:\n\n```\n•••\n```\n\n# Next"),
        ("mysql   -u root \\\n\t-phunter2 shop", "mysql   -u root \\\n\t-p••• shop"),
        ("a\r\nb\x1b[31m\u202ec\ud83d", "a\nb [31m c "),
        ("", ""),
    ],
)
def test_masking_keeps_lines_and_indentation(text, expected):
    assert masked(text) == expected


def test_every_secret_that_an_excerpt_hides_is_hidden_in_a_long_text_and_ordinary_text_stays():
    for text, secret in SECRETS:
        shown = masked(f"Some words.\n\n  {text.replace('§', secret)}\n\n{FILLER[:200]}")
        assert not shows_part_of(secret.removesuffix("word"), shown), text
    assert [text for text in ORDINARY if masked(text) != text] == []


def test_a_key_of_any_length_is_one_mask():
    assert masked(f"Use {'ghp_' * 100_000} now") == "Use ••• now"


def test_a_key_block_longer_than_a_piece_is_masked_to_its_end():
    block = "-----BEGIN PGP PRIVATE KEY BLOCK-----\n" + "  abcd efgh\n" * 1500 + "-----END PGP PRIVATE KEY BLOCK-----"
    assert masked(f"{FILLER * 9}{block}\nAfter.") == FILLER * 9 + "•••\n" + "  •••\n" * 1500 + "•••\nAfter."


@pytest.mark.parametrize("secret", [TOKEN, "the password is hunter2", "postgres://me:hunter2@db/shop"])
def test_a_secret_is_masked_wherever_a_piece_ends_or_the_text_is_cut(secret):
    for length in range(7950, 8005, 3):
        before = ("word " * 2000)[:length] + " "
        assert masked(before + secret) == masked(before) + excerpt(secret)
    for length in range(len(secret)):
        assert excerpt(secret).startswith(masked_text(secret, length))


def test_hide_text_hides_all_three_but_the_settings_for_what_is_sent_do_not(talk, page):
    talk.write(*edits("t-1", "a.py", "+a"))
    talk.finish()
    shown = list(map(talk.read, PARTS))
    assert shown[0]["text"]
    page.api("PATCH", "settings", {"status_only": True, "send_names": False})
    assert list(map(talk.read, PARTS)) == shown
    page.api("PATCH", "settings", {"hide_text": True})
    assert list(map(talk.read, PARTS)) == [{"text": None}, {"known": False, "turns": []}, {"commands": []}]


@pytest.mark.slow
def test_what_was_deleted_comes_back_neither_with_a_new_prompt_nor_in_a_fork(talk, page):
    talk.write(*edits("t-1", "a.py", "+a"))
    talk.finish()
    key = key_of(page, "s-1")
    page.api("DELETE", f"conversations/{key}")
    assert {page.send("GET", f"/api/v1/conversations/{key}/{part}").status for part in PARTS} == {404}
    fork = Talk(page, "s-2")
    fork.transcript.write_bytes(talk.transcript.read_bytes())
    fork.hook("SessionStart", source="fork")
    assert fork.reply() is None
    talk.prompt(written=False)
    talk.hook("Stop", last_assistant_message="Done.")
    assert (talk.reply(), talk.read("files")["turns"]) == (None, [])


def test_the_server_has_no_such_route_and_another_pc_is_told_where_to_look(server, app):
    server.connect(app)
    other = server.add_machine("laptop")
    run_hook(*claude("UserPromptSubmit", prompt="Fix it"))
    key, phone = app.only()["key"], server.pair()
    eventually(lambda: other.only()["key"], key)
    control = json.loads(other.home.control.read_bytes())
    for part in PARTS:
        path = f"/api/v1/conversations/{key}/{part}"
        assert http("GET", server.url + path, phone)[0] == 404
        status, refusal = http("GET", f"http://127.0.0.1:{control['port']}{path}", control["token"])
        assert (status, refusal["code"]) == (409, "only_on_its_pc")


def test_a_stalled_drive_holds_up_no_hook_and_no_other_page_and_gets_one_thread(talk, page, monkeypatch):
    talk.write(says("Looking."))
    stalled, answers, real_open = threading.Event(), threading.Event(), io.open

    def stalling_open(*arguments, **options):
        if threading.current_thread().name == "recall":
            stalled.set()
            answers.wait()
        return real_open(*arguments, **options)

    monkeypatch.setattr(io, "open", stalling_open)
    monkeypatch.setattr(recall_routes, "DRIVE_TIMEOUT_S", 0.3)
    path = f"/api/v1/conversations/{key_of(page, 's-1')}/reply"
    try:
        with ThreadPoolExecutor(4) as pages:
            refusals = list(pages.map(lambda _: page.send("GET", path), range(4)))
        assert stalled.wait(WAIT_S)
        assert {(each.status, each.json["code"]) for each in refusals} == {(503, "transcript_stalled")}
        assert [thread.name for thread in threading.enumerate()].count("recall") == 1
        talk.finish()
        assert page.api("GET", "conversations")["conversations"][0]["state"] == "done"
    finally:
        answers.set()
    monkeypatch.setattr(recall_routes, "DRIVE_TIMEOUT_S", WAIT_S)
    assert talk.reply() == "Done."
