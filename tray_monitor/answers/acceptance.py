"""Tells the server which phones this PC has accepted, so that a phone can say so. The report grants nothing."""

import asyncio
import logging
import time
from dataclasses import dataclass

from tray_monitor.answers.phones import AcceptedPhones
from tray_monitor.core.messages import UserError
from tray_monitor.core.server_api import ACCEPTANCE_PATH, Acceptance
from tray_monitor.link.client import LinkError
from tray_monitor.link.link import Link

log = logging.getLogger(__name__)

_RETRY_S = 10


@dataclass
class AcceptanceReport:
    phones: AcceptedPhones
    link: Link
    _told: Acceptance | None = None  # Since the link was last down.
    _telling: asyncio.Task[None] | None = None
    _not_before_s: float = 0

    def review(self) -> None:
        """Send the list if the server does not have it as it is now."""
        if not (self.link.status and self.link.is_connected):
            self._told, self._not_before_s = None, 0
        elif self._telling is None and time.monotonic() >= self._not_before_s:
            current = Acceptance(list(self.phones.on(self.link.status.url)))
            self._telling = asyncio.create_task(self._tell(current)) if current != self._told else None

    async def _tell(self, acceptance: Acceptance) -> None:
        try:
            await self.link.ask("POST", ACCEPTANCE_PATH, acceptance, dict)
            self._told = acceptance
        except UserError as error:
            log.debug("The server was not told which phones are accepted: %s", error)
            if isinstance(error, LinkError) and error.status == 404:  # A 0.1.0 server. Its upgrade takes the link down.
                self._told = acceptance
            else:
                self._not_before_s = time.monotonic() + _RETRY_S
        finally:
            self._telling = None
        self.review()
