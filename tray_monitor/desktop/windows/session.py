"""The Windows session that we run in: whether it has a desktop, how it looks, and what the user is doing."""

import sys

assert sys.platform == "win32"

import contextlib
import ctypes
from ctypes import POINTER, byref, c_int, c_long, c_void_p, sizeof
from ctypes.wintypes import BOOL, DWORD, HANDLE

from tray_monitor.desktop.windows.api import declare

_UOI_FLAGS, _WSF_VISIBLE = 1, 1
_PER_MONITOR_AWARE_V2 = -4
# Not QUNS_BUSY: a full-screen terminal sets that too, and some overlays set it for good.
_QUNS_RUNNING_D3D_FULL_SCREEN, _QUNS_PRESENTATION_MODE = 3, 4
# Undocumented, and known only by number. Before this build, 135 was another function.
_SET_PREFERRED_APP_MODE, _FLUSH_MENU_THEMES, _ALLOW_DARK, _FIRST_BUILD_WITH_APP_MODE = 135, 136, 1, 18362

_GetProcessWindowStation = declare("user32", "GetProcessWindowStation", HANDLE)
_GetUserObjectInformation = declare(
    "user32", "GetUserObjectInformationW", BOOL, HANDLE, c_int, c_void_p, DWORD, c_void_p
)
_QueryUserNotificationState = declare("shell32", "SHQueryUserNotificationState", c_long, POINTER(c_int))


def has_desktop() -> bool:
    """False in a service or over SSH."""
    flags = (DWORD * 3)()
    known = _GetUserObjectInformation(_GetProcessWindowStation(), _UOI_FLAGS, flags, sizeof(flags), None)
    return not known or bool(flags[2] & _WSF_VISIBLE)


def is_presenting() -> bool:
    state = c_int()
    _QueryUserNotificationState(byref(state))
    return state.value in (_QUNS_RUNNING_D3D_FULL_SCREEN, _QUNS_PRESENTATION_MODE)


def draw_sharply() -> None:
    """The frozen app's manifest has done this already; python.exe's has not."""
    with contextlib.suppress(AttributeError):
        declare("user32", "SetProcessDpiAwarenessContext", BOOL, c_void_p)(_PER_MONITOR_AWARE_V2)


def follow_dark_mode() -> None:
    if sys.getwindowsversion().build >= _FIRST_BUILD_WITH_APP_MODE:
        with contextlib.suppress(AttributeError, OSError):
            themes = ctypes.WinDLL("uxtheme")
            ctypes.WINFUNCTYPE(c_int, c_int)((_SET_PREFERRED_APP_MODE, themes))(_ALLOW_DARK)
            ctypes.WINFUNCTYPE(None)((_FLUSH_MENU_THEMES, themes))()
