"""Opens the dashboard: in Edge's app mode, which has no tabs or address bar, or else in the default browser."""

import shutil
import subprocess
import sys


def open_app_window(link: str) -> bool:
    """False if there is no browser."""
    if sys.platform == "win32":
        from tray_monitor.desktop.windows import dialogs

        try:
            if _has_edge():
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


if sys.platform == "win32":
    import winreg

    def _has_edge() -> bool:
        """Asked first, because Windows shows an error box for a program that it cannot find."""
        try:
            name = r"SOFTWARE\Microsoft\Windows\CurrentVersion\App Paths\msedge.exe"
            return shutil.which(winreg.QueryValue(winreg.HKEY_LOCAL_MACHINE, name).strip('"')) is not None
        except OSError:
            return False
