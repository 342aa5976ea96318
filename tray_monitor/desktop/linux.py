"""The shell on a Linux desktop, through pystray's GTK and AppIndicator backends."""

import contextlib
import html
import queue
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tray_monitor.core.delivery import Outcome
from tray_monitor.core.records import State
from tray_monitor.desktop.icon import state_icon
from tray_monitor.desktop.intents import Command
from tray_monitor.desktop.item import Item, outline, pystray_menu
from tray_monitor.desktop.labels import APP_NAME
from tray_monitor.desktop.shell import Glance, Listener, NoTray, Shell
from tray_monitor.desktop.toasts import Toast

_ICON_SIZE = 64
# An indicator's menu cannot be rebuilt as it opens, so the elapsed times in it are kept fresh by a timer.
_MENU_REFRESH_S = 30


def open_shell() -> Shell:
    try:
        from gi.repository import Gio, GLib
    except ImportError as error:
        raise NoTray("no_tray_without_gtk") from error
    try:
        import pystray

        bus = Gio.bus_get_sync(Gio.BusType.SESSION)
    except Exception as error:  # Each backend fails in its own way when it has no display.
        raise NoTray("no_tray_without_display", cause=str(error)) from error
    if not pystray.Icon.HAS_MENU:
        raise NoTray("no_tray_menu")
    return _LinuxShell(pystray, GLib, bus)


def _caption(item: Item) -> str:
    return f"{item.label}  —  {item.detail}" if item.detail else item.label


def _relabel(menu: Any, before: Sequence[Item], items: Sequence[Item]) -> None:
    """Change a GTK menu's words in place. A new menu would close the old one under the pointer."""
    for widget, old, item in zip(menu.get_children(), before, items, strict=True):
        if _caption(item) != _caption(old):
            widget.set_label(_caption(item))
        if item.children != old.children:
            _relabel(widget.get_submenu(), old.children, item.children)


class _LinuxShell(Shell):
    def __init__(self, pystray: Any, glib: Any, bus: Any) -> None:
        self._glib = glib
        self._bus = bus
        self._icon = pystray.Icon("tray-monitor", state_icon(State.IDLE, 0, _ICON_SIZE), APP_NAME)
        self._listener: Listener
        self._drawn = (State.IDLE, 0)
        self._items: tuple[Item, ...] = ()
        self._has_timer = False
        self._toast_tag: str | None = None

    def run(self, listener: Listener) -> None:
        self._listener = listener
        # On its way out, pystray closes its notification even where there is no service for them.
        with contextlib.suppress(self._glib.Error):
            self._icon.run(lambda _icon: self._glib.idle_add(self._start))

    def stop(self) -> None:
        self._icon.stop()

    def refresh(self, glance: Glance) -> None:
        self._glib.idle_add(self._apply, glance)

    def toasts_at_once(self) -> int:
        return 1  # pystray replaces its one notification.

    def show_toast(self, toast: Toast) -> Outcome:
        if toast.quietly:
            return Outcome.REPEAT
        if not self._has_notification_service():
            return Outcome.NO_SERVICE
        self._toast_tag = toast.tag
        # The body is markup; the title is not.
        self._icon.notify(html.escape("\n".join((*toast.lines, toast.footer)).strip(), quote=False), toast.title)
        return Outcome.SHOWN

    def remove_toast(self, tag: str | None) -> None:
        if self._toast_tag is not None and tag in (None, self._toast_tag):
            self._toast_tag = None
            self._icon.remove_notification()

    def open(self, path: Path) -> None:
        subprocess.run(["xdg-open", path], stdin=subprocess.DEVNULL, start_new_session=True, check=False)

    def inform(self, title: str, text: str) -> None:
        self._dialog(title, text, question=False)

    def ask(self, title: str, text: str) -> bool:
        return self._dialog(title, text, question=True)

    def _start(self) -> None:
        self._update_menu()
        self._icon.visible = True
        # pystray has just reset SIGINT to the default, which would skip the collector's shutdown.
        for number in (signal.SIGINT, signal.SIGTERM):
            self._glib.unix_signal_add(self._glib.PRIORITY_DEFAULT, number, self._listener.perform, Command.QUIT)
        self._listener.tray_ready()

    def _apply(self, glance: Glance) -> None:
        if self._drawn != (glance.state, glance.count):
            self._drawn = (glance.state, glance.count)
            self._icon.icon = state_icon(glance.state, glance.count, _ICON_SIZE)
        self._icon.title = glance.tooltip
        self._update_menu()

    def _update_menu(self) -> None:
        before, items = self._items, self._listener.menu()
        self._items = items
        if outline(items) != outline(before):
            self._icon.menu = pystray_menu(items, _caption, self._listener.perform)
        elif items != before:
            # pystray builds its menu when GTK is next idle, so this waits its turn too.
            self._glib.idle_add(lambda: _relabel(self._gtk_menu(), before, items))
        if not self._has_timer and any(item.state not in (None, State.IDLE) for item in items):
            self._has_timer = True
            self._glib.timeout_add_seconds(_MENU_REFRESH_S, self._on_timer)

    def _gtk_menu(self) -> Any:
        """pystray keeps it to itself, which is one reason why its version is pinned."""
        return self._icon._menu_handle

    def _on_timer(self) -> None:
        self._has_timer = False
        self._update_menu()

    def _has_notification_service(self) -> bool:
        service = ("org.freedesktop.Notifications", "/org/freedesktop/Notifications", "org.freedesktop.Notifications")
        try:
            self._bus.call_sync(*service, "GetCapabilities", None, None, 0, 2000, None)
        except self._glib.Error:
            return False
        return True

    def _dialog(self, title: str, text: str, *, question: bool) -> bool:
        from gi.repository import Gtk

        answer: queue.SimpleQueue[bool] = queue.SimpleQueue()

        def on_response(dialog: Any, response: int) -> None:
            dialog.destroy()
            answer.put(response == Gtk.ResponseType.YES)

        def show() -> None:
            buttons = Gtk.ButtonsType.YES_NO if question else Gtk.ButtonsType.OK
            dialog = Gtk.MessageDialog(text=title, secondary_text=text, buttons=buttons)
            dialog.connect("response", on_response)
            dialog.show()

        self._glib.idle_add(show)
        return answer.get()
