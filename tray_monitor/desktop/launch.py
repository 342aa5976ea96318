"""How the system is to start this app."""

import sys
from pathlib import Path

WINDOWED_PROGRAM = "TrayMonitor.exe"


def launch_words() -> list[str]:
    """The command that runs our CLI with no console window."""
    program = Path(sys.executable)
    if getattr(sys, "frozen", False):
        return [str(program.with_name(WINDOWED_PROGRAM))]
    windowed = program.with_name("pythonw.exe")
    # -P: a link may be launched from any folder, which must not be searched for modules.
    return [str(windowed if windowed.exists() else program), "-P", "-m", "tray_monitor"]


def windows_command() -> str:
    program, *arguments = launch_words()
    return " ".join([f'"{program}"', *arguments])
