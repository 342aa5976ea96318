"""How the app's own problems are worded in the menu, in a toast and in a dialog."""

import sys
from pathlib import Path

from tray_monitor.core.messages import Message, UserError, os_cause
from tray_monitor.system.home import Home
from tray_monitor.system.language import phrase, say
from tray_monitor.system.launch import WINDOWED_PROGRAM
from tray_monitor.system.settings_file import without_folder


def brief(message: Message, hide_text: bool) -> str | None:
    """A mistake in the settings is told without the file's folder. Any other is None while names are hidden."""
    shown = without_folder(message) or (None if hide_text else message)
    return say(shown) if shown else None


def cause_of_failure(error: Exception) -> Message:
    if isinstance(error, UserError):
        return error.message
    if isinstance(error, OSError):
        return Message("file_failed", path=error.filename, cause=os_cause(error)) if error.filename else os_cause(error)
    return Message("unexpected_failure", error=repr(error))


def report_crash(home: Home, cause: Message) -> None:
    """Print why the app has stopped. With no console, show a message box and block until it is dismissed."""
    title, text = phrase("tray_crash_title"), phrase("tray_crash_text", cause=cause, folder=home.logs)
    if sys.stderr is not None:
        print(f"{title}: {text}", file=sys.stderr)
    windowed = sys.stderr is None or Path(sys.executable).name.lower() in (WINDOWED_PROGRAM.lower(), "pythonw.exe")
    if sys.platform == "win32" and windowed:
        from tray_monitor.desktop.windows.dialogs import ERROR, message_box

        message_box(title, text, ERROR)
