"""Routes by which the dashboard on this PC answers requests, and accepts phones."""

from collections.abc import Callable

from aiohttp import web

from tray_monitor.answers.waiting_requests import WaitingRequests
from tray_monitor.core.answers import Answer, Refused
from tray_monitor.core.excerpts import plain
from tray_monitor.core.messages import Message
from tray_monitor.core.server_api import DEVICES_PATH, DeviceList, ListedDevice
from tray_monitor.link.link import Link
from tray_monitor.store.devices import Role
from tray_monitor.web.guard import DEVICE, LANGUAGE, Route, answer, read_body, refusal
from tray_monitor.web.request_documents import (
    ANSWER_ROUTE,
    REQUESTS_ROUTE,
    SHORT_REQUESTS_ROUTE,
    refused_answer,
    requests_document,
    short_requests_document,
)

_MAX_PHONES = 100
# While the app was down, a script may have sent its token to whatever program had the port.
_SIGN_IN_AGAIN = Message("token_from_earlier_run")


def answer_routes(waiting: WaitingRequests, link: Link, changed: Callable[[], None]) -> list[Route]:
    async def requests(request: web.Request) -> web.Response:
        key = request.match_info["key"]
        if request[DEVICE].from_earlier_run:
            return answer(await requests_document([], sign_in_again=key in waiting.answerable()))
        return answer(await requests_document(await waiting.asks_on_pc(lambda ask: ask.key == key)))

    async def short_requests(request: web.Request) -> web.Response:
        if request[DEVICE].from_earlier_run:
            return answer(await short_requests_document([], sign_in_again=bool(waiting.answerable())))
        return answer(await short_requests_document(await waiting.asks_on_pc()))

    async def give_answer(request: web.Request) -> web.Response:
        if request[DEVICE].from_earlier_run:
            return refusal(403, _SIGN_IN_AGAIN)
        id, given = request.match_info["id"], await read_body(request, Answer)
        if given.behavior == "allow":  # A file that has changed since it was shown makes the digest outdated.
            await waiting.asks_on_pc(lambda ask: ask.id == id)
        try:
            waiting.answer_on_pc(id, given, request[DEVICE])
        except Refused as error:
            return refused_answer(error.message)
        return answer()

    async def paired_phones() -> tuple[str, list[ListedDevice]]:
        async with await link.client(LANGUAGE.get()) as client:
            listed = await client.request("GET", DEVICES_PATH, None, DeviceList)
        return str(client.url), [each for each in listed.devices if each.role == Role.VIEWER]

    def phones_document(server: str, paired: list[ListedDevice]) -> web.Response:
        accepted = waiting.phones.on(server)
        phones = [
            {"id": each.id, "name": each.name, "paired_at": each.paired_at, "accepted": each.id in accepted}
            for each in paired
        ]
        return answer({"phones": phones})

    async def phones(request: web.Request) -> web.Response:
        server, paired = await paired_phones()
        waiting.drop_phones(waiting.phones.on(server).keys() - {each.id for each in paired})
        return phones_document(server, paired)

    async def accept(request: web.Request) -> web.Response:
        if request[DEVICE].from_earlier_run:
            return refusal(403, _SIGN_IN_AGAIN)
        server, paired = await paired_phones()
        phone = next((each for each in paired if each.id == request.match_info["id"]), None)
        if phone is None:
            return refusal(404, Message("no_such_phone"))
        if len(waiting.phones.on(server)) >= _MAX_PHONES:
            return refusal(409, Message("too_many_phones", count=_MAX_PHONES))
        waiting.phones.accept(server, phone.id, plain(phone.name) or "")
        changed()
        return phones_document(server, paired)

    async def remove(request: web.Request) -> web.Response:
        waiting.drop_phones([request.match_info["id"]])
        return answer()

    browser, phone_path = {Role.OWNER}, "/api/v1/answering/phones/{id:[0-9a-f]{1,64}}"
    return [
        Route("GET", REQUESTS_ROUTE, requests, browser),
        Route("GET", SHORT_REQUESTS_ROUTE, short_requests, browser),
        Route("POST", ANSWER_ROUTE, give_answer, browser),
        Route("GET", "/api/v1/answering/phones", phones, browser),
        Route("PUT", phone_path, accept, browser),
        Route("DELETE", phone_path, remove, browser),
    ]
