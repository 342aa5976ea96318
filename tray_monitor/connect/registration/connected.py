"""Whether any agent at all still has the hook."""

from tray_monitor.connect.registration import connections
from tray_monitor.connect.registration.ledger import Ledger
from tray_monitor.system.home import Home


def any_connected(home: Home) -> bool:
    """In any folder or WSL distribution, or by an entry that was made by hand. Blocks on files, and starts nothing."""
    return bool(Ledger(home, "*").files()) or any(each.connected for each in connections.inspect(home))
