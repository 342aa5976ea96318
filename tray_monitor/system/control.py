"""How commands reach the running app: a private file with its port and a token, and a small HTTP client."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import msgspec

from tray_monitor.core.messages import UserError
from tray_monitor.core.records import Process
from tray_monitor.system.atomic import read_json, write_atomically
from tray_monitor.system.home import Home
from tray_monitor.system.language import user_language
from tray_monitor.system.processes import has_exited

if TYPE_CHECKING:
    from http.client import HTTPResponse

_TIMEOUT_S = 30  # An event stream repeats itself twice within this time.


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
        with self._response(method, path, body) as response:
            return json.loads(response.read())

    def events(self, path: str) -> Iterator[Any]:
        """Yield the documents of an event stream, until the app ends it. Fails as `request` does."""
        with self._response("GET", path) as response:
            yield from (json.loads(line.removeprefix(b"data: ")) for line in response if line.startswith(b"data: "))

    @contextmanager
    def _response(self, method: str, path: str, body: object = None) -> Iterator["HTTPResponse"]:
        from http.client import HTTPConnection, HTTPException

        if (control := self._control()) is None:
            raise NotRunning
        connection = HTTPConnection("127.0.0.1", control.port, timeout=_TIMEOUT_S)
        try:
            headers = {"Authorization": f"Bearer {control.token}", "Accept-Language": self._language}
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            if response.status != 200:
                raise UserError("quoted", text=json.loads(response.read()).get("error"))  # The app has worded it.
            yield response
        except TimeoutError as error:
            raise UserError("app_did_not_answer", seconds=_TIMEOUT_S) from error
        except (OSError, HTTPException, ValueError) as error:
            raise NotRunning from error
        finally:
            connection.close()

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
