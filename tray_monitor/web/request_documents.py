"""The public JSON documents of the requests that can be answered."""

import asyncio
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from functools import partial
from weakref import WeakKeyDictionary

from aiohttp import web

from tray_monitor.core.answers import Ask, Content, PresentFile, WriteOnPc
from tray_monitor.core.messages import Message
from tray_monitor.core.short_requests import fits_whole
from tray_monitor.system.background import in_background
from tray_monitor.web.document_parts import Document, iso_time
from tray_monitor.web.guard import refusal

REQUESTS_ROUTE = "/api/v1/conversations/{key}/requests"
SHORT_REQUESTS_ROUTE = "/api/v1/requests"
ANSWER_ROUTE = "/api/v1/requests/{id}/answer"

_PLAIN_VIEW: Document = {"plan": None, "plan_blocks": None, "diffs": (), "in_diffs": (), "replaces": None}
# A page asks again after every change. A view goes when its request does, so no text outlives that.
_views = WeakKeyDictionary[Ask, Future[Document]]()


async def requests_document(asks: Iterable[Ask], *, sign_in_again: bool = False) -> Document:
    return {"requests": [await _request_document(ask) for ask in asks], "sign_in_again": sign_in_again}


async def short_requests_document(asks: Sequence[Ask], *, sign_in_again: bool = False) -> Document:
    """List the short requests whole, and every request's digest, which tells a page when to fetch a long one again."""
    document = await requests_document(filter(_is_short, asks), sign_in_again=sign_in_again)
    return document | {"waiting": [{"id": ask.id, "key": ask.key, "digest": ask.digest} for ask in asks]}


def refused_answer(why: Message) -> web.Response:
    """A message's limit depends on the request, so it is found too long only after its body has been read."""
    return refusal(400 if why.code == "field_too_long" else 409, why)


async def _request_document(ask: Ask) -> Document:
    content, form = ask.content, ask.content.layout
    document: Document = {
        "id": ask.id,
        "key": ask.key,
        "digest": ask.digest,
        "expires_at": iso_time(ask.expires_us),
        "kind": form.kind,
        "tool": content.tool,
        "no_allow": content.why_no_allow,
        "parts": content.parts,
        "folder": content.folder,
        "subagent": content.subagent,
        "questions": form.questions,
        "message_limit": form.message_limit,
        "short": _is_short(ask),
    }
    if not (form.plan or form.edits or form.write):
        return document | _PLAIN_VIEW
    if ask not in _views:
        _views[ask] = in_background(partial(_make_view, content, _present_file(ask)))
    return document | _PLAIN_VIEW | await asyncio.wrap_future(_views[ask])


def _make_view(content: Content, present: PresentFile | None) -> Document:
    from tray_monitor.web.request_views import view_of  # An app that shows no such request never needs its libraries.

    return view_of(content, present)


def _is_short(ask: Ask) -> bool:
    """What a write replaces is part of it, so only one that is known to replace nothing is short."""
    is_all_there = not ask.content.layout.write or _present_file(ask) == PresentFile("nothing")
    return is_all_there and fits_whole(ask.content)


def _present_file(ask: Ask) -> PresentFile | None:
    return ask.present if isinstance(ask, WriteOnPc) else None
