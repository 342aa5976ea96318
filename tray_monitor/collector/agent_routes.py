"""Routes that connect, disconnect and check the agents."""

import asyncio
from functools import partial

from aiohttp import web
from msgspec import Struct

from tray_monitor.agents import AGENTS
from tray_monitor.collector.monitor import Monitor
from tray_monitor.doctor import diagnose, repair
from tray_monitor.registration import connections
from tray_monitor.store.reading import last_hook_events
from tray_monitor.system.home import Home
from tray_monitor.web.documents import Document, iso_time
from tray_monitor.web.guard import AT_THE_PC, Route, answer, read_body, refusal

_CONNECTION_FIELDS = (
    "agent",
    "label",
    "standing",
    "found",
    "connected",
    "refused",
    "repairable",
    "status_line",
    "message",
)


class _Connect(Struct):
    status_line: bool = False


def agent_routes(monitor: Monitor) -> list[Route]:
    handlers = [
        ("GET", "agents", _agents),
        ("POST", "agents/{agent}/{change:connect|disconnect|repair}", _change_agent),
        ("POST", "doctor", _doctor),
    ]
    return [
        Route(method, f"/api/v1/{path}", partial(handler, monitor), AT_THE_PC) for method, path, handler in handlers
    ]


async def _agents(monitor: Monitor, request: web.Request) -> web.Response:
    return answer(await asyncio.to_thread(_agents_document, monitor.home, []))


async def _change_agent(monitor: Monitor, request: web.Request) -> web.Response:
    home, name, change = monitor.home, request.match_info["agent"], request.match_info["change"]
    if name not in AGENTS:
        return refusal(404, f"The agents are {', '.join(AGENTS)}.")
    status_line = (await read_body(request, _Connect)).status_line

    def carry_out() -> Document:
        if change == "connect":
            return _agents_document(home, connections.install(home, [name], status_line=status_line))
        if change == "disconnect":
            return _agents_document(home, connections.uninstall(home, [name]))
        repair(home)
        return _agents_document(home, [])

    document = await asyncio.to_thread(carry_out)
    monitor.alerting.announce(())
    return answer(document)


async def _doctor(monitor: Monitor, request: web.Request) -> web.Response:
    return answer({"findings": await asyncio.to_thread(diagnose, monitor.home), "repairs": []})


def _agents_document(home: Home, just_changed: list[connections.Connection]) -> Document:
    """What a change had to say, such as why it was refused, is known only from its own result."""
    current = {each.agent: each for each in (*connections.inspect(home, AGENTS), *just_changed)}
    last_us = last_hook_events(home)
    return {
        "agents": [
            {name: getattr(each, name) for name in _CONNECTION_FIELDS} | {"last_event_at": iso_time(last_us.get(agent))}
            for agent, each in current.items()
        ]
    }
