"""Chooses the app's port.

To a browser the port is part of the origin. While the app is down, another program can take its port and leave a
service worker or a cached script at that origin, which would see the next sign-in. So no port is used for pages twice.
"""

import secrets
import socket
import sys
from contextlib import suppress

from tray_monitor.core.messages import UserError, os_cause
from tray_monitor.store.database import Database, StoreError

_FIXED_PORT = "port"
_USED_PORTS = "used_ports"
# Not left to the system: Windows hands these out in order, so the same few would come up after every reboot.
DYNAMIC_PORTS = range(49_152, 65_536)
_REMEMBERED = 4096
_TRIES = 200


def fixed_port(database: Database) -> int | None:
    """Return the port that version 0.1.0 used at every start, if it ever ran on this database."""
    port = database.meta(_FIXED_PORT)
    return port if isinstance(port, int) else None


def listen_on_new_port(database: Database) -> socket.socket:
    used = database.meta_record(_USED_PORTS, list[int]) or []
    listening = _listen_on_any(but={*used, fixed_port(database)})
    with suppress(StoreError):  # The dashboard is where the user reads that the disk is full.
        database.set_meta_record(_USED_PORTS, [*used, listening.getsockname()[1]][-_REMEMBERED:])
    return listening


def listen_on(port: int) -> socket.socket:
    listening = socket.socket()
    try:
        if sys.platform == "win32":
            listening.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        else:
            listening.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listening.bind(("127.0.0.1", port))
        listening.listen(512)
    except OSError:
        listening.close()
        raise
    return listening


def _listen_on_any(but: set[int | None]) -> socket.socket:
    for _ in range(_TRIES):
        while (port := secrets.choice(DYNAMIC_PORTS)) in but:
            pass
        try:
            return listen_on(port)
        except OSError as error:  # In use, or in a range that Hyper-V has reserved.
            refusal = error
    raise UserError("cannot_listen_locally", cause=os_cause(refusal)) from refusal
