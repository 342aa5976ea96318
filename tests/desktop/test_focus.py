import os

import psutil
import pytest

from tests.desktop.samples import conversation
from tray_monitor.core.records import Process
from tray_monitor.desktop.focus import Window, choose_window, host_name
from tray_monitor.system.processes import find_process

# Not os.getppid(), which aborts under Wine.
PID, PARENT_PID = os.getpid(), psutil.Process().ppid()


def alive(pid, name):
    return Process(pid, find_process(pid).start, name)


def chosen(titles, **fields):
    shop = {"project": "shop", "folder": r"C:\src\shop", "ancestors": (alive(PID, "Cursor.exe"),)}
    windows = [Window(number, PID, title) for number, title in enumerate(titles)]
    return choose_window(conversation(**shop | fields), windows).title


@pytest.mark.parametrize(
    ("names", "host"),
    [
        ("pwsh.exe Cursor.exe Cursor.exe explorer.exe", "Cursor"),
        ("bash.exe claude.exe pwsh.exe Code.exe pwsh.exe WindowsTerminal.exe", "VS Code"),
        ("bash.exe claude.exe pwsh.exe WindowsTerminal.exe svchost.exe", "Terminal"),
        ("bash.exe claude.exe powershell.exe explorer.exe", "PowerShell"),
        ("codex.exe Tabby.exe explorer.exe", "Tabby"),
        ("pwsh.exe codex.exe", None),
        ("", None),
    ],
)
def test_the_host_application_is_named(names, host):
    assert host_name([Process(1, 1, name) for name in names.split()]) == host


@pytest.mark.parametrize(
    "right",
    ["main.py - shop - Cursor", "● a.py — SHOP [WSL: Ubuntu] — Cursor", r"PS C:\src\shop", "Working on shop today"],
)
def test_the_projects_window_is_chosen_among_those_of_one_process(right):
    assert chosen(["shop.py - blog - Cursor", "main.py - shop-api - Cursor", right, "workshop - Cursor"]) == right


def test_a_worktree_has_its_own_window():
    assert chosen(["shop - Cursor", "retry - Cursor"], folder=r"C:\trees\retry", worktree="retry") == "retry - Cursor"


def test_weaker_clues_are_the_prompt_then_a_parent_folder_then_the_front_window():
    assert chosen(["src", "✳ Fix the login test"]) == "✳ Fix the login test"
    assert chosen(["blog - Cursor", "src - Cursor"]) == "src - Cursor"
    assert chosen(["front", "back"], folder=None, project=None, title=None) == "front"


def test_the_terminal_window_that_hosts_the_console_beats_any_title():
    ancestors = (alive(PID, "pwsh.exe"), alive(PARENT_PID, "WindowsTerminal.exe"))
    windows = [Window(1, PARENT_PID, "shop-api"), Window(2, PID, "", hosts_console=True)]
    assert choose_window(conversation(ancestors=ancestors), windows).handle == 2


def test_a_reused_process_id_and_the_desktop_itself_are_passed_over():
    ancestors = (Process(PID, 1, "Cursor.exe"), alive(PARENT_PID, "explorer.exe"))
    windows = [Window(1, PID, "shop-api"), Window(2, PARENT_PID, "shop-api")]
    assert choose_window(conversation(ancestors=ancestors), windows) is None
