"""Offers waiting requests to the server, and brings the phones' answers back over the same outgoing connections."""

import asyncio
import logging
import time
from contextlib import aclosing, suppress
from functools import partial
from http import HTTPStatus

from tray_monitor.answers.waiting_requests import WaitingRequests
from tray_monitor.core.answers import OFFERS_PATH, Offer, Outcome, PhoneAnswer, Refused
from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.server_api import ACCEPTANCE_PATH, Acceptance
from tray_monitor.link.client import LinkError
from tray_monitor.link.link import Link
from tray_monitor.store.database import StoreError
from tray_monitor.text import say

log = logging.getLogger(__name__)

_RETRY_S = 1
_TELL_AGAIN_S = 10


class Relay:
    def __init__(self, requests: WaitingRequests, link: Link) -> None:
        self._requests = requests
        self._link = link
        self._offered: dict[Offer, asyncio.Task[None]] = {}
        self._answering: set[Offer] = set()
        self._told: Acceptance | None = None  # Since the link was last down.
        self._telling: asyncio.Task[None] | None = None
        self._tell_after_s = 0.0

    def review(self) -> None:
        """Offer each new request, and withdraw each that is over by closing its connection to the server."""
        self._review_acceptance()
        wanted = self._requests.offers()
        for offer, task in self._offered.items():
            if offer not in wanted and offer not in self._answering:
                task.cancel()
        for offer in wanted:
            if offer not in self._offered:
                self._offered[offer] = asyncio.create_task(self._keep_offered(offer))
                self._offered[offer].add_done_callback(partial(self._offered.pop, offer))

    def _review_acceptance(self) -> None:
        """Keep the server told which phones this PC accepts, so that a phone can say so. That grants nothing."""
        if not (self._link.status and self._link.is_connected):
            self._told, self._tell_after_s = None, 0
        elif self._telling is None and time.monotonic() >= self._tell_after_s:
            current = Acceptance(list(self._requests.phones.on(self._link.status.url)))
            self._telling = asyncio.create_task(self._tell(current)) if current != self._told else None

    async def _tell(self, acceptance: Acceptance) -> None:
        try:
            await self._link.tell("POST", ACCEPTANCE_PATH, acceptance)
            self._told = acceptance
        except UserError as error:
            log.debug("The server was not told which phones are accepted: %s", error)
            self._tell_after_s = time.monotonic() + _TELL_AGAIN_S
        finally:
            self._telling = None
        self._review_acceptance()

    async def _keep_offered(self, offer: Offer) -> None:
        while offer in self._requests.offers():
            try:
                await self._offer(offer)
            except UserError as error:
                log.debug("A request is not on offer to the phones: %s", error)
                if isinstance(error, LinkError) and error.status == HTTPStatus.GONE:
                    with suppress(StoreError):  # The server refuses those phones anyway.
                        self._requests.drop_phones(offer.phones)
            finally:
                self._answering.discard(offer)
            await asyncio.sleep(_RETRY_S)

    async def _offer(self, offer: Offer) -> None:
        async with (
            await self._link.client() as client,
            aclosing(client.events(OFFERS_PATH, PhoneAnswer, offer)) as told,
        ):
            async for relayed in told:
                self._answering.add(offer)  # The phone is to hear the outcome, though the request is settled by then.
                outcome = self._take_answer(offer, relayed)
                await client.request("POST", f"{OFFERS_PATH}/{offer.ask.id}/outcome", outcome, dict)
                self._answering.discard(offer)
                if offer not in self._requests.offers():
                    return

    def _take_answer(self, offer: Offer, relayed: PhoneAnswer) -> Outcome:
        try:
            self._requests.answer_from_phone(offer.ask.id, relayed)
            return Outcome(None)
        except Refused as refusal:
            why = refusal.message
        except StoreError as error:
            log.error("Cannot record an answer, so it is not taken: %s", error)
            why = Message("answer_not_recorded")
        return Outcome(say(why), why.code)
