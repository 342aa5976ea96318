"""Tells the user that the app has stopped, when nothing else is left to."""

import sys
from pathlib import Path

from tray_monitor.core.messages import Message
from tray_monitor.desktop.language import phrase, use_language
from tray_monitor.system.home import Home
from tray_monitor.system.language import user_language
from tray_monitor.system.launch import WINDOWED_PROGRAM


def report_crash(home: Home, cause: Message) -> None:
    """Print why the app has stopped. With no console, show a message box and block until it is dismissed."""
    use_language(user_language(home))
    title, text = phrase("tray_crash_title"), phrase("tray_crash_text", cause=cause, folder=home.logs)
    if sys.stderr is not None:
        print(f"{title}: {text}", file=sys.stderr)
    windowed = sys.stderr is None or Path(sys.executable).name.lower() in (WINDOWED_PROGRAM.lower(), "pythonw.exe")
    if sys.platform == "win32" and windowed:
        from tray_monitor.desktop.windows.dialogs import message_box

        message_box(title, text, error=True)
