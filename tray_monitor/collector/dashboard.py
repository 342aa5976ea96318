"""What the dashboard can do on the PC itself."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct

from tray_monitor.collector.monitor import Monitor
from tray_monitor.core.frontend import Snapshot
from tray_monitor.store import history
from tray_monitor.web.guard import AT_THE_PC, Route, answer, read_body, refusal

_NO_DESKTOP = "Tray Monitor is running without a desktop."
_NO_CONVERSATION = "There is no such conversation."


class _Pause(Struct):
    seconds: Annotated[int, Meta(ge=1, le=366 * 24 * 3600)] | None = None


def dashboard_routes(
    monitor: Monitor, snapshot: Callable[[], Snapshot], dismiss_all: Callable[[Sequence[str]], Awaitable[None]]
) -> list[Route]:
    async def dismiss(monitor: Monitor, request: web.Request) -> web.Response:
        rows = snapshot().overview.rows
        await dismiss_all([key for row in rows if request.match_info["key"] in row.keys for key in row.keys])
        return answer()

    handlers = [
        ("POST", "conversations/{key}/focus", _focus),
        ("POST", "conversations/{key}/dismiss", dismiss),
        ("DELETE", "conversations/{key}", _delete),
        ("DELETE", "conversations", _delete),
        ("GET", "settings", _settings),
        ("PATCH", "settings", _change_settings),
        ("POST", "notifications/pause", _pause),
        ("POST", "notifications/resume", _resume),
        ("POST", "notifications/test", _test_notification),
    ]
    return [
        Route(method, f"/api/v1/{path}", partial(handler, monitor), AT_THE_PC) for method, path, handler in handlers
    ]


async def _focus(monitor: Monitor, request: web.Request) -> web.Response:
    if monitor.alerting.frontend is None:
        return refusal(409, _NO_DESKTOP)
    monitor.alerting.frontend.focus(request.match_info["key"])
    return answer()


async def _delete(monitor: Monitor, request: web.Request) -> web.Response:
    key = request.match_info.get("key")
    if key is not None and history.conversation(monitor.database, key) is None:
        return refusal(404, _NO_CONVERSATION)
    await asyncio.shield(monitor.eraser.delete(key))  # A browser that goes away must not stop it halfway.
    return answer()


async def _settings(monitor: Monitor, request: web.Request) -> web.Response:
    return answer({"settings": monitor.settings(), "problem": monitor.settings.problem})


async def _change_settings(monitor: Monitor, request: web.Request) -> web.Response:
    await monitor.change_settings(await read_body(request, dict[str, Any]))
    return await _settings(monitor, request)


async def _pause(monitor: Monitor, request: web.Request) -> web.Response:
    monitor.pause((await read_body(request, _Pause)).seconds)
    return answer()


async def _resume(monitor: Monitor, request: web.Request) -> web.Response:
    monitor.pause(0)
    return answer()


async def _test_notification(monitor: Monitor, request: web.Request) -> web.Response:
    if monitor.alerting.frontend is None:
        return refusal(409, _NO_DESKTOP)
    monitor.alerting.frontend.test_notification()
    return answer()
