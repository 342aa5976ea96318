"""Joins the desk to the waiting hooks, the dashboard and the server."""

import asyncio
from contextlib import suppress

from aiohttp import web

from tray_monitor.collector.answering.desk import Desk, Waiting
from tray_monitor.collector.answering.relay import Relay
from tray_monitor.collector.answering.routes import answering_routes
from tray_monitor.collector.link.link import Link
from tray_monitor.collector.monitor import Monitor
from tray_monitor.core.answers import HOOK_WAIT_S, denial_message
from tray_monitor.hook.endpoint import Endpoint

# Neither an expiry nor an edit of the settings file is announced.
_REVIEW_S = 1


class Answering:
    def __init__(self, monitor: Monitor, link: Link) -> None:
        self.desk = Desk(monitor, lambda: link.status)
        self.routes = answering_routes(self.desk, link, lambda: monitor.alerting.announce(()))
        self._relay = Relay(self.desk, link)
        monitor.alerting.on_change.append(self._review)

    async def hold_hook(self, request: web.Request, endpoint: Endpoint, waiting: Waiting) -> web.StreamResponse:
        """Cancelled if the hook goes away."""
        response = web.StreamResponse()
        try:
            with suppress(ConnectionError):
                await response.prepare(request)
                await response.write(endpoint.wait_reply(HOOK_WAIT_S))
                while not waiting.settled.is_set():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(waiting.settled.wait(), _REVIEW_S)
                    self._review()
                if waiting.answer and waiting.answer.behavior == "allow":
                    await response.write(endpoint.allow_line)
                elif waiting.answer:
                    await response.write(endpoint.deny_line(denial_message(waiting.answer.message)))
        finally:
            self.desk.release(waiting)
        return response

    def _review(self) -> None:
        self.desk.review()
        self._relay.review()
