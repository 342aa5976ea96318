"""Tells the server which phones this PC has accepted, so that a phone can say so. The report grants nothing."""

import asyncio
import logging
import time

from tray_monitor.answers.phones import AcceptedPhones
from tray_monitor.core.messages import UserError
from tray_monitor.core.server_api import ACCEPTANCE_PATH, Acceptance
from tray_monitor.link.client import LinkError
from tray_monitor.link.link import Link

log = logging.getLogger(__name__)

_RETRY_S = 10


class AcceptanceReport:
    def __init__(self, phones: AcceptedPhones, link: Link) -> None:
        self._phones = phones
        self._link = link
        self._told: Acceptance | None = None  # Since the link was last down.
        self._telling: asyncio.Task[None] | None = None
        self._not_before_s = 0.0

    def review(self) -> None:
        current = self._current()
        if current is None:
            self._told, self._not_before_s = None, 0.0
        elif current != self._told and self._telling is None and time.monotonic() >= self._not_before_s:
            self._telling = asyncio.create_task(self._tell(current))

    def _current(self) -> Acceptance | None:
        status = self._link.status
        return Acceptance(list(self._phones.on(status.url))) if status and status.state == "connected" else None

    async def _tell(self, acceptance: Acceptance) -> None:
        try:
            await self._link.ask("POST", ACCEPTANCE_PATH, acceptance, dict)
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
