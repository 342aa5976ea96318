"""The app's half of the handshake: the lock that says it runs, and the file that says where."""

import json
import os
import secrets
import sys
import time

from msgspec import Struct, field

from tray_monitor.system.atomic import write_atomically
from tray_monitor.system.home import Home

HOOK_PATH = "/hook/v1"

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError as error:  # Wine sets no errno, so the kind of error cannot be trusted.
            raise BlockingIOError from error

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _new_secret() -> str:
    return secrets.token_hex(32)


class Endpoint(Struct, frozen=True):
    port: int
    token: str = field(default_factory=_new_secret)  # The hook sends it.
    proof: str = field(default_factory=_new_secret)  # The hook expects it back.

    def publish(self, home: Home) -> None:
        text = f"tray-monitor-endpoint 1\nport {self.port}\ntoken {self.token}\nproof {self.proof}\n"
        write_atomically(home.endpoint, text.encode(), mode=0o600)

    @property
    def stored_reply(self) -> bytes:
        return f"{self.proof} stored\n".encode()

    def wait_reply(self, seconds: int) -> bytes:
        """The event is stored, and one more line may follow within this time."""
        return f"{self.proof} wait {seconds}\n".encode()

    @property
    def allow_line(self) -> bytes:
        return f"{self.proof} allow\n".encode()

    def input_line(self, tool_input: dict[str, object], answers: dict[str, str] | None, *, accept_edits: bool) -> bytes:
        """Allow a question or a plan. Claude Code ignores that unless it gets the input back, with any answers."""
        # msgspec cannot write ASCII, which is all that the hook takes, and which no shell on the way can garble.
        echoed = json.dumps(tool_input | ({"answers": answers} if answers else {}), separators=(",", ":"))
        return f"{self.proof} {'accept-edits' if accept_edits else 'input'} {echoed}\n".encode()

    def deny_line(self, message: str) -> bytes:
        return f"{self.proof} deny {message.encode('utf-16-be').hex()}\n".encode()


class CollectorLock:
    """Holds the data folder's lock for as long as the app runs. The system releases it when the process dies."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @classmethod
    def acquire(cls, home: Home, wait_s: float = 0.3) -> "CollectorLock | None":
        """Take the lock, or return None if another app has it. A hook holds it for an instant, so this waits a bit."""
        descriptor = os.open(home.lock, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + wait_s
        while True:
            try:
                _lock(descriptor)
                return cls(descriptor)
            except (BlockingIOError, PermissionError):
                if time.monotonic() >= deadline:
                    os.close(descriptor)
                    return None
                time.sleep(0.01)

    def release(self) -> None:
        os.close(self._descriptor)


def withdraw_endpoint(home: Home) -> None:
    """Remove the files that name the port. While the lock is held, a hook would believe them."""
    for path in (home.endpoint, home.control):
        try:
            path.unlink(missing_ok=True)
        except PermissionError:  # On Windows, while a hook is reading it.
            path.write_bytes(b"")
