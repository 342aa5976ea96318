"""What a check reports."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from tray_monitor.core.records import SECOND_US


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"  # May explain a missing toast, or may be what the user wants.
    FAILURE = "failure"


class Finding(Struct, frozen=True):
    status: Status
    subject: str  # For people: an agent's label, or a part of the app.
    check: str  # For programs: stable, and listed in docs/troubleshooting.md.
    message: str
    fix: str = ""  # Empty only when the status is OK.
    repairable: bool = False  # Whether `repair` applies the fix.
    agent: str | None = None
    wsl: str | None = None  # The distribution that it is about.
    folder: str | None = None  # The agent's folder that it is about.


def local_time(at_us: int) -> str:
    return f"{datetime.fromtimestamp(at_us / SECOND_US):%Y-%m-%d %H:%M:%S}"
