"""One-time codes, and the tokens that they are exchanged for. Only their hashes are stored."""

import hashlib
import re
import secrets
import unicodedata
from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct

from tray_monitor.core.records import MINUTE_US
from tray_monitor.store.database import Database

CODE_LIFE_US = 10 * MINUTE_US
# Crockford's base 32: people read a code off one screen and type it into another.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOKALIKES = str.maketrans("OIL", "011")


class Role(StrEnum):
    HOOK = "hook"
    COMMAND = "command"
    OWNER = "owner"  # A browser or a script on this PC.
    MACHINE = "machine"
    VIEWER = "viewer"  # A phone or a browser, on the server.


class Device(Struct, frozen=True):
    id: str
    name: str
    role: Role
    paired_us: int = 0
    from_earlier_run: bool = False  # A script whose token is older than the app's port, and may have been caught since.


class Caller(Struct, frozen=True):
    """Describes the client that brings a code."""

    is_browser: bool = False
    port: int | None = None  # The port that the request came to.
    token: str = ""  # The token that the caller already has.


class Devices:
    def __init__(self, database: Database, clock: Callable[[], int]) -> None:
        self._database = database
        self._clock = clock

    def invite(self, role: Role) -> str:
        code = new_code()
        with self._database.transaction():
            self._database.execute("DELETE FROM invites WHERE expires_us <= ?", (self._clock(),))
            row = (hash_code(code), role.value, self._clock() + CODE_LIFE_US)
            self._database.execute("INSERT INTO invites VALUES (?, ?, ?)", row)
        return code

    def role_of(self, code: str) -> Role | None:
        """Return the role that a code invites to, or None if the code is wrong, used or expired."""
        row = self._database.execute(
            "SELECT role FROM invites WHERE code_hash = ? AND expires_us > ?", (hash_code(code), self._clock())
        ).fetchone()
        return Role(row[0]) if row else None

    def pair(self, code: str, name: str, role: Role | None = None, caller: Caller | None = None) -> str | None:
        """The device's token; None if the code is wrong, used, expired, or for another role than a given one.

        A phone that is already paired stays the same device, so that it keeps its acceptance and its subscription.
        """
        with self._database.transaction():
            invited = self.role_of(code)
            if invited is None or role not in (None, invited):
                return None
            self._database.execute("DELETE FROM invites WHERE code_hash = ?", (hash_code(code),))
            if caller and (known := self.identify(caller.token)) and known.role is invited is Role.VIEWER:
                self._database.execute("UPDATE devices SET paired_us = ? WHERE id = ?", (self._clock(), known.id))
                return caller.token
            token = secrets.token_urlsafe(32)
            self._add(Device(new_device_id(), name, invited, self._clock()), token)
        return token

    def identify(self, token: str) -> Device | None:
        row = self._database.execute(
            "SELECT id, name, role FROM devices WHERE token_hash = ?", (hash_token(token),)
        ).fetchone()
        return Device(row[0], row[1], Role(row[2])) if row else None

    def all(self) -> list[Device]:
        rows = self._database.execute("SELECT id, name, role, paired_us FROM devices ORDER BY rowid")
        return [Device(id, name, Role(role), paired_us) for id, name, role, paired_us in rows]

    def revoke(self, id: str) -> bool:
        return self._database.execute("DELETE FROM devices WHERE id = ?", (id,)).rowcount > 0

    def _add(self, device: Device, token: str) -> None:
        row = (device.id, device.name, device.role.value, device.paired_us, hash_token(token))
        self._database.execute("INSERT INTO devices VALUES (?, ?, ?, ?, ?)", row)


def is_browsers_name(name: str) -> bool:
    """Whether it is a name that the dashboard gives itself (web/static/js/sign-in.js)."""
    return re.fullmatch("Browser( on .+)?", name) is not None


def new_device_id() -> str:
    return secrets.token_hex(4)


def new_code() -> str:
    return "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(4))


def hash_code(code: str) -> str:
    typed = unicodedata.normalize("NFKC", code).upper().translate(_LOOKALIKES)
    return hash_token("".join(character for character in typed if character in _ALPHABET))


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
