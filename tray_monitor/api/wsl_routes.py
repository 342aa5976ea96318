"""These routes list, connect and disconnect WSL distributions."""

import asyncio

from aiohttp import web

from tray_monitor.connect.connector import Connector, Target
from tray_monitor.web.guard import AT_THE_PC, Route, answer


def wsl_routes(connector: Connector) -> list[Route]:
    async def listing(request: web.Request) -> web.Response:
        return answer({"distributions": await asyncio.to_thread(connector.distributions)})

    async def change(request: web.Request) -> web.Response:
        operation = connector.connect if request.match_info["change"] == "connect" else connector.disconnect
        report = await asyncio.to_thread(operation, Target(wsl=request.match_info["name"]))
        agents = [each.document() for each in report.noted_connections()]
        return answer({"distributions": await asyncio.to_thread(connector.distributions), "agents": agents})

    return [
        Route("GET", "/api/v1/wsl", listing, AT_THE_PC),
        Route("POST", "/api/v1/wsl/{name}/{change:connect|disconnect}", change, AT_THE_PC),
    ]
