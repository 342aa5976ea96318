"""Leaves alerts to the server's Web Push. The outbox takes each one there, and a receipt brings back its result."""

from contextlib import suppress
from dataclasses import dataclass

from tray_monitor.alerts.channels import Report
from tray_monitor.core.delivery import PUSH, Outcome
from tray_monitor.core.messages import UserError
from tray_monitor.core.records import Alert
from tray_monitor.link.link import Link
from tray_monitor.link.pairing import read_pairing
from tray_monitor.system.home import Home


@dataclass
class ViaServer:
    home: Home
    link: Link
    name = PUSH

    @property
    def is_set_up(self) -> bool:
        with suppress(UserError):  # The link has no status yet while the spool is read, which can raise alerts too.
            return self.link.status.state != "revoked" if self.link.status else read_pairing(self.home) is not None
        return False

    def show(self, alert: Alert, report: Report) -> None:
        report(Outcome.PENDING)

    def withdraw(self, group: str, report: Report) -> None:
        report(Outcome.WITHDRAWN)  # The server sees for itself that the conversation has moved on.
