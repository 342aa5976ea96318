"""Reads Windows' registry."""

import sys
from contextlib import suppress


def registry_value(path: str, name: str = "", *, of_machine: bool = False) -> object:
    """Return a value of the user's, or of the machine's. It is None if it cannot be read, and on any other system."""
    if sys.platform == "win32":
        import winreg

        hive = winreg.HKEY_LOCAL_MACHINE if of_machine else winreg.HKEY_CURRENT_USER
        with suppress(OSError), winreg.OpenKey(hive, path, access=winreg.KEY_READ | winreg.KEY_WOW64_64KEY) as key:
            return winreg.QueryValueEx(key, name)[0]
    return None
