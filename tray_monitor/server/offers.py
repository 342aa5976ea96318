"""Passes permission requests to the phones, and answers back. It keeps them in memory, and the machine decides."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from aiohttp import web
from msgspec import Struct, field

from tray_monitor.core.answers import HOOK_WAIT_S, OFFERS_PATH, Answer, Ask, Offer, Outcome, PhoneAnswer, answer_fault
from tray_monitor.core.messages import Message
from tray_monitor.server.machines import Machines
from tray_monitor.store.devices import Devices, Role
from tray_monitor.text.relayed import relayed_refusal
from tray_monitor.web.guard import DEVICE, Route, answer, read_body, refusal, token_of
from tray_monitor.web.request_documents import (
    ANSWER_ROUTE,
    REQUESTS_ROUTE,
    SHORT_REQUESTS_ROUTE,
    refused_answer,
    requests_document,
    short_requests_document,
)

_MAX_OFFERS_PER_MACHINE = 64
_KEEP_ALIVE_S = 5  # Also how soon a revocation is noticed: `server revoke` is another process.
_OUTCOME_S = 10


class _Held(Struct):
    offer: Offer
    machine: str  # Its device's id.
    answers: asyncio.Queue[PhoneAnswer] = field(default_factory=asyncio.Queue)
    outcome: asyncio.Future[Outcome | None] | None = None  # While an answer is on its way. None is "not known".

    def conclude(self, outcome: Outcome | None) -> None:
        if self.outcome and not self.outcome.done():
            self.outcome.set_result(outcome)
        self.outcome = None


@dataclass
class Offers:
    machines: Machines
    devices: Devices
    changed: Callable[[], None]

    def __post_init__(self) -> None:
        self._held: dict[str, _Held] = {}

    def routes(self) -> list[Route]:
        return [
            Route("POST", OFFERS_PATH, self._hold, {Role.MACHINE}),
            Route("POST", OFFERS_PATH + "/{id}/outcome", self._take_outcome, {Role.MACHINE}),
            Route("GET", REQUESTS_ROUTE, self._list, {Role.VIEWER}),
            Route("GET", SHORT_REQUESTS_ROUTE, self._list_short, {Role.VIEWER}),
            Route("POST", ANSWER_ROUTE, self._answer, {Role.VIEWER}),
        ]

    async def _hold(self, request: web.Request) -> web.StreamResponse:
        held = _Held(await read_body(request, Offer), request[DEVICE].id)
        ask = held.offer.ask
        if not ask.key.startswith(tuple(self.machines.ids_of(held.machine))):
            return refusal(403, Message("not_your_conversation"))
        if self._held.get(ask.id, held).machine != held.machine:
            return refusal(403, Message("not_your_request"))
        if not self._has_a_phone(held.offer):
            return refusal(410, Message("phones_all_revoked"))
        if sum(each.machine == held.machine for each in self._held.values()) >= _MAX_OFFERS_PER_MACHINE:
            return refusal(429, Message("too_many_offers"), {"Retry-After": "10"})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        self._held[ask.id] = held
        self.changed()
        try:
            with suppress(ConnectionError, TimeoutError):
                async with asyncio.timeout(HOOK_WAIT_S):
                    await response.prepare(request)
                    while self._is_on_offer(held) and self.devices.identify(token_of(request)):
                        await response.write(await _next_event(held))
        finally:
            held.conclude(None)
            if self._held.get(ask.id) is held:
                del self._held[ask.id]
                self.changed()
        return response

    def _is_on_offer(self, held: _Held) -> bool:
        return self._held.get(held.offer.ask.id) is held and self._has_a_phone(held.offer)

    def _has_a_phone(self, offer: Offer) -> bool:
        return any(each.id in offer.phones for each in self.devices.all())

    async def _take_outcome(self, request: web.Request) -> web.Response:
        outcome, held = await read_body(request, Outcome), self._held.get(request.match_info["id"])
        if held is None or held.machine != request[DEVICE].id:
            return refusal(404, Message("request_is_over"))
        held.conclude(outcome)
        return answer()

    def _offered_to(self, phone: str) -> list[Ask]:
        return [each.offer.ask for each in self._held.values() if phone in each.offer.phones]

    async def _list(self, request: web.Request) -> web.Response:
        asks = [ask for ask in self._offered_to(request[DEVICE].id) if ask.key == request.match_info["key"]]
        return answer(await requests_document(asks))

    async def _list_short(self, request: web.Request) -> web.Response:
        return answer(await short_requests_document(self._offered_to(request[DEVICE].id)))

    async def _answer(self, request: web.Request) -> web.Response:
        given, held = await read_body(request, Answer), self._held.get(request.match_info["id"])
        if held is None:
            return refusal(409, Message("request_is_over"))
        if request[DEVICE].id not in held.offer.phones:
            return refusal(403, Message("device_not_accepted"))
        if held.outcome:
            return refusal(409, Message("answer_under_way"))
        if fault := answer_fault(held.offer.ask, given):
            return refused_answer(fault)
        held.outcome = told = asyncio.get_running_loop().create_future()
        held.answers.put_nowait(PhoneAnswer(request[DEVICE].id, given))
        await asyncio.wait([told], timeout=_OUTCOME_S)
        if not told.done() or (outcome := told.result()) is None:
            return refusal(504, Message("answer_unconfirmed"))
        if outcome.refusal:
            return refusal(409, relayed_refusal(outcome.code, outcome.refusal, "pc_refused"))
        return answer()


async def _next_event(held: _Held) -> bytes:
    try:
        async with asyncio.timeout(_KEEP_ALIVE_S):
            return b"data: " + msgspec.json.encode(await held.answers.get()) + b"\n\n"
    except TimeoutError:
        return b":\n\n"
