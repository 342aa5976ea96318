"""Requests to the server. Every failure is a LinkError that says why."""

from collections.abc import AsyncGenerator
from typing import Self, TypeVar

import aiohttp
import msgspec
from yarl import URL

from tray_monitor.core.excerpts import plain
from tray_monitor.core.messages import UserError
from tray_monitor.system.outbound import (
    NETWORK_ERRORS,
    explain,
    open_session,
    proxy_refusal,
    read_at_most,
    wait_asked_s,
)

Shape = TypeVar("Shape")

_MAX_ANSWER_BYTES = 8 * 1024 * 1024
# The server sends an event at least every 15 s.
_STREAM_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=45)


class LinkError(UserError):
    def __init__(self, message: str, *, status: int | None = None, retry_after_s: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after_s = retry_after_s


class _Refusal(msgspec.Struct):
    error: str


class ServerClient:
    def __init__(self, url: URL, proxy: str, token: str | None = None) -> None:
        self.url = url
        self.headers = {"Content-Type": "application/json"}  # For each `request`.
        self._session = open_session(url, proxy, token)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._session.close()

    async def request(
        self,
        method: str,
        path: str,
        body: object,
        shape: type[Shape],
        *,
        also: int = 200,
        headers: dict[str, str] | None = None,
    ) -> Shape:
        """`also` is a second status whose body has that shape."""
        data = None if body is None else msgspec.json.encode(body)
        headers = self.headers | (headers or {})
        try:
            async with self._session.request(
                method, self._address(path), data=data, headers=headers, allow_redirects=False
            ) as response:
                if response.status not in (200, also):
                    raise await self._refusal(response)
                return self._decode(await read_at_most(response, _MAX_ANSWER_BYTES), shape)
        except NETWORK_ERRORS as error:
            raise LinkError(explain(error, self.url)) from error

    async def events(self, path: str, shape: type[Shape], body: object = None) -> AsyncGenerator[Shape, None]:
        method, data = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))
        try:
            async with self._session.request(
                method, self._address(path), data=data, timeout=_STREAM_TIMEOUT, allow_redirects=False
            ) as response:
                if response.status != 200:
                    raise await self._refusal(response)
                unfinished = b""
                async for chunk in response.content.iter_any():
                    *lines, unfinished = (unfinished + chunk).split(b"\n")
                    if len(unfinished) > _MAX_ANSWER_BYTES:
                        raise LinkError(f"{self.url} sent an event that is too large.")
                    for line in lines:
                        if line.startswith(b"data:"):
                            yield self._decode(line.removeprefix(b"data:"), shape)
        except NETWORK_ERRORS as error:
            raise LinkError(explain(error, self.url)) from error

    def _address(self, path: str) -> URL:
        return self.url.with_path(self.url.path.rstrip("/") + path)

    def _decode(self, data: bytes, shape: type[Shape]) -> Shape:
        try:
            return msgspec.json.decode(data, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise LinkError(f"{self.url} does not answer like a Tray Monitor server.") from error

    async def _refusal(self, response: aiohttp.ClientResponse) -> LinkError:
        status, retry_after_s = response.status, wait_asked_s(response.headers.get("Retry-After", ""))
        if status == 407:
            return LinkError(proxy_refusal(response))
        try:
            message = plain(self._decode(await read_at_most(response, _MAX_ANSWER_BYTES), _Refusal).error) or ""
        except LinkError:
            # It comes from something in between, whose 401 does not mean that our token was revoked.
            message = f"{self.url} answered HTTP {status}. Is that the server's address, and is it running?"
            return LinkError(message, status=None if status == 401 else status, retry_after_s=retry_after_s)
        return LinkError(message, status=status, retry_after_s=retry_after_s)
