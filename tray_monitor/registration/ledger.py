"""What we did to each agent's file, so that it can be undone exactly and a later change by others be understood."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from tray_monitor.agents.setup import JsonPath
from tray_monitor.system.atomic import write_atomically
from tray_monitor.system.home import Home


class Receipt(Struct, kw_only=True):
    version: int = 1
    file: str
    events: tuple[str, ...] = ()
    declined: tuple[str, ...] = ()  # Events that the user took out, and a repair therefore left out.
    status_line: bool = False
    forced: bool = False
    changed_us: int = 0  # When our entries last changed.
    rest_digest: str = ""  # Of everything in the file that is not ours, as it was then.
    event_digests: dict[str, str] = {}  # The same for each event that had hooks of the user's.
    had_hooks: bool = False  # Of the user's, before our first change.
    created_paths: list[str] = []  # The file and its folders, where we made them; innermost first.
    seed: str = ""  # The empty object that we added to a file that had none.
    created_keys: list[JsonPath] = []
    paddings: list[tuple[JsonPath, str]] = []  # The white space inside the user's empty objects and lists.
    status_source: str | None = None  # The user's status line command, as it was spelled.

    def padding(self, path: JsonPath) -> str:
        return dict(self.paddings).get(path, "")


class Ledger:
    """One agent's receipts and backups. It has several if its folder was moved by a variable."""

    def __init__(self, home: Home, agent: str) -> None:
        self._receipts = home.root / "registrations"
        self._backups = home.backups
        self._agent = agent

    def files(self) -> list[Path]:
        receipts = map(_read, sorted(self._receipts.glob(f"{self._agent}-*.json")))
        return [Path(receipt.file) for receipt in receipts if receipt]

    def get(self, file: Path) -> Receipt | None:
        return _read(self._receipt_path(file))

    def put(self, file: Path, receipt: Receipt | None) -> None:
        if receipt is None:
            self._receipt_path(file).unlink(missing_ok=True)
        else:
            self._receipts.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._receipt_path(file), msgspec.json.encode(receipt))

    def back_up(self, file: Path, content: bytes) -> None:
        """Keeps the first copy that it is given."""
        backup = self._backups / f"{self._name(file)}-{file.name}"
        if not backup.exists():
            self._backups.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(backup, content)

    def _receipt_path(self, file: Path) -> Path:
        return self._receipts / f"{self._name(file)}.json"

    def _name(self, file: Path) -> str:
        return f"{self._agent}-{hashlib.sha256(bytes(file)).hexdigest()[:8]}"


def _read(path: Path) -> Receipt | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Receipt)
    except (OSError, msgspec.DecodeError):
        return None
