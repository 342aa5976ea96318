"""Runs under Windows Python. Wine starts every program elevated; this starts one as a user without elevation.

limited_user.py run COMMAND...   run COMMAND, and exit with its code
limited_user.py shell            be the desktop's shell until stdin closes
"""

import ctypes
import subprocess
import sys
from ctypes import byref, wintypes

TOKEN_QUERY = 8
TOKEN_LINKED_TOKEN = 19
FOREVER = -1


def run(command):
    kernel32, advapi32 = ctypes.windll.kernel32, ctypes.windll.advapi32
    token, limited, number = wintypes.HANDLE(), wintypes.HANDLE(), wintypes.DWORD()
    assert advapi32.OpenProcessToken(wintypes.HANDLE(-1), TOKEN_QUERY, byref(token))
    assert advapi32.GetTokenInformation(token, TOKEN_LINKED_TOKEN, byref(limited), 8, byref(number))
    startup, started = (wintypes.DWORD * 26)(104), (wintypes.HANDLE * 3)()
    line = subprocess.list2cmdline(command)
    assert advapi32.CreateProcessAsUserW(limited, None, line, None, None, True, 0, None, None, startup, started)
    kernel32.WaitForSingleObject(started[0], FOREVER)
    kernel32.GetExitCodeProcess(started[0], byref(number))
    return number.value


def be_shell():
    user32 = ctypes.windll.user32
    window = user32.CreateWindowExW(0, "STATIC", "Shell", 0, 0, 0, 1, 1, None, None, None, None)
    assert user32.SetShellWindow(window)
    print("ready", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    sys.exit(run(sys.argv[2:]) if sys.argv[1] == "run" else be_shell())
