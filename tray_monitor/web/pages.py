"""Serves the web app, which is the same for everyone and holds no data."""

import json
from pathlib import Path

from aiohttp import web

from tray_monitor.web.guard import Route

_STATIC = Path(__file__).with_name("static")
# Not `mimetypes`, which asks the Windows registry, where scripts are often plain text.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".json": "application/json",
    ".webmanifest": "application/manifest+json",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}
# A service worker reaches only what is below its own address.
_AT_THE_ROOT = {"/": "index.html", "/sw.js": "sw.js", "/manifest.webmanifest": "manifest.webmanifest"}


def page_routes(*, on_pc: bool = False) -> list[Route]:
    files = {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*") if path.suffix in _TYPES}
    if on_pc:
        files["js/host.js"] = files["js/host.desktop.js"]

    async def static(request: web.Request) -> web.StreamResponse:
        path = files.get(request.match_info.get("name") or _AT_THE_ROOT[request.path])
        if path is None:
            raise web.HTTPNotFound
        return web.FileResponse(path, headers={"Content-Type": _TYPES[path.suffix], "Cache-Control": "no-cache"})

    return [Route("GET", path, static, None) for path in (*_AT_THE_ROOT, "/static/{name:.+}")]


def moved_route() -> Route:
    """For an address that the dashboard has left: plain text that says how to open it, in every language."""

    async def moved(request: web.Request) -> web.Response:
        catalogues = (json.loads(path.read_bytes()) for path in sorted(_STATIC.glob("locales/*.json")))
        paragraphs = (f"{each['signIn.ended']}\n{each['signIn.text']}" for each in catalogues)
        return web.Response(status=410, text="\n\n".join(paragraphs).replace("`", ""))

    return Route("GET", "/", moved, None)
