"""Routes that connect, disconnect and check the agents."""

import asyncio
from functools import partial

from aiohttp import web
from msgspec import Struct

from tray_monitor.agents import AGENTS
from tray_monitor.connect.connector import Connector
from tray_monitor.connect.disconnecting import disconnect
from tray_monitor.connect.doctor import diagnose, make_repairs
from tray_monitor.connect.registration import connections
from tray_monitor.connect.registration.connection import Connection, by_agent, summary, with_last_notes
from tray_monitor.connect.registration.folders import chosen_folder
from tray_monitor.store.hook_events import last_hook_events
from tray_monitor.system.home import Home
from tray_monitor.web.document_parts import Document, iso_time
from tray_monitor.web.guard import AT_THE_PC, Route, answer, read_body, refusal

_STANDING_FIELDS = ("standing", "found", "connected", "refused", "repairable", "status_line", "message", "note")


class _Change(Struct):
    folder: str | None = None
    status_line: bool = False


def agent_routes(connector: Connector) -> list[Route]:
    handlers = [
        ("GET", "agents", _agents),
        ("POST", "agents/{agent}/{change:connect|disconnect|repair}", _change_agent),
        ("POST", "doctor", _doctor),
    ]
    return [
        Route(method, f"/api/v1/{path}", partial(handler, connector), AT_THE_PC) for method, path, handler in handlers
    ]


async def _agents(connector: Connector, request: web.Request) -> web.Response:
    return answer(await asyncio.to_thread(_agents_document, connector.home, []))


async def _change_agent(connector: Connector, request: web.Request) -> web.Response:
    home, name, change = connector.home, request.match_info["agent"], request.match_info["change"]
    if name not in AGENTS:
        return refusal(404, f"The agents are {', '.join(AGENTS)}.")
    body = await read_body(request, _Change)

    def carry_out() -> Document:
        folder = None if body.folder is None else chosen_folder(home, name, body.folder)
        if change == "repair":
            repairs = make_repairs(home, (name, folder) if folder else None)
            return _agents_document(home, repairs.connections) | {"repairs": repairs.report}
        if change == "disconnect":
            results = with_last_notes(*disconnect(home, lambda: connections.uninstall(home, [name], folder=folder)))
        elif folder:
            results = connections.install(home, [name], folder=folder, status_line=body.status_line)
        else:
            results = connections.install_in_every_folder(home, name, status_line=body.status_line)
        return _agents_document(home, results)

    return answer(await asyncio.to_thread(connector.editing()(carry_out)))


async def _doctor(connector: Connector, request: web.Request) -> web.Response:
    return answer({"findings": await asyncio.to_thread(diagnose, connector.home), "repairs": []})


def _agents_document(home: Home, just_changed: list[Connection]) -> Document:
    """What a change had to say, such as why it was refused, is known only from its own result."""
    current = {(each.agent, each.folder): each for each in connections.inspect(home, AGENTS)}
    # A folder that was just disconnected is no longer listed, unless there is something to say about it.
    current |= {
        key: each for each in just_changed if (key := (each.agent, each.folder)) in current or each.refused or each.note
    }
    last_us = last_hook_events(home)
    return {"agents": [_agent_document(each, last_us) for each in by_agent(current.values()).values()]}


def _agent_document(folders: list[Connection], last_us: dict[str, int]) -> Document:
    whole = summary(folders)
    return {
        "agent": whole.agent,
        "label": whole.label,
        **_standing_document(whole, last_us.get(whole.agent)),
        "takes_folders": AGENTS[whole.agent].setup.folder_variable is not None,
        "folders": [
            {"folder": each.folder, "account": each.account, **_standing_document(each, each.last_event_us)}
            for each in folders
        ],
    }


def _standing_document(connection: Connection, last_event_us: int | None) -> Document:
    return {name: getattr(connection, name) for name in _STANDING_FIELDS} | {"last_event_at": iso_time(last_event_us)}
