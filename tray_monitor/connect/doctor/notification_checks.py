"""Whatever keeps an alert off the screen once its event has arrived."""

import sys
import time
from collections.abc import Iterator

from tray_monitor.connect.doctor.findings import Finding, Status, local_time
from tray_monitor.connect.doctor.running import Diagnostics, read_last_alert
from tray_monitor.core.frontend import UNTIL_RESUMED_US
from tray_monitor.core.messages import UserError
from tray_monitor.core.settings import Settings
from tray_monitor.system.home import Home
from tray_monitor.system.settings_file import BlankSettings, read_last_good, read_written, settings_in_force

_SUBJECT = "Notifications"


def check_notifications(home: Home, diagnostics: Diagnostics | None) -> Iterator[Finding]:
    holds = [*_settings(home), *_windows_settings(), *(_collector_holds(diagnostics) if diagnostics else ())]
    yield from holds or [Finding(Status.OK, _SUBJECT, "settings", "No setting holds them back.")]
    if diagnostics and (alert := read_last_alert(home)):
        outcomes = ", ".join(f"{channel}: {outcome}" for channel, outcome in alert["channels"].items())
        message = f"The last alert was {alert['kind']} at {alert['at']} ({outcomes or 'not delivered yet'})."
        yield Finding(Status.OK, _SUBJECT, "last_alert", message)


def _collector_holds(diagnostics: Diagnostics) -> Iterator[Finding]:
    if not diagnostics.desktop:
        message = "Tray Monitor runs headless, so it shows no toasts."
        yield Finding(Status.WARNING, _SUBJECT, "headless", message, "Quit it, and start it on a desktop with a tray.")
    until_us = diagnostics.paused_until_us
    if until_us and until_us > time.time_ns() // 1000:
        message = (
            "They are paused." if until_us >= UNTIL_RESUMED_US else f"They are paused until {local_time(until_us)}."
        )
        yield Finding(Status.WARNING, _SUBJECT, "paused", message, "Resume them in the tray's menu.")


def _settings(home: Home) -> Iterator[Finding]:
    try:
        read_written(home)
    except BlankSettings as blank:
        if read_last_good(home) not in (None, Settings()):
            fix = "Change any switch in the dashboard's Settings, which writes the file again."
            yield Finding(Status.WARNING, _SUBJECT, "settings", str(blank), fix)
    except UserError as error:
        yield Finding(Status.FAILURE, _SUBJECT, "settings", str(error), f"Correct {home.settings}.")
    settings = settings_in_force(home)
    short_s, muted = settings.skip_turns_under_s, ", ".join(settings.muted_projects)
    # By the name that each has on the dashboard.
    switches = {
        "When an agent needs you": not settings.notify_needs_you and "when an agent needs you",
        "When a turn is done": not settings.notify_done and "when a turn is done",
        "When a turn fails": not settings.notify_failed and "when a turn fails",
        "Near a plan limit": not settings.notify_limits and "for plan limits",
        "For scripted runs": not settings.notify_scripted and "for scripted runs",
        "Skip short turns": short_s and f"for turns under {short_s} s",
        "Muted projects": muted and f"for {muted}",
        "Quiet hours": settings.quiet_hours and f"during {settings.quiet_hours}",
    }
    for switch, case in switches.items():
        if case:
            fix = f'Change "{switch}" under Notifications in the dashboard\'s Settings.'
            yield Finding(Status.WARNING, _SUBJECT, "settings", f"There is no toast {case}.", fix)


if sys.platform == "win32":
    import winreg

    def _windows_settings() -> Iterator[Finding]:
        below = r"Microsoft\Windows\CurrentVersion\PushNotifications"
        if _user_value(rf"Software\{below}", "ToastEnabled") == 0:
            fix = "Turn them on in Settings, System, Notifications."
            yield Finding(Status.FAILURE, _SUBJECT, "windows", "Notifications are turned off in Windows.", fix)
        if _user_value(rf"Software\Policies\{below}", "NoToastApplicationNotification") == 1:
            fix = "Ask your administrator to allow toast notifications."
            yield Finding(Status.FAILURE, _SUBJECT, "windows", "A Windows policy turns toasts off.", fix)

    def _user_value(key: str, name: str) -> object:
        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
                return winreg.QueryValueEx(opened, name)[0]
        except OSError:
            return None

else:

    def _windows_settings() -> Iterator[Finding]:
        return iter(())
