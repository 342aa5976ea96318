"""Tells whether any agent at all still has the hook."""

from tray_monitor.connect.registration import connections
from tray_monitor.connect.registration.ledger import Ledger
from tray_monitor.system.home import Home


def any_connected(home: Home) -> bool:
    """Look in every folder and WSL distribution, hand-made entries included. This reads files, and starts nothing."""
    return bool(Ledger(home, "*").files()) or any(each.connected for each in connections.inspect(home))
