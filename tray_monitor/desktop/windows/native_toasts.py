"""Toasts through WinRT. Everything here raises `OSError` where Windows cannot show them."""

import sys

assert sys.platform == "win32"

import contextlib

from winrt.windows.data.xml.dom import XmlDocument
from winrt.windows.ui.notifications import NotificationSetting, ToastNotification, ToastNotificationManager

from tray_monitor.core.delivery import Outcome
from tray_monitor.desktop.toast_xml import toast_xml
from tray_monitor.desktop.toasts import Toast
from tray_monitor.desktop.windows.identity import APP_ID

_GROUP = "alerts"


class NativeToasts:
    def __init__(self) -> None:
        self._notifier = ToastNotificationManager.create_toast_notifier(APP_ID)

    def show(self, toast: Toast) -> Outcome:
        document = XmlDocument()
        document.load_xml(toast_xml(toast))
        notification = ToastNotification(document)
        notification.tag = toast.tag
        notification.group = _GROUP
        notification.suppress_popup = toast.quietly
        self._notifier.show(notification)
        # The setting cannot be read until Windows has seen a toast from this app id.
        with contextlib.suppress(OSError):
            if self._notifier.setting != NotificationSetting.ENABLED:
                return Outcome.OFF_IN_WINDOWS
        return Outcome.IN_CENTRE if toast.quietly else Outcome.SHOWN

    def remove(self, tag: str | None) -> None:
        if tag is None:
            ToastNotificationManager.history.clear(APP_ID)
        else:
            ToastNotificationManager.history.remove(tag, _GROUP, APP_ID)
