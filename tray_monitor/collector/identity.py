"""Which machine this data folder speaks for."""

import secrets

from tray_monitor.store.database import Database
from tray_monitor.system.home import Home

_MACHINE_ID = "machine_id"


def is_first_run(database: Database) -> bool:
    return database.meta(_MACHINE_ID) is None


def own_machine_id(home: Home, database: Database) -> str:
    """Call it before any conversation is loaded."""
    if is_first_run(database):
        database.set_meta(_MACHINE_ID, secrets.token_hex(8))
    return str(database.meta(_MACHINE_ID))
