"""Routes that set up, test and remove ntfy."""

import asyncio

from aiohttp import web
from msgspec import Struct

from tray_monitor.alerts.channels.ntfy import Ntfy
from tray_monitor.alerts.channels.ntfy_topic import forget_topic, save_topic
from tray_monitor.alerts.retries import Undelivered
from tray_monitor.core.sharing import Sharing
from tray_monitor.system.home import Home
from tray_monitor.text import Language
from tray_monitor.web.guard import AT_THE_PC, Route, answer, read_body
from tray_monitor.web.qr import qr_rows


class _SetUp(Struct):
    url: str
    topic: str = ""
    token: str = ""
    language: Language = "en"
    allow_http: bool = False


def ntfy_routes(home: Home, ntfy: Ntfy) -> list[Route]:
    async def status(request: web.Request) -> web.Response:
        topic = ntfy.topic
        described = topic and {
            "url": topic.url,
            "topic": topic.name,
            "token_in": topic.token_in,
            "public": topic.is_public,
            "excerpts": ntfy.sharing is Sharing.EXCERPTS,
            "link": topic.app_link,
            "qr": qr_rows(topic.app_link),
        }
        return answer({"ntfy": described, "problem": ntfy.problem})

    async def set_up(request: web.Request) -> web.Response:
        body = await read_body(request, _SetUp)
        chosen = (body.url, body.topic, body.token, body.language)
        ntfy.use(await asyncio.to_thread(save_topic, home, *chosen, allow_http=body.allow_http))
        return await status(request)

    async def remove(request: web.Request) -> web.Response:
        ntfy.use(None)
        await asyncio.to_thread(forget_topic, home)
        return await status(request)

    async def test(request: web.Request) -> web.Response:
        try:
            await ntfy.send_trial()
        except Undelivered as error:
            return answer({"sent": False, "cause": error.cause, "message": error.message})
        return answer({"sent": True, "cause": None, "message": None})

    return [
        Route("GET", "/api/v1/ntfy", status, AT_THE_PC),
        Route("PUT", "/api/v1/ntfy", set_up, AT_THE_PC),
        Route("DELETE", "/api/v1/ntfy", remove, AT_THE_PC),
        Route("POST", "/api/v1/ntfy/test", test, AT_THE_PC),
    ]
