from xml.etree import ElementTree

import pytest

from tests.desktop.samples import NOW_US, alert, conversation, snapshot
from tray_monitor.core.records import HOUR_US, MINUTE_US, Alert, PlanLimit, Process
from tray_monitor.desktop.links import key_in
from tray_monitor.desktop.text import fit_utf16
from tray_monitor.desktop.toast_xml import toast_xml
from tray_monitor.desktop.toasts import alert_toast, summary_toast, welcome_toast


def parsed(toast):
    return ElementTree.fromstring(toast_xml(toast))


def texts(toast):
    return [element.text for element in parsed(toast).iterfind("visual/binding[@template='ToastGeneric']/text")]


@pytest.mark.parametrize(
    ("fields", "title", "news"),
    [
        ({"state": "done", "last_reply": "All green."}, "is done", "All green."),
        ({"state": "done", "background": 2}, "is done", "2 commands still running · The turn has finished."),
        ({"state": "failed", "error": "rate limit"}, "failed", "rate limit"),
        ({"state": "needs_you", "request": "Bash: make"}, "needs you", "Bash: make"),
    ],
)
def test_a_toast_names_agent_project_and_what_happened(fields, title, news):
    toast = alert_toast(alert(conversation(**fields)), snapshot())
    assert texts(toast) == [f"shop-api: Claude Code {title}", "Fix the login test", news]


def test_the_footer_has_host_branch_and_the_turns_length():
    done = conversation(branch="main", turn_started_us=NOW_US - 7 * MINUTE_US, ancestors=(Process(1, 1, "Code.exe"),))
    footer = parsed(alert_toast(alert(done), snapshot())).find(".//text[@placement='attribution']")
    assert footer.text == "VS Code · main · Took 5 min"


def test_a_toast_names_the_account_and_a_worktrees_branch():
    toast = alert_toast(alert(conversation(account="work", worktree="tree-2", branch="retry")), snapshot())
    assert (toast.title, toast.footer) == ("shop-api: Claude Code (work) is done", "retry")


def test_silence_is_reported_as_a_guess():
    toast = alert_toast(alert(conversation(state="working", agent="cursor", minutes_ago=3), kind="quiet"), snapshot())
    assert toast.title == "shop-api: Cursor may be waiting"
    assert toast.lines[-1].startswith("Quiet for 3 min.")


def test_a_plan_limit_says_when_it_runs_out_and_when_it_resets():
    limit = PlanLimit("codex", 300, 95.2, NOW_US + HOUR_US, NOW_US)
    toast = alert_toast(Alert(1, "limit", NOW_US, "limit", limit=limit), snapshot())
    assert texts(toast) == ["Codex: 95% of the 5-hour limit", "At this pace, runs out 12:12", "Resets 13:00"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('</text><image src="x"/> & \'', '</text><image src="x"/> & \''),
        ("\x1b[31m한글\x00日本語 \ud83d\uffff", "[31m한글 日本語"),
        ("{binding}", "\u2060{binding}"),
        ("ms-resource:x", "\u2060ms-resource:x"),
    ],
)
def test_users_text_stays_text(text, shown):
    toast = alert_toast(alert(conversation(title=text, last_reply=text)), snapshot())
    assert texts(toast)[1:] == [shown, shown]
    assert {element.tag for element in parsed(toast).iter()} == {"toast", "visual", "binding", "text"}


@pytest.mark.parametrize("state", ["done", "failed", "needs_you"])
def test_hiding_text_leaves_no_name_in_a_toast(state):
    names = ("project", "title", "branch", "worktree", "last_reply", "request", "error", "account", "wsl")
    private, hidden = alert(conversation(state=state, **dict.fromkeys(names, "secret"))), snapshot(hide_text=True)
    assert "secret" not in toast_xml(alert_toast(private, hidden)) + toast_xml(summary_toast([private] * 3, hidden))


def test_sound_follows_the_setting():
    assert parsed(alert_toast(alert(conversation()), snapshot())).find("audio") is None
    assert parsed(alert_toast(alert(conversation()), snapshot(sound=False))).find("audio").get("silent") == "true"


def test_a_click_carries_only_the_opaque_key():
    toast = parsed(alert_toast(alert(conversation()), snapshot()))
    assert toast.get("activationType") == "protocol"
    assert toast.get("launch") == f"tray-monitor:reveal/{conversation().key}"
    assert key_in(toast.get("launch")) == conversation().key


def test_a_summary_leads_with_the_most_urgent():
    waiting = conversation(9, "needs_you", project="billing")
    toast = summary_toast([*(alert(conversation(number)) for number in range(3)), alert(waiting)], snapshot())
    assert texts(toast) == [
        "1 needs you · 3 done",
        "billing: Claude Code needs you",
        "shop-api: Claude Code is done",
        "2 more in the tray menu",
    ]
    assert key_in(toast.link) == waiting.key


def test_the_welcome_says_when_there_is_no_agent_to_watch():
    assert "No agent is connected" in texts(welcome_toast(any_connected=False))[1]


@pytest.mark.parametrize("text", ["a" * 64, "😀" * 32, "a" + "😀" * 40, "한" * 100])
def test_text_is_cut_to_fit_a_windows_buffer(text):
    assert 120 < len(fit_utf16(text, 63).encode("utf-16-le")) <= 126
