"""How to start this app, and other programs without a window."""

import subprocess
import sys
from pathlib import Path

WINDOWED_PROGRAM = "TrayMonitor.exe"
_CONSOLE_PROGRAM = "tray-monitor.exe"
# -P: the app may be launched from any folder, which must not be searched for modules.
_AS_MODULE = ("-P", "-m", "tray_monitor")
NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # Only Windows has it.


def console_words() -> list[str]:
    """The command that runs our CLI through pipes."""
    if getattr(sys, "frozen", False):
        return [str(Path(sys.executable).with_name(_CONSOLE_PROGRAM))]
    return [sys.executable, *_AS_MODULE]


def launch_words() -> list[str]:
    """The command that runs our CLI with no console window."""
    program = Path(sys.executable)
    if getattr(sys, "frozen", False):
        return [str(program.with_name(WINDOWED_PROGRAM))]
    windowed = program.with_name("pythonw.exe")
    return [str(windowed if windowed.exists() else program), *_AS_MODULE]


def windows_command() -> str:
    program, *arguments = launch_words()
    return " ".join([f'"{program}"', *arguments])
