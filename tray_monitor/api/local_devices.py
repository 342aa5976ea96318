"""Keeps track of who is signed in on this PC.

A page that is left open sends its token to whatever program has the port next, and a link may be opened when the app
is gone. So codes and browsers' tokens are kept in memory, and end with the port. Only scripts' tokens are stored.
"""

import secrets
from collections.abc import Callable

from msgspec.structs import replace

from tray_monitor.api.ports import fixed_port
from tray_monitor.store.database import Database
from tray_monitor.store.devices import (
    CODE_LIFE_US,
    Caller,
    Device,
    Devices,
    Role,
    hash_code,
    hash_token,
    is_browsers_name,
    new_code,
    new_device_id,
)

_SCRIPT_PORTS = "script_ports"
_MAX_BROWSERS = 50
_MAX_SCRIPTS = 50


class LocalDevices(Devices):
    def __init__(self, database: Database, clock: Callable[[], int]) -> None:
        super().__init__(database, clock)
        self._port: int | None = None
        self._codes: dict[str, int] = {}  # When each expires, by its hash.
        self._browsers: dict[str, Device] = {}  # By the token's hash, oldest first.
        self._new_scripts: set[str] = set()
        for device in self.all():
            if is_browsers_name(device.name):  # Version 0.1.0 stored browsers too.
                self.revoke(device.id)

    def move_to(self, port: int | None) -> None:
        """End every code and every browser's sign-in. `port` is where pages are served from now on, if anywhere."""
        self._port = port
        self._codes.clear()
        self._browsers.clear()
        self._new_scripts.clear()

    def invite(self, role: Role) -> str:
        code, now_us = new_code(), self._clock()
        self._codes = {each: expires_us for each, expires_us in self._codes.items() if expires_us > now_us}
        if self._port:
            self._codes[hash_code(code)] = now_us + CODE_LIFE_US
        return code

    def role_of(self, code: str) -> Role | None:
        return Role.OWNER if self._codes.get(hash_code(code), 0) > self._clock() else None

    def pair(self, code: str, name: str, role: Role | None = None, caller: Caller | None = None) -> str | None:
        caller = caller or Caller()
        if self.role_of(code) is not (role or Role.OWNER) or (caller.is_browser and caller.port != self._port):
            return None
        token, device = secrets.token_urlsafe(32), Device(new_device_id(), name, Role.OWNER, self._clock())
        if caller.is_browser:
            self._browsers[hash_token(token)] = device
            if len(self._browsers) > _MAX_BROWSERS:
                del self._browsers[next(iter(self._browsers))]
        else:
            self._add_script(device, token, caller.port)
        del self._codes[hash_code(code)]
        return token

    def identify(self, token: str) -> Device | None:
        if browser := self._browsers.get(hash_token(token)):
            return browser
        script = super().identify(token)
        return script and replace(script, from_earlier_run=script.id not in self._new_scripts)

    def script_ports(self) -> set[int]:
        """Return the ports at which the scripts got their tokens."""
        ports, fixed = self._ports_by_script(), fixed_port(self._database)
        return {port for script in self.all() if (port := ports.get(script.id, fixed))}

    def _add_script(self, script: Device, token: str, port: int | None) -> None:
        with self._database.transaction():
            self._add(script, token)
            scripts = [each.id for each in self.all()]
            for id in scripts[:-_MAX_SCRIPTS]:
                self.revoke(id)
            ports = self._ports_by_script() | {script.id: port}
            kept = {id: ports[id] for id in scripts[-_MAX_SCRIPTS:] if id in ports}
            self._database.set_meta_record(_SCRIPT_PORTS, kept)
        self._new_scripts.add(script.id)

    def _ports_by_script(self) -> dict[str, int | None]:
        return self._database.meta_record(_SCRIPT_PORTS, dict[str, int | None]) or {}
