"""Routes that show and update the prices, and take the user's own."""

import asyncio
from collections.abc import Callable

from aiohttp import web
from msgspec import Struct

from tray_monitor.core.frontend import Operations
from tray_monitor.core.messages import UserError
from tray_monitor.core.own_prices import OwnPrice, typed_price, with_price, without_price
from tray_monitor.core.parts import Changed
from tray_monitor.prices.keeper import PriceKeeper
from tray_monitor.store.database import Database
from tray_monitor.system.home import Home
from tray_monitor.system.settings_file import read_settings, without_folder
from tray_monitor.web.document_parts import Document
from tray_monitor.web.documents import price_document
from tray_monitor.web.guard import AT_THE_PC, Route, answer, read_body, read_query

_Prices = tuple[OwnPrice, ...]


class _Named(Struct):
    model: str
    tier: str | None = None


def price_routes(home: Home, keeper: PriceKeeper, operations: Operations, changed: Changed) -> list[Route]:
    editing = asyncio.Lock()  # The setting is one list, so each change starts from what the last one left.

    def document() -> Document:
        with Database.reading(home) as database:
            return price_document(database)

    async def show(request: web.Request) -> web.Response:
        shown = await asyncio.get_running_loop().run_in_executor(keeper.thread, document)
        return answer(shown | {"problem": keeper.problem})

    async def update(request: web.Request) -> web.Response:
        await keeper.update()
        return await show(request)

    async def reload(request: web.Request) -> web.Response:
        changed()
        return answer()

    async def give(request: web.Request) -> web.Response:
        named, body = await read_body(request, _Named), await read_body(request, dict[str, str | float | None])
        figures = {name: typed for name, typed in body.items() if name not in _Named.__struct_fields__}
        return await edit(request, lambda own: with_price(own, typed_price(named.model, named.tier or "", figures)))

    async def remove(request: web.Request) -> web.Response:
        named = read_query(request, _Named)
        return await edit(request, lambda own: without_price(own, named.model, named.tier or ""))

    async def edit(request: web.Request, change: Callable[[_Prices], _Prices]) -> web.Response:
        try:
            async with editing:
                await operations.change_settings({"prices": change(read_settings(home).prices)})
        except UserError as error:
            why = without_folder(error.message) or error.message  # The page may be hiding text.
            field = {"field": why.values["name"]} if why.code == "own_price_bad_figure" else {}
            return answer({"error": why, "code": why.code} | field, 400)
        return await show(request)

    return [
        Route("GET", "/api/v1/prices", show, AT_THE_PC),
        Route("POST", "/api/v1/prices/update", update, AT_THE_PC),
        Route("POST", "/api/v1/prices/reload", reload, AT_THE_PC),
        Route("PUT", "/api/v1/prices/own", give, AT_THE_PC),
        Route("DELETE", "/api/v1/prices/own", remove, AT_THE_PC),
    ]
