"""The read API. Queries run off the event loop, each on a connection of its own, so that no hook waits for one."""

import asyncio
from collections.abc import Callable
from typing import cast, get_args

import msgspec
from aiohttp import web

from tray_monitor.core.errors import UserError
from tray_monitor.core.usage import Grouping
from tray_monitor.store.database import Database
from tray_monitor.system.home import Home
from tray_monitor.web import documents
from tray_monitor.web.guard import refusal


def read_routes(home: Home, now_us: Callable[[], int]) -> list[web.RouteDef]:
    async def answer(query: Callable[[Database], documents.Document]) -> web.Response:
        def run() -> bytes:
            with Database.reading(home) as database:
                return msgspec.json.encode(query(database))

        try:
            return web.Response(body=await asyncio.to_thread(run), content_type="application/json")
        except UserError as error:
            return refusal(503, str(error))

    async def conversations(request: web.Request) -> web.Response:
        include_ended = request.query.get("all") in ("1", "true")
        return await answer(lambda database: documents.conversations_document(database, include_ended=include_ended))

    async def history(request: web.Request) -> web.Response:
        return await answer(documents.history_document)

    async def usage(request: web.Request) -> web.Response:
        by = request.query.get("by", "day")
        if by not in get_args(Grouping):
            return refusal(400, f"'by' must be one of {', '.join(get_args(Grouping))}.")
        return await answer(lambda database: documents.usage_document(database, cast(Grouping, by), now_us()))

    return [
        web.get("/api/v1/conversations", conversations),
        web.get("/api/v1/history", history),
        web.get("/api/v1/usage", usage),
    ]
