"""Joins the Windows parts into a `Shell`."""

import sys

assert sys.platform == "win32"

import contextlib
import ctypes
import logging
from ctypes.wintypes import BOOL, DWORD
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tray_monitor.core.delivery import Outcome
from tray_monitor.core.records import Conversation
from tray_monitor.desktop.focus import choose_window
from tray_monitor.desktop.intents import Reveal
from tray_monitor.desktop.links import key_in
from tray_monitor.desktop.shell import Glance, Listener, NoTray, Shell
from tray_monitor.desktop.toasts import Toast
from tray_monitor.desktop.windows import dialogs, foreground, session
from tray_monitor.desktop.windows.api import declare
from tray_monitor.desktop.windows.identity import register_identity
from tray_monitor.desktop.windows.tray import Tray

if TYPE_CHECKING:
    from tray_monitor.desktop.windows.native_toasts import NativeToasts

_ConsoleHandler = ctypes.WINFUNCTYPE(BOOL, DWORD)
_SetConsoleCtrlHandler = declare("kernel32", "SetConsoleCtrlHandler", BOOL, _ConsoleHandler, BOOL)

log = logging.getLogger(__name__)


def open_shell() -> Shell:
    if not session.has_desktop():
        raise NoTray("no_tray_in_session")
    session.draw_sharply()
    return _WindowsShell(register_identity())


class _WindowsShell(Shell):
    def __init__(self, has_identity: bool) -> None:
        self._has_identity = has_identity
        self._listener: Listener
        self._tray: Tray

    def run(self, listener: Listener) -> None:
        def on_console_event(_event: int) -> bool:
            listener.end_session()
            return True

        self._listener = listener
        self._tray = Tray(listener, self._on_balloon_click)
        # Python cannot act on Ctrl+C while the main thread waits for a window message.
        handler = _ConsoleHandler(on_console_event)
        _SetConsoleCtrlHandler(handler, True)
        try:
            self._tray.run_until_stopped()
        finally:
            _SetConsoleCtrlHandler(handler, False)

    def stop(self) -> None:
        self._tray.post(self._tray.close)

    def refresh(self, glance: Glance) -> None:
        self._tray.post(lambda: self._tray.apply(glance))

    def toasts_at_once(self) -> int:
        return 2 if self._native else 1

    def show_toast(self, toast: Toast) -> Outcome:
        if self._native:
            try:
                return self._native.show(toast)
            except Exception as error:  # Whatever went wrong, the user must still be told.
                log.warning("A toast failed, so a balloon is shown: %s", error)
        if toast.quietly:
            return Outcome.REPEAT
        self._tray.post(lambda: self._tray.show_balloon(toast))
        return Outcome.SHOWN

    def remove_toast(self, tag: str | None) -> None:
        self._tray.post(lambda: self._tray.remove_balloon(tag))
        if self._native:
            with contextlib.suppress(OSError):
                self._native.remove(tag)

    def is_presenting(self) -> bool:
        return session.is_presenting()

    def raise_window(self, conversation: Conversation) -> bool:
        if window := choose_window(conversation, foreground.list_windows()):
            foreground.bring_to_front(window)
        return window is not None

    def open(self, path: Path) -> None:
        if path.is_dir():
            # With the separator, "tool" cannot be taken for a "tool.exe" beside it.
            dialogs.start(f"{path}\\")
        else:
            dialogs.start("notepad.exe", file=str(path))

    def inform(self, title: str, text: str) -> None:
        dialogs.message_box(title, text)

    def ask(self, title: str, text: str) -> bool:
        return dialogs.message_box(title, text, dialogs.QUESTION)

    @cached_property
    def _native(self) -> "NativeToasts | None":
        """Loaded at the first toast. Under an unregistered app id, Windows would drop toasts without a word."""
        try:
            from tray_monitor.desktop.windows.native_toasts import NativeToasts

            return NativeToasts() if self._has_identity else None
        except Exception as error:
            log.info("Native toasts are not available, so balloons are shown: %s", error)
            return None

    def _on_balloon_click(self, toast: Toast) -> None:
        if key := key_in(toast.link):
            self._listener.perform(Reveal(key))
        elif toast.link:
            dialogs.start(toast.link)
