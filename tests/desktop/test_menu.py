import pytest
from msgspec.structs import replace

from tests.desktop.samples import NOW_US, conversation, find, snapshot, walk
from tray_monitor import __version__
from tray_monitor.connect.wsl.connections import Offer
from tray_monitor.core.frontend import UNTIL_RESUMED_US, LinkStatus
from tray_monitor.core.messages import Message
from tray_monitor.core.records import DAY_US, HOUR_US, MINUTE_US, ImportProgress, PlanLimit, Process, State
from tray_monitor.desktop.intents import ChangeSetting, Command, Dismiss, Reveal
from tray_monitor.desktop.item import pystray_menu
from tray_monitor.desktop.labels import tooltip
from tray_monitor.desktop.menu import build_menu


def menu(*conversations, **options):
    return build_menu(snapshot(*conversations, **options), [], autostart=False)


def rows(*conversations, **options):
    return [item for item in walk(menu(*conversations, **options)) if isinstance(item.intent, Reveal)]


def test_a_row_names_project_title_state_time_agent_and_host():
    [row] = rows(conversation(state="needs_you", ancestors=(Process(1, 1, "bash.exe"), Process(2, 1, "Code.exe"))))
    assert row.label == "shop-api · Fix the login test"
    assert row.detail == "Needs you · 2 min · Claude Code · VS Code"


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"state": "working", "last_tool": "Edit"}, "Working · 2 min"),
        ({"state": "working", "subagents": 2}, "Working (2 subagents) · 2 min"),
        ({"state": "working", "turn_started_us": NOW_US - 75 * MINUTE_US}, "Working · 1 h 15 min"),
        ({"state": "done", "background": 1}, "Done (1 running) · 2 min"),
        ({"state": "needs_you", "maybe_answered": True}, "Needs you (may have been answered) · 2 min"),
        ({"state": "unknown", "offline_state": State.NEEDS_YOU}, "PC offline (was waiting for you) · 2 min"),
        ({"state": "unknown", "offline_state": State.WORKING}, "PC offline (was working) · 2 min"),
        ({"state": "idle", "minutes_ago": -5}, "Idle · 0 s"),
    ],
)
def test_a_row_says_what_is_going_on(fields, detail):
    assert rows(conversation(**fields))[0].detail == f"{detail} · Claude Code"


def test_the_most_urgent_comes_first():
    listed = rows(*(conversation(state, state) for state in ("idle", "working", "done", "needs_you", "failed")))
    assert [row.state for row in listed] == ["needs_you", "failed", "done", "working", "idle"]


@pytest.mark.parametrize("count", [12, 13, 50, 300])
def test_every_conversation_can_be_reached_and_no_menu_is_too_tall(count):
    conversations = [conversation(number, ("working", "done", "idle")[number % 3]) for number in range(count)]
    items = menu(*conversations)
    assert sorted(row.intent.key for row in rows(*conversations)) == sorted(each.key for each in conversations)
    dismissed = [key for item in walk(items) if isinstance(item.intent, Dismiss) for key in item.intent.keys]
    assert sorted(dismissed) == sorted(each.key for each in conversations)
    assert max(len(items), *(len(item.children) for item in walk(items))) <= 28


def test_two_in_one_project_can_be_told_apart():
    by_branch = rows(conversation(1, branch="main"), conversation(2, branch="retry"))
    assert [row.label for row in by_branch] == [f"shop-api ({name}) · Fix the login test" for name in ("main", "retry")]
    for title in (None, "Same", "The same long beginning, of which the menu shows only a part: {}"):
        twins = rows(*(conversation(number, title=title and title.format(number)) for number in (1, 2)))
        assert twins[0].label != twins[1].label


def test_a_worktrees_row_names_its_branch_and_not_its_folder():
    [row] = rows(conversation(worktree="tree-2", branch="retry"))
    assert row.label == "shop-api (retry) · Fix the login test"


def test_accounts_can_be_told_apart():
    details = [row.detail for row in rows(conversation(1), conversation(2, account="work"))]
    assert details == ["Done · 2 min · Claude Code", "Done · 2 min · Claude Code (work)"]


def test_an_offline_pc_is_neither_finished_nor_quiet():
    waiting = conversation(1, "unknown", minutes_ago=90, offline_state=State.NEEDS_YOU)
    assert find(menu(waiting), "Clear finished").intent is None
    assert tooltip(snapshot(waiting), True) == "Tray Monitor\nPC offline. Last known: 1 needs you"
    without_server = replace(snapshot(waiting, conversation(2, "working")), link=LinkStatus("https://a", "offline"))
    assert tooltip(without_server, True).split("\n")[1:3] == ["1 working", "PC unreachable. Last known: 1 needs you"]
    many = menu(*(conversation(number, "unknown", offline_state=State.WORKING) for number in range(15)))
    assert [item.detail for item in many if item.label == "5 more"] == ["PC offline"]


def test_scripted_runs_share_one_row():
    [row] = rows(*(conversation(number, scripted=True) for number in range(200)))
    assert row.label == "shop-api · 200 scripted runs"


def test_users_text_cannot_break_a_row():
    [row] = rows(conversation(project="{a}\t%s", title="one\ntwo\x1b[0m\u202e\ud83d " + "한글" * 100))
    assert row.label == "{a} %s · one two [0m " + "한글" * 7 + "…"


def test_hiding_text_leaves_no_name_anywhere():
    private = dict.fromkeys(("project", "title", "branch", "worktree", "last_tool", "account", "wsl"), "secret")
    conversations = [conversation(1, "working", **private), conversation(2, scripted=True, **private)]
    denied, twice = Message("os_denied"), Message("setting_set_twice", name="sound")
    problems = (
        Message("cannot_write_data", folder="/home/secret/data", cause=denied),
        Message("settings_file_mistake", path=r"C:\Users\a secret\settings.toml", line=2, fault=twice),
        Message("settings_file_cannot_read", path="/home/secret/settings.toml", cause=denied),
        Message("settings_file_link_missing", path="/data/settings.toml", target="/home/secret/settings.toml"),
    )
    hidden = snapshot(*conversations, hide_text=True, muted_projects=("secret",), problems=problems)
    shown = [item.label + item.detail for item in walk(build_menu(hidden, [], False, [Offer("secret", [])]))]
    assert "secret" not in "".join(shown) + tooltip(hidden, True)
    assert {"settings.toml, line 2: sound is set twice.", "Cannot read settings.toml: Permission denied."} < set(shown)


def test_plan_limits_show_until_they_reset():
    windows = [(299, 2 * HOUR_US), (10_079, 3 * DAY_US), (30 * 24 * 60, 20 * DAY_US), (90, 10**20), (60, -1)]
    limits = tuple(PlanLimit("codex", minutes, 82.9, NOW_US + left_us, NOW_US) for minutes, left_us in windows)
    shown = {item.label: item.detail for item in menu(limits=limits) if item.label.startswith("Codex")}
    assert "Resets 2026-03-22" in shown.pop("Codex: 82% of the 30-day limit")
    assert shown == {
        "Codex: 82% of the 5-hour limit": "At this pace, runs out 12:37 · Resets 14:00",
        "Codex: 82% of the weekly limit": "At this pace, runs out Tue 07:48 · Resets Thu 12:00",
        "Codex: 82% of the 90-minute limit": "Resets ?",
    }


def test_a_muted_project_can_be_unmuted_when_it_has_no_conversation():
    items = menu(conversation(), muted_projects=("old",))
    assert find(items, "old").checked
    assert find(items, "old").intent == ChangeSetting("muted_projects", ())
    assert find(items, "shop-api").intent == ChangeSetting("muted_projects", ("old", "shop-api"))


def namesakes():
    return [
        conversation(client, project=f"{client}/frontend", project_paths=(f"/work/{client}/frontend",))
        for client in ("client-a", "client-b")
    ]


def test_one_of_two_namesakes_can_be_muted_and_unmuted():
    assert find(menu(*namesakes()), "client-a/frontend").intent.value == ("client-a/frontend",)
    items = menu(*namesakes(), muted_projects=("frontend",))
    assert all(find(items, name).checked for name in ("frontend", "client-a/frontend", "client-b/frontend"))
    assert find(items, "client-a/frontend").intent.value == ("client-b/frontend",)
    assert find(items, "frontend").intent.value == ()


@pytest.mark.parametrize(
    ("known", "muted"),
    [
        ({"project_paths": ("/work/client-a/frontend",)}, True),
        ({"project_paths": ("/work/client-b/frontend",)}, False),
        pytest.param({"folder": "/work/client-a/frontend/src"}, True, id="another PC's"),
        pytest.param({"folder": "/work/client-b/frontend/src"}, False, id="another PC's namesake"),
        pytest.param({}, True, id="another PC's that sends no folders"),
    ],
)
def test_a_mute_shows_under_the_name_that_its_project_has_now(known, muted):
    choices = find(
        menu(conversation(project="frontend", **known), muted_projects=("client-a/frontend",)), "Mute a project"
    )
    expected = {"frontend": True} if muted else {"client-a/frontend": True, "frontend": False}
    assert {item.label: item.checked for item in choices.children} == expected


def test_a_long_name_keeps_the_folder_that_tells_it_apart_and_its_own():
    [row, *_] = menu(conversation(project="client-a/packages/applications/frontend", title=None))
    assert row.label == "client-a/…/frontend"


def test_an_import_shows_while_it_runs_and_seldom_changes_the_menu():
    steps = [replace(snapshot(), importing=ImportProgress(done, 200)) for done in range(201)]
    menus = list(dict.fromkeys(build_menu(each, [], False) for each in steps))
    assert len(menus) == 5
    assert find(menus[2], "Importing past conversations: 40%").intent is None
    assert tooltip(steps[-1], True).endswith("\nImporting past conversations: 95%")
    assert "Importing" not in str(menu()) + tooltip(snapshot(), True)


def test_clear_finished_is_offered_only_when_something_has_finished():
    assert find(menu(conversation(state="working")), "Clear finished").intent is None
    assert find(menu(conversation()), "Clear finished").intent is Command.CLEAR_FINISHED


def test_the_menu_shows_the_version():
    assert __version__ in find(menu(), "Quit").detail


def test_the_tooltip_sums_up():
    conversations = conversation(1, "working"), conversation(2, "working"), conversation(3, "needs_you")
    assert tooltip(snapshot(*conversations), True) == "Tray Monitor\n1 needs you · 2 working"
    assert tooltip(snapshot(), False) == "Tray Monitor\nNo agent is connected"
    assert tooltip(snapshot(paused_until_us=NOW_US + HOUR_US), True).endswith("Notifications paused until 13:00")
    assert tooltip(snapshot(paused_until_us=UNTIL_RESUMED_US), True).endswith("Notifications paused")
    assert tooltip(snapshot(paused_until_us=NOW_US - 1), True).endswith("Nothing is running")


def test_pystray_gets_the_menu_with_its_submenus_ticks_and_clicks(monkeypatch):
    monkeypatch.setenv("PYSTRAY_BACKEND", "dummy")
    clicked = []
    row, separator, *rest = pystray_menu(menu(conversation()), lambda item: item.label, clicked.append).items
    commands = {each.text: each for each in rest}
    sound = commands["Notifications"].submenu.items[-1]
    assert (row.state, separator.text, sound.text, sound.checked) == ("done", "- - - -", "Play a sound", True)
    sound(None)
    assert clicked == [ChangeSetting("sound", False)]
