"""Tells one place of a data folder from another: which computer, and which path on it."""

import hashlib
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

from tray_monitor.system.home import Home
from tray_monitor.system.registry import registry_value


def place_of(home: Home) -> str:
    """A digest, which names neither."""
    parts = (_installation_id(), socket.gethostname(), os.path.normcase(home.root.resolve()))
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:16]


def this_computer() -> str:
    """A digest. A computer that is only renamed keeps it, wherever the system has an installation id."""
    return hashlib.sha256((_installation_id() or socket.gethostname()).encode(errors="replace")).hexdigest()[:16]


def _installation_id() -> str:
    """Random, and made when the operating system was installed. Empty where there is none."""
    if sys.platform == "win32":
        return str(registry_value(r"SOFTWARE\Microsoft\Cryptography", "MachineGuid", of_machine=True) or "")
    with suppress(OSError):
        return Path("/etc/machine-id").read_text(encoding="ascii", errors="replace").strip()
    return ""
