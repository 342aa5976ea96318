"""Who we are to Windows: the name and icon on our toasts, and the link scheme behind them."""

import sys

assert sys.platform == "win32"

import logging
import winreg
from ctypes import c_long
from ctypes.wintypes import LPCWSTR
from pathlib import Path

from tray_monitor.desktop.labels import APP_NAME
from tray_monitor.desktop.links import SCHEME
from tray_monitor.desktop.windows.api import declare
from tray_monitor.system.launch import windows_command

APP_ID = "TrayMonitor.App"
_ICON = Path(__file__).parents[1] / "app-icon.png"

_SetAppId = declare("shell32", "SetCurrentProcessExplicitAppUserModelID", c_long, LPCWSTR)

log = logging.getLogger(__name__)


def register_identity() -> bool:
    """Written at each start, so that it follows the program when that moves. False if the registry refuses."""
    _SetAppId(APP_ID)
    keys = {
        rf"AppUserModelId\{APP_ID}": {"DisplayName": APP_NAME, "IconUri": str(_ICON)},
        SCHEME: {"": f"URL:{APP_NAME}", "URL Protocol": ""},
        rf"{SCHEME}\shell\open\command": {"": f'{windows_command()} activate "%1"'},
    }
    try:
        for path, values in keys.items():
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, rf"Software\Classes\{path}") as key:
                for name, value in values.items():
                    winreg.SetValueEx(key, name, 0, winreg.REG_SZ, value)
    except OSError as error:
        log.warning("The app id could not be registered: %s", error)
        return False
    return True
