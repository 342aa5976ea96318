"""What the running collector says about itself."""

from typing import Any

import msgspec
from msgspec import Struct

from tray_monitor.core.messages import UserError
from tray_monitor.system.control import Client
from tray_monitor.system.home import Home


class Diagnostics(Struct, frozen=True):
    probes: list[str]
    unusable: dict[str, int]
    lost: int
    paused_until_us: int | None
    desktop: bool


def read_diagnostics(home: Home) -> Diagnostics | None:
    """None if no collector answers."""
    reply = _get(home, "/api/v1/diagnostics")
    return None if reply is None else msgspec.convert(reply, Diagnostics)


def read_last_alert(home: Home) -> dict[str, Any] | None:
    alerts = (_get(home, "/api/v1/history") or {}).get("alerts")
    return alerts[-1] if alerts else None


def _get(home: Home, path: str) -> Any:
    try:
        return Client(home).request("GET", path)
    except UserError:
        return None
