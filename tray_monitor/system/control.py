"""How commands reach the running app: a private file with its port and a token, and a small HTTP client."""

import json
from contextlib import suppress
from typing import Any

import msgspec

from tray_monitor.core.messages import UserError
from tray_monitor.core.records import Process
from tray_monitor.system.atomic import read_json, write_atomically
from tray_monitor.system.home import Home
from tray_monitor.system.language import user_language
from tray_monitor.system.processes import has_exited

_TIMEOUT_S = 30


class NotRunning(UserError):
    def __init__(self) -> None:
        super().__init__("app_not_running")


class Control(msgspec.Struct, frozen=True):
    port: int
    token: str
    pid: int
    process_start: int | None  # None where the system does not tell.

    def publish(self, home: Home) -> None:
        write_atomically(home.control, msgspec.json.encode(self), mode=0o600)


class Client:
    """Asks the running app, which answers in the user's language. Pass `english` for output that programs read."""

    def __init__(self, home: Home, *, english: bool = False) -> None:
        self._home = home
        self._language = "en" if english else user_language(home)

    def request(self, method: str, path: str, body: object = None) -> Any:
        from http.client import HTTPConnection, HTTPException

        if (control := self._control()) is None:
            raise NotRunning
        connection = HTTPConnection("127.0.0.1", control.port, timeout=_TIMEOUT_S)
        try:
            headers = {"Authorization": f"Bearer {control.token}", "Accept-Language": self._language}
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            answer = json.loads(response.read())
        except TimeoutError as error:
            raise UserError("app_did_not_answer", seconds=_TIMEOUT_S) from error
        except (OSError, HTTPException, ValueError) as error:
            raise NotRunning from error
        finally:
            connection.close()
        if response.status != 200:
            raise UserError("quoted", text=answer.get("error"))  # The app has worded it already.
        return answer

    def notify(self, path: str, body: object = None) -> None:
        """Post a request whose answer does not matter, and for which no app need run."""
        with suppress(UserError):
            self.request("POST", path, body)

    def is_running(self) -> bool:
        return self._control() is not None

    def _control(self) -> Control | None:
        control = read_json(self._home.control, Control)
        # After a crash the file stays, and its port may belong to another program by now.
        if control and control.process_start is not None and has_exited(Process(control.pid, control.process_start)):
            return None
        return control
