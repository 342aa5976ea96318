"""How the app's own problems are worded in the menu, in a toast and in a dialog."""

from tray_monitor.core.messages import Message, UserError, os_cause
from tray_monitor.desktop.language import say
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
