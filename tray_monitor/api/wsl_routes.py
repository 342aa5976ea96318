"""The dashboard's routes for WSL distributions."""

import asyncio

from aiohttp import web

from tray_monitor.connect.connector import Connector
from tray_monitor.connect.disconnecting import disconnect
from tray_monitor.connect.registration.connection import with_last_notes
from tray_monitor.connect.wsl import connections
from tray_monitor.web.guard import AT_THE_PC, Route, answer


def wsl_routes(connector: Connector) -> list[Route]:
    home = connector.home

    async def listing(request: web.Request) -> web.Response:
        return answer({"distributions": await asyncio.to_thread(connections.offers, home)})

    async def change(request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if request.match_info["change"] == "connect":
            results = await asyncio.to_thread(connector.editing()(connections.install), home, name)
        else:
            results = with_last_notes(
                *await asyncio.to_thread(
                    connector.editing()(disconnect), home, lambda: connections.uninstall(home, name)
                )
            )
        return answer({"distributions": await asyncio.to_thread(connections.offers, home), "agents": results})

    return [
        Route("GET", "/api/v1/wsl", listing, AT_THE_PC),
        Route("POST", "/api/v1/wsl/{name}/{change:connect|disconnect}", change, AT_THE_PC),
    ]
