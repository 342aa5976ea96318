"""Runs wsl.exe. Every call blocks, and raises WslError. Listing starts no distribution; running a command does."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tray_monitor.core.messages import UserError, os_cause
from tray_monitor.system.launch import NO_WINDOW

IGNORE_VARIABLE = "TRAY_MONITOR_NO_WSL"
_LIST_S = 10
_START_S = 60
_EXCERPT = 300
# Container tools make these for themselves, and nobody works in them.
_UTILITIES = ("docker-desktop", "rancher-desktop")


class WslError(UserError):
    """wsl.exe or a distribution failed."""


def _has_wsl() -> bool:
    """Ask the registry too, because Windows has a wsl.exe even without WSL, and that one offers to install it."""
    if IGNORE_VARIABLE in os.environ or "SYSTEMROOT" not in os.environ or not _program().is_file():
        return False
    if sys.platform == "win32":
        import winreg

        path = r"Software\Microsoft\Windows\CurrentVersion\Lxss"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
            return winreg.QueryInfoKey(key)[0] > 0
    return sys.platform != "win32"


def running() -> list[str]:
    return installed("--running")


def command_in(distribution: str, *words: str) -> list[str]:
    """Return a command that runs as the distribution's default user. No shell sees the words."""
    return [str(_program()), "--distribution", distribution, "--exec", *words]


def run_script(distribution: str, script: str, *arguments: str, stdin: bytes = b"") -> str:
    command = command_in(distribution, "/bin/sh", "-c", script, "sh", *arguments)
    return _run(command, stdin, _START_S).decode("utf-8", "replace")


def _program() -> Path:
    # Never from PATH, which has one inside a distribution too.
    return Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32", "wsl.exe")


def installed(*options: str) -> list[str]:
    """List distributions by name. Without --quiet there would be headings and states, in the user's language."""
    if not _has_wsl():
        return []
    output = _run([str(_program()), "--list", "--quiet", *options], b"", _LIST_S)
    names = (line.strip("\ufeff ") for line in output.decode("utf-16-le", "replace").splitlines())
    return [name for name in names if name and not name.startswith(_UTILITIES)]


def _run(command: list[str], stdin: bytes, timeout_s: int) -> bytes:
    # Only newer versions obey WSL_UTF8. Without it, all of them write UTF-16.
    variables = {name: value for name, value in os.environ.items() if name != "WSL_UTF8"}
    try:
        run = subprocess.run(
            command, input=stdin, capture_output=True, timeout=timeout_s, env=variables, creationflags=NO_WINDOW
        )
    except subprocess.TimeoutExpired:
        raise WslError("wsl_timed_out", seconds=timeout_s) from None
    except OSError as error:
        raise WslError("wsl_cannot_start", cause=os_cause(error)) from None
    if run.returncode:
        said = " ".join(f"{_text(run.stderr)} {_text(run.stdout)}".split())[:_EXCERPT]
        raise WslError("wsl_failed", said=said.rstrip(".")) if said else WslError("wsl_exited", status=run.returncode)
    return run.stdout


def _text(output: bytes) -> str:
    """Decode output. wsl.exe's own messages are UTF-16, and a Linux program's are UTF-8."""
    return output.decode("utf-16-le" if b"\0" in output else "utf-8", "replace")
