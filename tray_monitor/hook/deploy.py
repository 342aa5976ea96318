"""Puts the hook into the data folder, where its path outlives upgrades and virtual environments."""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal

from tray_monitor.hook.launcher import TWIN_MODULE, twin_launcher
from tray_monitor.system.atomic import write_atomically
from tray_monitor.system.home import Home

HookKind = Literal["native", "python"]

_NAME = "tray-monitor-hook.exe" if sys.platform == "win32" else "tray-monitor-hook"
# Also tells the hook that it is in a data folder, and not in the `bin` of a virtual environment.
_KIND_FILE = "tray-monitor-hook.kind"
_PACKAGE = Path(__file__).parent
_TWIN_SOURCES = {"hook_blanking": "blanking.py", TWIN_MODULE: "twin.py"}


def hook_path(home: Home) -> Path:
    """What agents run, followed by `--forward-hook AGENT`. The same for the C hook and its twin."""
    return home.bin / _NAME


def hook_kind(home: Home) -> HookKind | None:
    """Which hook is deployed; None if it is missing."""
    kinds: dict[bytes, HookKind] = {b"native\n": "native", b"python\n": "python"}
    return kinds.get(_read(home.bin / _KIND_FILE) or b"") if hook_path(home).is_file() else None


def deploy_hook(home: Home, bundled: Path = _PACKAGE / _NAME) -> Path:
    """Deploy the C hook if it is bundled, or else its twin. Writes nothing when it is current. Raises OSError."""
    home.create()
    native = _read(bundled)
    # The program comes last, so that it never runs without what it needs.
    _update(home.bin / _KIND_FILE, b"native\n" if native else b"python\n")
    if not native:
        for module, source in _TWIN_SOURCES.items():
            _update(home.bin / f"{module}.py", (_PACKAGE / source).read_bytes())
    _update_program(hook_path(home), native or twin_launcher())

    leftovers = list(home.bin.glob(f"{_NAME}.*.old"))
    if native:
        for module in _TWIN_SOURCES:
            leftovers += [home.bin / f"{module}.py", *home.bin.glob(f"__pycache__/{module}.*")]
    for path in leftovers:
        with suppress(OSError):  # One that still runs goes next time.
            path.unlink()
    return hook_path(home)


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _update(path: Path, content: bytes) -> None:
    if _read(path) != content:
        write_atomically(path, content, mode=0o600)


def _update_program(path: Path, content: bytes) -> None:
    if _read(path) == content and os.access(path, os.X_OK):
        return
    stem = f"{path.name}.{secrets.token_hex(4)}"
    new, old = path.with_name(f"{stem}.new"), path.with_name(f"{stem}.old")
    write_atomically(new, content, mode=0o700)
    try:
        new.replace(path)
    except PermissionError:
        # Windows does not let a running program be replaced, but lets it be renamed.
        path.replace(old)
        try:
            new.replace(path)
        except OSError:
            old.replace(path)  # The old hook is better than none.
            raise
    finally:
        new.unlink(missing_ok=True)
