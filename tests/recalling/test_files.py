"""The files that each turn changed, with their lines, come from the edits that succeeded."""

import json
import random
import time
from functools import cache
from pathlib import Path

from tests.importing.sessions import days_ago, padding
from tests.recalling.talk import append, counts, edits, key_of, read, uses
from tests.support.app import run_hook
from tests.support.payloads import codex, codex_event, codex_rollout, grok
from tests.support.simulation import iso
from tray_monitor.agents import line_counts
from tray_monitor.tracking.recalling import changed_files

SHOP = "C:\\code\\shop\\"


def test_each_turn_has_its_own_files_once_each(talk, page):
    talk.write(*edits("t-1", SHOP + "src\\a.py", " a", "-b", "+c", "+d"), *edits("t-2", "c:/code/shop/src/a.py", "+e"))
    talk.write(*uses("t-3", "Edit", {"file_path": SHOP + "refused.py"}, "Error: refused", is_error=True))
    talk.write(*uses("t-4", "Read", {"file_path": SHOP + "read.py"}), uses("t-5", "Write", {"file_path": "asked"})[0])
    talk.finish()
    talk.prompt()
    talk.finish()
    talk.prompt()
    talk.write(*uses("t-6", "Write", {"file_path": "C:\\notes.md"}, {"type": "create", "content": "a\nb\n"}))
    cell = {"old_source": "a\nb", "new_source": "a\nc\nd", "edit_mode": "replace"}
    talk.write(*uses("t-7", "NotebookEdit", {"notebook_path": SHOP + "n.ipynb"}, cell))

    files, turns = talk.read("files"), page.api("GET", f"conversations/{key_of(page, 's-1')}")["turns"]
    assert counts(files) == [{"src\\a.py": (3, 1)}, {"C:\\notes.md": (2, 0), "n.ipynb": (2, 1)}]
    assert [turn["started_at"] for turn in files["turns"]] == [turns[0]["started_at"], turns[2]["started_at"]]


def test_a_subagents_edits_count_as_far_as_its_calls_tell_and_copied_rows_do_not(talk):
    talk.write(*(row | {"timestamp": iso(days_ago(1))} for row in edits("t-0", "of the original.py", "+a")))
    talk.write(*edits("t-1", "a.py", "+a"))
    change = {"old_string": "a\nb", "new_string": "a\nc\nd"}
    append(
        talk.transcript.with_suffix("") / "subagents/agent-1.jsonl",
        *edits("t-1", "a.py", "+a"),
        *uses("t-2", "Edit", {"file_path": "a.py"} | change),
        *uses("t-3", "MultiEdit", {"file_path": "b.py", "edits": [change, change]}),
        *uses("t-4", "Edit", {"file_path": "all.py", "replace_all": True} | change),
        *uses(
            "t-5", "Write", {"file_path": "new.py", "content": "a\n"}, content="File created successfully at: new.py"
        ),
        *uses("t-6", "Write", {"file_path": "old.py", "content": "a\n"}, content="The file old.py has been updated"),
    )
    known, unknown = (
        {"a.py": (3, 1), "b.py": (4, 2), "new.py": (1, 0)},
        dict.fromkeys(("all.py", "old.py"), (None, None)),
    )
    assert counts(talk.read("files")) == [known | unknown]


def test_a_write_to_a_file_with_windows_line_ends_counts_only_the_lines_that_differ(talk):
    result = {"type": "update", "originalFile": "a\nb\n", "content": "a\r\nB\r\n"}
    patch = {"structuredPatch": [{"lines": ["-a", "-b", "+a\r", "+B\r"]}]}
    talk.write(*uses("t-1", "Write", {"file_path": "a.txt"}, result | patch))
    assert counts(talk.read("files")) == [{"a.txt": (1, 1)}]


def test_rows_of_any_other_shape_say_nothing(talk):
    talk.write(*uses("t-1", "Edit", 7, {"structuredPatch": [7]}), *uses("t-2", "Write", {"file_path": ["a"]}))
    with talk.transcript.open("ab") as file:
        file.write(b'\xff[]\n{"type": "tool_use", "name": "Edit"\n')
    assert talk.read("files") == {"known": True, "turns": []}
    talk.transcript.unlink()
    assert talk.read("files") == {"known": False, "turns": []}


def test_a_turn_that_begins_before_the_part_that_is_read_is_left_out_whole(talk, monkeypatch):
    monkeypatch.setattr(changed_files, "BYTES_OF_EACH", 250_000)
    talk.write(*edits("t-1", "early.py", "+a"), *padding(500_000), *edits("t-2", "late.py", "+a"))
    talk.finish()
    talk.prompt()
    talk.write(*edits("t-3", "next.py", "+a"))
    files = talk.read("files")
    assert (counts(files), files["cut"]) == ([{"next.py": (1, 0)}], True)


def test_codexs_patches_count_if_they_were_applied(page):
    def patch(id, status, **changes):
        return codex_event(
            "item_completed", item={"type": "FileChange", "id": id, "changes": changes, "status": status}
        )

    run_hook(*codex("UserPromptSubmit", prompt="Fix it"))
    update = {"type": "update", "unified_diff": "@@ -1,2 +1,2 @@\n a\n--- b\n+c\n+d\n"}
    added, deleted = ({"type": kind, "content": "a\nb\n"} for kind in ("add", "delete"))
    append(
        codex_rollout(),
        patch("1", "completed", a=update, b=added, c=deleted, d=update | {"move_path": SHOP + "moved"}),
        patch("2", "declined", e=added),
        patch("3", "failed", f=added),
        codex_event("patch_apply_end", call_id="4", success=True, changes={"older": added}),
    )
    expected = {"a": (2, 1), "b": (2, 0), "c": (0, 2), "moved": (2, 1), "older": (2, 0)}
    assert counts(read(page, "x-1", "files")) == [expected]


def test_a_recorded_turn_of_groks_has_its_files_and_its_reply(page, user_home):
    run_hook(*grok("user_prompt_submit", prompt="go", promptId="p-1", cwd="/home/dev/shop"))
    recorded = Path(__file__).parents[1] / "fixtures/transcripts/grok-edits.jsonl"
    rows = list(map(json.loads, recorded.read_bytes().splitlines()))
    for row in rows:
        row["params"]["_meta"]["agentTimestampMs"] = time.time_ns() // 1_000_000
    append(user_home / ".grok/sessions/shop/k-1/updates.jsonl", *rows)
    run_hook(*grok("stop", promptId="p-1"))
    assert counts(read(page, "k-1", "files")) == [{"a.txt": (2, 1), "new.txt": (2, 0), "old.txt": (1, 1)}]
    assert read(page, "k-1", "reply") == {"text": "Thinking it over.\nThinking it over.\nDone.\n\n  - x"}


def test_two_texts_differ_by_the_fewest_lines():
    @cache
    def kept(old, new):
        if not (old and new):
            return 0
        return 1 + kept(old[1:], new[1:]) if old[0] == new[0] else max(kept(old[1:], new), kept(old, new[1:]))

    chance = random.Random(15)
    for _ in range(300):
        old, new = ("".join(chance.choices("abc", k=chance.randrange(12))) for _ in "12")
        assert line_counts.between("\n".join(old), "\n".join(new)) == (
            len(new) - kept(old, new),
            len(old) - kept(old, new),
        )
    assert line_counts.between("a\n" * 6000, "b\n" * 6000) == (None, None)
