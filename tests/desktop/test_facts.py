"""What the menu, the tooltip and the toasts tell of a conversation besides its state."""

import pytest
from msgspec.structs import replace

from tests.desktop.samples import alert, conversation, eight_conversations, snapshot, walk
from tray_monitor.core.records import Context, TaskCount
from tray_monitor.desktop.intents import Reveal
from tray_monitor.desktop.item import outline
from tray_monitor.desktop.labels import tooltip
from tray_monitor.desktop.menu import build_menu
from tray_monitor.desktop.toast_xml import toast_xml
from tray_monitor.desktop.toasts import alert_toast
from tray_monitor.system.language import use_language
from tray_monitor.text.columns import width

REPORT = "I added the index, ran the migration on staging, and checked that the slow query now uses it. "


def menu(*conversations, **settings):
    return build_menu(snapshot(*conversations, **settings), [], autostart=False)


def details(*conversations, **settings):
    return [item.detail for item in menu(*conversations, **settings) if isinstance(item.intent, Reveal)]


@pytest.mark.parametrize(
    ("state", "fields", "told"),
    [
        ("working", {"activity": "Bash: npm test", "last_tool": "Edit"}, "Bash: npm test"),
        ("working", {"tasks": TaskCount(2, 5), "context": Context(62, 100)}, "2 of 5 tasks · Context 62%"),
        ("working", {"context": Context(91, 100, compacts_soon=True)}, "Context 91% ⚠"),
        ("working", {"activity": "mcp__github__search: " + "x" * 60}, "search: " + "x" * 48 + "…"),
        ("working", {"activity": f"Edit: {'deep/' * 20}app.py"}, f"Edit: {'deep/' * 4}de…p{'/deep' * 4}/app.py"),
        ("needs_you", {"request_kind": "tool", "request": "Bash: make"}, "Bash: make"),
        ("needs_you", {"request_kind": "question", "request": "Which one?"}, "Question: Which one?"),
        ("needs_you", {"request_kind": "plan", "request": "Split the table"}, "Plan: Split the table"),
        ("needs_you", {"request_kind": "plan"}, "It has a plan to review."),
        ("failed", {"error": "overloaded"}, "The service is overloaded."),
        ("failed", {"error": "quota_gone"}, "The agent reported an error: quota gone."),
        ("failed", {"error": "Stream closed early"}, "Stream closed early"),
        ("done", {"last_reply": "All green.", "tasks": TaskCount(5, 5), "context": Context(9, 100)}, "All green."),
        ("done", {"last_reply": REPORT + "Shall I go on? Say so."}, "… Shall I go on?"),
        ("done", {"context": Context(91, 100, compacts_soon=True)}, "Context 91% ⚠"),
    ],
)
def test_a_row_tells(state, fields, told):
    [detail] = details(conversation(state=state, **fields))
    assert detail.partition(" · 2 min · ")[2] == f"{told} · Claude Code"


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("Should I also migrate the " + "very " * 24 + "old table?", "Should I also", "old table?"),
        ("운영 환경의 " + "아주 " * 30 + "오래된 테이블도 옮길까요?", "운영 환경의", "옮길까요?"),
        ("本番の" + "とても" * 30 + "古いテーブルも移行しますか。", "本番の", "移行しますか。"),
    ],
)
def test_a_long_closing_question_keeps_both_ends(question, start, end):
    done = conversation(last_reply=f"… {question}")
    for shown in (*details(done), tooltip(snapshot(done), True), alert_toast(alert(done), snapshot()).lines[-1]):
        assert (start in shown, end in shown, question in shown) == (True, True, False)


@pytest.mark.parametrize("language", ["en", "ja", "ko"])
def test_long_facts_do_not_widen_the_menu(language):
    use_language(language)
    long = dict.fromkeys(("activity", "request", "error", "last_reply"), "긴 글 " * 50)
    assert max(map(width, details(*(replace(each, **long) for each in eight_conversations())))) <= 94


def test_a_change_of_activity_needs_no_new_menu_and_no_new_tooltip():
    before = conversation(state="working", activity="Read: a.py")
    after = replace(before, activity="Bash: make", tasks=TaskCount(1, 2), title="Renamed")
    assert menu(before) != menu(after)
    assert outline(menu(before)) == outline(menu(after)) != outline(menu(conversation(state="done")))
    assert tooltip(snapshot(before), True) == tooltip(snapshot(after), True)


def test_the_tooltip_says_what_the_most_urgent_one_wants_if_that_fits():
    waiting = conversation(1, "needs_you", request="Bash: make")
    assert tooltip(snapshot(conversation(2), waiting), True).split("\n")[2] == "shop-api · Bash: make"
    crowded = snapshot(replace(waiting, request="x" * 99), *eight_conversations()[3:], paused_until_us=2**62)
    assert tooltip(crowded, True).split("\n")[2:] == ["Notifications paused"]


def test_a_toast_has_the_latest_prompt_where_the_title_leaves_room():
    def subject(**fields):
        return alert_toast(alert(conversation(**fields)), snapshot()).lines[0]

    assert subject(prompt="Now add a retry") == "Fix the login test › Now add a retry"
    assert subject(prompt="Fix the login test") == "Fix the login test"
    assert subject(prompt="Now add a retry", title="t" * 40) == "t" * 40


@pytest.mark.parametrize("kind", ["tool", "question", "plan"])
@pytest.mark.parametrize("state", ["needs_you", "failed", "done", "working"])
def test_hiding_text_hides_every_fact_that_is_text(state, kind):
    texts = dict.fromkeys(("prompt", "activity", "request", "error", "last_reply"), "secret")
    private = conversation(state=state, request_kind=kind, **texts)

    def everything(**settings):
        now = snapshot(private, **settings)
        toast = "" if state == "working" else toast_xml(alert_toast(alert(private), now))
        return (
            "".join(item.label + item.detail for item in walk(menu(private, **settings))) + tooltip(now, True) + toast
        )

    assert ("secret" in everything(), "secret" in everything(hide_text=True)) == (True, False)
