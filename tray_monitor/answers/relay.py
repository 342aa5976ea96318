"""Offers waiting requests to the server, and brings the phones' answers back over the same outgoing connections."""

import asyncio
import logging
from contextlib import aclosing, suppress
from functools import partial
from http import HTTPStatus

from tray_monitor.answers.acceptance import AcceptanceReport
from tray_monitor.answers.waiting_requests import WaitingRequests
from tray_monitor.core.answers import OFFERS_PATH, Offer, Outcome, PhoneAnswer, Refused
from tray_monitor.core.messages import UserError
from tray_monitor.link.client import LinkError
from tray_monitor.link.link import Link
from tray_monitor.store.database import StoreError
from tray_monitor.text import say

log = logging.getLogger(__name__)

_RETRY_S = 1


class Relay:
    def __init__(self, requests: WaitingRequests, link: Link) -> None:
        self._requests = requests
        self._link = link
        self._offered: dict[Offer, asyncio.Task[None]] = {}
        self._answering: set[Offer] = set()
        self._acceptance = AcceptanceReport(requests.phones, link)

    def review(self) -> None:
        """Closing an offer's connection is what takes it off the server."""
        self._acceptance.review()
        wanted = self._requests.offers()
        for offer, task in self._offered.items():
            if offer not in wanted and offer not in self._answering:
                task.cancel()
        for offer in wanted:
            if offer not in self._offered:
                self._offered[offer] = asyncio.create_task(self._keep_offered(offer))
                self._offered[offer].add_done_callback(partial(self._forget, offer))

    def _forget(self, offer: Offer, task: object) -> None:
        del self._offered[offer]

    async def _keep_offered(self, offer: Offer) -> None:
        while offer in self._requests.offers():
            try:
                await self._offer(offer)
            except UserError as error:
                log.debug("A request is not on offer to the phones: %s", error)
                if isinstance(error, LinkError) and error.status == HTTPStatus.GONE:
                    self._drop_revoked(offer.phones)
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
                outcome = Outcome(self._refusal(offer, relayed))
                await client.request("POST", f"{OFFERS_PATH}/{offer.ask.id}/outcome", outcome, dict)
                self._answering.discard(offer)
                if offer not in self._requests.offers():
                    return

    def _drop_revoked(self, phones: tuple[str, ...]) -> None:
        with suppress(StoreError):  # The server refuses them anyway.
            self._requests.drop_phones(phones)

    def _refusal(self, offer: Offer, relayed: PhoneAnswer) -> str | None:
        try:
            self._requests.answer_from_phone(offer.ask.id, relayed)
        except Refused as refusal:
            return say(refusal)
        except StoreError as error:
            log.error("Cannot record an answer, so it is not taken: %s", error)
            return "The PC could not record the answer."
        return None
