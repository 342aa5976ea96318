"""How commands reach the running collector: a private file with its port and a token, and a small HTTP client."""

import json
from contextlib import suppress
from typing import Any

import msgspec

from tray_monitor.core.messages import UserError
from tray_monitor.core.records import Process
from tray_monitor.system.atomic import write_atomically
from tray_monitor.system.home import Home
from tray_monitor.system.processes import has_exited

_TIMEOUT_S = 30


class NotRunning(UserError):
    def __init__(self) -> None:
        super().__init__("Tray Monitor is not running. Start it with: tray-monitor")


class Control(msgspec.Struct, frozen=True):
    port: int
    token: str
    pid: int
    process_start: int | None  # None where the system does not tell.

    def publish(self, home: Home) -> None:
        write_atomically(home.control, msgspec.json.encode(self), mode=0o600)


class Client:
    def __init__(self, home: Home) -> None:
        self._home = home

    def request(self, method: str, path: str, body: object = None) -> Any:
        from http.client import HTTPConnection, HTTPException

        control = self._control()
        connection = HTTPConnection("127.0.0.1", control.port, timeout=_TIMEOUT_S)
        try:
            headers = {"Authorization": f"Bearer {control.token}"}
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            answer = json.loads(response.read())
        except TimeoutError as error:
            raise UserError(f"Tray Monitor did not answer within {_TIMEOUT_S} seconds.") from error
        except (OSError, HTTPException, ValueError) as error:
            raise NotRunning from error
        finally:
            connection.close()
        if response.status != 200:
            raise UserError(str(answer.get("error")))
        return answer

    def is_running(self) -> bool:
        with suppress(NotRunning):
            return bool(self._control())
        return False

    def _control(self) -> Control:
        try:
            control = msgspec.json.decode(self._home.control.read_bytes(), type=Control)
        except (OSError, msgspec.DecodeError) as error:
            raise NotRunning from error
        # After a crash the file stays, and its port may belong to another program by now.
        if control.process_start is not None and has_exited(Process(control.pid, control.process_start)):
            raise NotRunning
        return control
