"""Which application a conversation runs in, and which of its windows is the one."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PureWindowsPath

from msgspec import Struct

from tray_monitor.core.records import Conversation, Process
from tray_monitor.desktop.text import shorten
from tray_monitor.system.processes import has_exited

_HOSTS = {
    "alacritty": "Alacritty",
    "clion64": "CLion",
    "code": "VS Code",
    "code - insiders": "VS Code",
    "codium": "VSCodium",
    "conemu64": "ConEmu",
    "cursor": "Cursor",
    "devenv": "Visual Studio",
    "ghostty": "Ghostty",
    "gnome-terminal-": "Terminal",  # Linux keeps 15 characters of a name.
    "goland64": "GoLand",
    "idea64": "IntelliJ IDEA",
    "kitty": "kitty",
    "konsole": "Konsole",
    "mintty": "Git Bash",
    "pycharm64": "PyCharm",
    "rider64": "Rider",
    "tmux: server": "tmux",
    "warp": "Warp",
    "webstorm64": "WebStorm",
    "wezterm-gui": "WezTerm",
    "windowsterminal": "Terminal",
    "windsurf": "Windsurf",
    "zed": "Zed",
}
# These are the host only when nothing but the desktop started them; the hook itself often runs in one.
_SHELLS = {"cmd": "Command Prompt", "powershell": "PowerShell", "pwsh": "PowerShell"}
# These start everything, and their windows are nobody's conversation.
_DESKTOP = frozenset({"explorer", "runtimebroker", "services", "sihost", "svchost", "userinit", "winlogon"})
_TITLE_PARTS = re.compile(r"\s+[-–—|·]\s+|[\\/:\[\]()]")


class Window(Struct, frozen=True):
    handle: int
    pid: int
    title: str
    hosts_console: bool = False  # A terminal's window, listed under the program that has a console in it.


def host_name(ancestors: Sequence[Process]) -> str | None:
    own = _below_desktop(ancestors)
    if known := next((_HOSTS[_program(each)] for each in own if _program(each) in _HOSTS), None):
        return known
    if own and len(own) < len(ancestors):
        return _SHELLS.get(_program(own[-1])) or shorten(PureWindowsPath(own[-1].name).stem, 16)
    return None


def choose_window(conversation: Conversation, windows: Sequence[Window]) -> Window | None:
    """A window of the nearest living ancestor that has any. `windows` come front first, which settles a tie."""
    for ancestor in _below_desktop(conversation.ancestors):
        own = [window for window in windows if window.pid == ancestor.pid]
        if own and not has_exited(ancestor):
            return max(own, key=lambda window: (window.hosts_console, _resemblance(window.title, conversation)))
    return None


def _program(process: Process) -> str:
    return process.name.lower().removesuffix(".exe")


def _below_desktop(ancestors: Sequence[Process]) -> list[Process]:
    return list(takewhile(lambda each: _program(each) not in _DESKTOP, ancestors))


def _resemblance(title: str, conversation: Conversation) -> list[bool]:
    """The clues that a window's title holds, strongest first."""
    title = title.casefold()
    parts = {part.strip() for part in _TITLE_PARTS.split(title)}
    folders = [name.casefold() for name in reversed(PureWindowsPath(conversation.folder or "").parts)]
    project = (conversation.project or "").rpartition("/")[2]  # A title has only the folder's own name.
    names = [name.casefold() for name in (conversation.worktree, *folders[:1], project) if name]
    prompt = (conversation.title or "").casefold()[:24]
    return [
        # A whole part first: "shop.py - blog - Cursor" is not the window of "shop".
        *(name in parts for name in names),
        # Nor is "shop-api".
        *(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", title) is not None for name in names),
        len(prompt) > 8 and prompt in title,
        *(name in parts for name in folders[1:4]),
    ]
