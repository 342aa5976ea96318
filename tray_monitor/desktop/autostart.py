"""Starting at login: the user's Run key on Windows, an XDG autostart entry elsewhere."""

import sys

if sys.platform == "win32":
    import contextlib
    import winreg

    from tray_monitor.system.launch import windows_command
    from tray_monitor.system.registry import registry_value

    _NAME = "TrayMonitor"
    _RUN = r"Software\Microsoft\Windows\CurrentVersion\Run"
    # Task Manager and Settings turn an entry off here, with an odd first byte, and leave the Run key alone.
    _APPROVED = r"Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run"

    def is_enabled() -> bool:
        approval = registry_value(_APPROVED, _NAME)
        turned_off = isinstance(approval, bytes) and int.from_bytes(approval[:1]) % 2 == 1
        return registry_value(_RUN, _NAME) is not None and not turned_off

    def set_enabled(enabled: bool) -> None:
        _delete(_APPROVED)
        if enabled:
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN) as key:
                winreg.SetValueEx(key, _NAME, 0, winreg.REG_SZ, windows_command())
        else:
            _delete(_RUN)

    def _delete(path: str) -> None:
        with (
            contextlib.suppress(FileNotFoundError),
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, path, access=winreg.KEY_SET_VALUE) as key,
        ):
            winreg.DeleteValue(key, _NAME)

else:
    import re
    from pathlib import Path

    import platformdirs

    from tray_monitor.system.atomic import write_atomically
    from tray_monitor.system.launch import launch_words

    def is_enabled() -> bool:
        return _entry().exists()

    def set_enabled(enabled: bool) -> None:
        if enabled:
            command = " ".join(map(_quoted, launch_words()))
            _entry().parent.mkdir(parents=True, exist_ok=True)
            write_atomically(
                _entry(), f"[Desktop Entry]\nType=Application\nName=Tray Monitor\nExec={command}\n".encode()
            )
        else:
            _entry().unlink(missing_ok=True)

    def _entry() -> Path:
        return platformdirs.user_config_path("autostart") / "tray-monitor.desktop"

    def _quoted(word: str) -> str:
        """The Desktop Entry format unescapes twice: as a string, then as a command."""
        argument = re.sub(r'["`$\\]', r"\\\g<0>", word)
        return '"' + argument.replace("\\", "\\\\").replace("%", "%%") + '"'
