"""Runs under Windows Python, on the tray's desktop. Answers each line on stdin with one line of JSON.

menu                 the open menu's rectangle, or null
dialog               the title of a message box, or null
dismiss              close it
send MESSAGE WPARAM  send it to each of the tray's windows, as Windows does at logoff; gives their answers
"""

import ctypes
import json
import sys
from ctypes import wintypes

MENU_CLASS, DIALOG_CLASS = "#32768", "#32770"
WM_CLOSE = 0x10
Visitor = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)
user32 = ctypes.windll.user32


def text(getter, window):
    buffer = ctypes.create_unicode_buffer(256)
    getter(window, buffer, len(buffer))
    return buffer.value


def windows(class_prefix):
    found = []
    user32.EnumWindows(Visitor(lambda window, _: not found.append(window)), 0)
    return [window for window in found if text(user32.GetClassNameW, window).startswith(class_prefix)]


def menu():
    for window in filter(user32.IsWindowVisible, windows(MENU_CLASS)):
        box = wintypes.RECT()
        user32.GetWindowRect(window, ctypes.byref(box))
        return [box.left, box.top, box.right, box.bottom]
    return None


def dialog():
    shown = filter(user32.IsWindowVisible, windows(DIALOG_CLASS))
    return next((text(user32.GetWindowTextW, window) for window in shown), None)


def dismiss():
    return [user32.PostMessageW(window, WM_CLOSE, 0, 0) for window in windows(DIALOG_CLASS)]


def send(message, wparam):
    return [user32.SendMessageW(window, int(message), int(wparam), 0) for window in windows("TrayMonitor")]


if __name__ == "__main__":
    for line in sys.stdin:
        name, *arguments = line.split()
        print(
            json.dumps({"menu": menu, "dialog": dialog, "dismiss": dismiss, "send": send}[name](*arguments)), flush=True
        )
