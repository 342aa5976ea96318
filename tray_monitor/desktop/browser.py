"""Opens the dashboard: in Edge's app mode, which has no tabs or address bar, or else in the default browser."""

import shutil
import subprocess
import sys

from tray_monitor.system.registry import registry_value

_EDGE = r"SOFTWARE\Microsoft\Windows\CurrentVersion\App Paths\msedge.exe"


def open_app_window(link: str) -> bool:
    """False if there is no browser."""
    if sys.platform == "win32":
        from tray_monitor.desktop.windows import dialogs

        try:
            # Edge is looked for first, because Windows shows an error box for a program that it cannot find.
            if shutil.which(str(registry_value(_EDGE, of_machine=True) or "").strip('"')):
                dialogs.start("msedge.exe", file=f"--app={link}")
            else:
                dialogs.start(link)
        except OSError:
            return False
        return True
    if edge := shutil.which("microsoft-edge"):
        quiet = subprocess.DEVNULL
        subprocess.Popen([edge, f"--app={link}"], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        return True
    import webbrowser

    return webbrowser.open(link)
