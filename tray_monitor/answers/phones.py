"""Remembers the phones that the user has accepted on this PC. The server cannot add to the list."""

from collections.abc import Collection

import msgspec

from tray_monitor.store.database import Database

_ACCEPTED = "accepted_phones"


class _Accepted(msgspec.Struct):
    server: str = ""  # A device's id means something only on the server that gave it.
    names: dict[str, str] = {}


class AcceptedPhones:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._accepted = database.meta_record(_ACCEPTED, _Accepted) or _Accepted()

    def on(self, server: str) -> dict[str, str]:
        """Return the names of the phones that were accepted on this server, by device id."""
        return self._accepted.names if server == self._accepted.server else {}

    def accept(self, server: str, device: str, name: str) -> None:
        self._save(_Accepted(server, self.on(server) | {device: name}))

    def remove(self, devices: Collection[str]) -> None:
        names = {id: name for id, name in self._accepted.names.items() if id not in devices}
        self._save(_Accepted(self._accepted.server, names))

    def _save(self, accepted: _Accepted) -> None:
        self._database.set_meta_record(_ACCEPTED, accepted)
        self._accepted = accepted
