"""Declares Win32 functions. Without declared types, ctypes cuts 64-bit handles to 32 bits."""

import ctypes
import sys
from typing import Any

assert sys.platform == "win32"

# Wine, where the tray is tested, lays out and draws pictures in menus differently.
UNDER_WINE = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


def declare(library: str, name: str, result: Any, *arguments: Any) -> Any:
    # Our own prototype: those of `ctypes.windll` are shared with every other library in the process.
    return ctypes.WINFUNCTYPE(result, *arguments)((name, ctypes.WinDLL(library)))
