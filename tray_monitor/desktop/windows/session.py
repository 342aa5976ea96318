"""The Windows session that we run in: whether it has a desktop, how it looks, and whether somebody is at it."""

import sys

assert sys.platform == "win32"

import contextlib
import ctypes
from ctypes import POINTER, byref, c_int, c_long, c_void_p, sizeof
from ctypes.wintypes import BOOL, DWORD, HANDLE, LONG

from tray_monitor.core.phone import UserActivity
from tray_monitor.desktop.windows.api import declare

_UOI_FLAGS, _WSF_VISIBLE = 1, 1
_PER_MONITOR_AWARE_V2 = -4
# Not QUNS_BUSY: a full-screen terminal sets that too, and some overlays set it for good.
_QUNS_RUNNING_D3D_FULL_SCREEN, _QUNS_PRESENTATION_MODE = 3, 4
# Undocumented, and known only by number. Before this build, 135 was another function.
_SET_PREFERRED_APP_MODE, _FLUSH_MENU_THEMES, _ALLOW_DARK, _FIRST_BUILD_WITH_APP_MODE = 135, 136, 1, 18362
_ES_CONTINUOUS, _ES_SYSTEM_REQUIRED = 0x80000000, 0x1
_CURRENT_SESSION, _WTS_SESSION_INFO_EX = 0xFFFFFFFF, 25
_WTS_ACTIVE, _WTS_SESSIONSTATE_LOCK = 0, 0

_GetProcessWindowStation = declare("user32", "GetProcessWindowStation", HANDLE)
_GetUserObjectInformation = declare(
    "user32", "GetUserObjectInformationW", BOOL, HANDLE, c_int, c_void_p, DWORD, c_void_p
)
_QueryUserNotificationState = declare("shell32", "SHQueryUserNotificationState", c_long, POINTER(c_int))
_GetLastInputInfo = declare("user32", "GetLastInputInfo", BOOL, c_void_p)
_GetTickCount = declare("kernel32", "GetTickCount", DWORD)
_SetThreadExecutionState = declare("kernel32", "SetThreadExecutionState", DWORD, DWORD)
_QuerySession = declare(
    "wtsapi32", "WTSQuerySessionInformationW", BOOL, HANDLE, DWORD, c_int, POINTER(c_void_p), POINTER(DWORD)
)
_FreeSessionMemory = declare("wtsapi32", "WTSFreeMemory", None, c_void_p)


class _SessionInfo(ctypes.Structure):
    """The start of WTSINFOEXW, whose union is aligned to eight bytes."""

    _fields_ = (("level", DWORD), ("padding", DWORD), ("session", DWORD), ("state", c_int), ("flags", LONG))


class WindowsPc:
    """Implements `core.phone.Pc`."""

    def presence(self) -> UserActivity | None:
        last_input = (DWORD * 2)(2 * sizeof(DWORD), 0)  # LASTINPUTINFO
        if not _GetLastInputInfo(last_input):
            return None
        # The count wraps every 49 days, and an input's time may be slightly ahead of it.
        idle_ms = (_GetTickCount() - last_input[1] + 1000) % 2**32 - 1000
        return UserActivity(max(0, idle_ms) / 1000, _is_locked())

    def keep_awake(self, wanted: bool) -> None:
        """The screen may still turn off and lock. Windows drops the request when the calling thread ends."""
        _SetThreadExecutionState(_ES_CONTINUOUS | (_ES_SYSTEM_REQUIRED if wanted else 0))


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


def _is_locked() -> bool:
    """A session that Remote Desktop or another user has left counts as locked."""
    buffer, size = c_void_p(), DWORD()
    if not _QuerySession(None, _CURRENT_SESSION, _WTS_SESSION_INFO_EX, byref(buffer), byref(size)):
        return False
    try:
        info = ctypes.cast(buffer, POINTER(_SessionInfo)).contents
        return bool(info.state != _WTS_ACTIVE or info.flags == _WTS_SESSIONSTATE_LOCK)
    finally:
        _FreeSessionMemory(buffer)
