"""Hands alerts to the desktop, which reports through `Operations.record_toast`."""

from dataclasses import dataclass

from tray_monitor.alerts.channels import Report
from tray_monitor.core.delivery import TOAST, Outcome
from tray_monitor.core.frontend import Frontend
from tray_monitor.core.records import Alert


@dataclass
class Toasts:
    desktop: Frontend
    name = TOAST
    is_set_up = True

    def show(self, alert: Alert, report: Report) -> None:
        self.desktop.alert(alert)
        report(Outcome.PENDING)

    def withdraw(self, group: str, report: Report) -> None:
        self.desktop.withdraw(group)
        report(Outcome.WITHDRAWN)
