"""One-time codes, and the tokens that they are exchanged for. Only their hashes are stored."""

import hashlib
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
_MAX_BROWSERS = 50


class Role(StrEnum):
    HOOK = "hook"
    COMMAND = "command"
    OWNER = "owner"  # A browser on this PC.
    MACHINE = "machine"
    VIEWER = "viewer"  # A phone or a browser, on the server.


class Device(Struct, frozen=True):
    id: str
    name: str
    role: Role
    paired_us: int = 0


class Devices:
    def __init__(self, database: Database, clock: Callable[[], int]) -> None:
        self._database = database
        self._clock = clock

    def invite(self, role: Role) -> str:
        code = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(4))
        with self._database.transaction():
            self._database.execute("DELETE FROM invites WHERE expires_us <= ?", (self._clock(),))
            row = (_hash_code(code), role.value, self._clock() + CODE_LIFE_US)
            self._database.execute("INSERT INTO invites VALUES (?, ?, ?)", row)
        return code

    def pair(self, code: str, name: str, role: Role | None = None) -> str | None:
        """The new device's token; None if the code is wrong, used, expired, or for another role than a given one."""
        token, execute, now_us = secrets.token_urlsafe(32), self._database.execute, self._clock()
        with self._database.transaction():
            invites = execute(
                """DELETE FROM invites WHERE code_hash = ? AND expires_us > ? AND role = coalesce(?, role)
                   RETURNING role""",
                (_hash_code(code), now_us, role and role.value),
            ).fetchall()
            if not invites:
                return None
            row = (secrets.token_hex(4), name, invites[0][0], now_us, _hash(token))
            execute("INSERT INTO devices VALUES (?, ?, ?, ?, ?)", row)
            execute(
                """DELETE FROM devices WHERE id IN
                   (SELECT id FROM devices WHERE role = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
                (Role.OWNER.value, _MAX_BROWSERS),
            )
        return token

    def identify(self, token: str) -> Device | None:
        row = self._database.execute(
            "SELECT id, name, role FROM devices WHERE token_hash = ?", (_hash(token),)
        ).fetchone()
        return Device(row[0], row[1], Role(row[2])) if row else None

    def all(self) -> list[Device]:
        rows = self._database.execute("SELECT id, name, role, paired_us FROM devices ORDER BY rowid")
        return [Device(id, name, Role(role), paired_us) for id, name, role, paired_us in rows]

    def revoke(self, id: str) -> bool:
        return self._database.execute("DELETE FROM devices WHERE id = ?", (id,)).rowcount > 0

    def revoke_all(self, role: Role) -> None:
        self._database.execute("DELETE FROM devices WHERE role = ?", (role.value,))


def _hash_code(code: str) -> str:
    typed = unicodedata.normalize("NFKC", code).upper().translate(_LOOKALIKES)
    return _hash("".join(character for character in typed if character in _ALPHABET))


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
