"""When each agent's hook last delivered an event, which tells the user that a connection works."""

from tray_monitor.store.database import Database
from tray_monitor.system.home import Home

_PREFIX = "last_hook_event:"


def note_hook_event(database: Database, agent: str, at_us: int) -> None:
    database.set_meta(_PREFIX + agent, at_us)


def last_hook_events(home: Home) -> dict[str, int]:
    """Return each agent's last event's time in microseconds, to within a few seconds. The app need not run."""
    with Database.reading(home, any_format=True) as database:
        rows = database.execute("SELECT name, value FROM meta WHERE name LIKE ?", (_PREFIX + "%",))
        return {name.removeprefix(_PREFIX): at_us for name, at_us in rows}
