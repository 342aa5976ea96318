"""Message boxes, and opening folders and files."""

import sys

assert sys.platform == "win32"

import os
from ctypes import c_int
from ctypes.wintypes import BOOL, HWND, LPCWSTR, UINT

from tray_monitor.desktop.windows.api import declare

INFORMATION, ERROR, QUESTION = 0x40, 0x10, 0x34  # The last is MB_ICONWARNING with MB_YESNO.
_MB_SETFOREGROUND = 0x10000
_IDYES = 6

_MessageBox = declare("user32", "MessageBoxW", c_int, HWND, LPCWSTR, LPCWSTR, UINT)
_SetDllDirectory = declare("kernel32", "SetDllDirectoryW", BOOL, LPCWSTR)


def message_box(title: str, text: str, style: int = INFORMATION) -> bool:
    """Block until the box is dismissed, and return whether that was with Yes."""
    return bool(_MessageBox(None, text, title, style | _MB_SETFOREGROUND) == _IDYES)


def start(target: str, *, file: str | None = None) -> None:
    """Open a folder or a link, or have the program `target` open `file`."""
    # The frozen app's DLL folder would be inherited, and other programs would load our libraries.
    bundle = getattr(sys, "_MEIPASS", None)
    if bundle:
        _SetDllDirectory(None)
    try:
        os.startfile(target, arguments=f'"{file}"' if file else "")
    finally:
        if bundle:
            _SetDllDirectory(bundle)
