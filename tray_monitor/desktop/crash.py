"""Tells the user that the app has stopped, when nothing else is left to."""

import sys
from pathlib import Path

from tray_monitor.desktop.language import _, use_language
from tray_monitor.system.home import Home
from tray_monitor.system.launch import WINDOWED_PROGRAM


def report_crash(home: Home, message: str) -> None:
    """With no console to print to, blocks until the user has dismissed a message box."""
    use_language("auto")
    advice = _("Your agents are not affected. The log is in {folder}").format(folder=home.logs)
    title, text = _("Tray Monitor has stopped"), f"{message}\n\n{advice}"
    if sys.stderr is not None:
        print(f"{title}: {text}", file=sys.stderr)
    windowed = sys.stderr is None or Path(sys.executable).name.lower() in (WINDOWED_PROGRAM.lower(), "pythonw.exe")
    if sys.platform == "win32" and windowed:
        from tray_monitor.desktop.windows.dialogs import message_box

        message_box(title, text, error=True)
