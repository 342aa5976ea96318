"""Lists the windows on the desktop, and brings one to the front."""

import sys

assert sys.platform == "win32"

import ctypes
from ctypes import POINTER, byref, c_int, c_long, c_void_p, create_unicode_buffer
from ctypes.wintypes import BOOL, DWORD, HWND, LPARAM, LPWSTR, UINT
from typing import Any

from tray_monitor.desktop.focus import Window
from tray_monitor.desktop.windows.api import declare

_ASFW_ANY = 0xFFFFFFFF
_GA_ROOTOWNER = 3
_GWL_EXSTYLE, _WS_EX_TOOLWINDOW = -20, 0x80
_SW_RESTORE = 9
_HWND_TOP = 0
_SWP_NOSIZE, _SWP_NOMOVE, _SWP_ASYNCWINDOWPOS = 0x1, 0x2, 0x4000

_Visitor = ctypes.WINFUNCTYPE(BOOL, HWND, LPARAM)
_AllowSetForegroundWindow = declare("user32", "AllowSetForegroundWindow", BOOL, DWORD)
_EnumWindows = declare("user32", "EnumWindows", BOOL, c_void_p, LPARAM)
_GetAncestor = declare("user32", "GetAncestor", HWND, HWND, UINT)
_GetClassName = declare("user32", "GetClassNameW", c_int, HWND, LPWSTR, c_int)
_GetWindowLong = declare("user32", "GetWindowLongW", c_long, HWND, c_int)
_GetWindowText = declare("user32", "GetWindowTextW", c_int, HWND, LPWSTR, c_int)
_GetWindowThreadProcessId = declare("user32", "GetWindowThreadProcessId", DWORD, HWND, POINTER(DWORD))
_IsIconic = declare("user32", "IsIconic", BOOL, HWND)
_IsWindowVisible = declare("user32", "IsWindowVisible", BOOL, HWND)
_SetForegroundWindow = declare("user32", "SetForegroundWindow", BOOL, HWND)
_SetWindowPos = declare("user32", "SetWindowPos", BOOL, HWND, HWND, c_int, c_int, c_int, c_int, UINT)
_ShowWindowAsync = declare("user32", "ShowWindowAsync", BOOL, HWND, c_int)
_SwitchToThisWindow = declare("user32", "SwitchToThisWindow", None, HWND, BOOL)


def pass_on_foreground_right() -> None:
    """Only the process that the user has just started may change the foreground, unless it says so."""
    _AllowSetForegroundWindow(_ASFW_ANY)


def list_windows() -> list[Window]:
    """Front first."""
    handles: list[int] = []

    def visit(handle: int, _parameter: int) -> bool:
        handles.append(handle)
        return True

    _EnumWindows(_Visitor(visit), 0)
    return [window for handle in handles if (window := _describe(handle))]


def bring_to_front(window: Window) -> None:
    """Does not wait for the other program, which may be hung. If Windows refuses, its taskbar button flashes."""
    if _IsIconic(window.handle):
        _ShowWindowAsync(window.handle, _SW_RESTORE)
    _SetWindowPos(window.handle, _HWND_TOP, 0, 0, 0, 0, _SWP_NOSIZE | _SWP_NOMOVE | _SWP_ASYNCWINDOWPOS)
    if not _SetForegroundWindow(window.handle):
        _SwitchToThisWindow(window.handle, True)


def _describe(handle: int) -> Window | None:
    pid = DWORD()
    _GetWindowThreadProcessId(handle, byref(pid))
    owner = _GetAncestor(handle, _GA_ROOTOWNER) or handle
    # Windows Terminal owns a hidden window for each console. That leads to the right one of its windows, even when
    # it is the default terminal and so no ancestor of the shell.
    if _text(_GetClassName, handle) == "PseudoConsoleWindow":
        owned = owner != handle and _IsWindowVisible(owner)
        return Window(owner, pid.value, "", hosts_console=True) if owned else None
    if not _IsWindowVisible(handle) or _GetWindowLong(handle, _GWL_EXSTYLE) & _WS_EX_TOOLWINDOW:
        return None
    is_dialog = owner != handle and _IsWindowVisible(owner)
    title = _text(_GetWindowText, handle)
    return Window(handle, pid.value, title) if title and not is_dialog else None


def _text(getter: Any, handle: int) -> str:
    buffer = create_unicode_buffer(512)
    getter(handle, buffer, len(buffer))
    return buffer.value
