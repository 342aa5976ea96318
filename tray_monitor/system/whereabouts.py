"""Tells one place of a data folder from another: which computer, and which path on it."""

import hashlib
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

from tray_monitor.system.home import Home


def place_of(home: Home) -> str:
    """A digest, which names neither."""
    parts = (_installation_id(), socket.gethostname(), os.path.normcase(home.root.resolve()))
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:16]


def this_computer() -> str:
    """A digest. A computer that is only renamed keeps it, wherever the system has an installation id."""
    return hashlib.sha256((_installation_id() or socket.gethostname()).encode(errors="replace")).hexdigest()[:16]


def _installation_id() -> str:
    """Random, and made when the operating system was installed. Empty where there is none."""
    with suppress(OSError):
        if sys.platform == "win32":
            import winreg

            path, access = r"SOFTWARE\Microsoft\Cryptography", winreg.KEY_READ | winreg.KEY_WOW64_64KEY
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path, access=access) as key:
                return str(winreg.QueryValueEx(key, "MachineGuid")[0])
        return Path("/etc/machine-id").read_text(encoding="ascii", errors="replace").strip()
    return ""
