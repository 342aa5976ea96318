"""The routes that read. Each query runs off the event loop, on a connection of its own, so that no hook waits."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Annotated, Literal, NamedTuple, TypeVar

from aiohttp import web
from msgspec import Meta, Struct

from tray_monitor.core.frontend import Snapshot
from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.records import Conversation, State
from tray_monitor.core.usage_query import MAX_DAYS, Grouping, Step, UsageQuery, read_date
from tray_monitor.store.database import Database
from tray_monitor.store.history_filter import HistoryQuery
from tray_monitor.store.search import Query
from tray_monitor.system.home import Home
from tray_monitor.web import documents
from tray_monitor.web.document_parts import Document, View, as_stored
from tray_monitor.web.guard import READERS, Route, answer, read_query, refusal
from tray_monitor.web.spreadsheet import usage_csv
from tray_monitor.web.usage_document import usage_document

Result = TypeVar("Result")


class _ListQuery(Struct):
    all: bool = False


class _HistoryParameters(Struct):
    limit: Annotated[int, Meta(ge=1)] | None = None
    agent: str = ""
    project: str = ""
    state: State | None = None
    since: str | None = None
    until: str | None = None
    q: Annotated[str, Meta(max_length=200)] = ""


class _UsageParameters(Struct):
    by: Grouping = "day"
    since: str | None = None
    until: str | None = None
    days: Annotated[int, Meta(ge=1, le=MAX_DAYS)] | None = None
    step: Step | None = None
    limit: Annotated[int, Meta(ge=1)] | None = None
    format: Literal["json", "csv"] = "json"


class Others(NamedTuple):
    """On a PC, the other machines' current conversations, and a way to get more about one from the server."""

    conversations: Callable[[], Sequence[Conversation]]
    fetch: Callable[[str], Awaitable[Document]]


def read_routes(
    home: Home,
    now_us: Callable[[], int],
    view: View = as_stored,
    others: Others | None = None,
    *,
    pc: Callable[[], Snapshot] | None = None,
    server: Callable[[], Snapshot] | None = None,
) -> list[Route]:
    """`pc` or `server` gives the present state of whichever serves these routes."""
    # These may wait for the price table, and must not take the threads that transcripts and other pages need.
    pricing = ThreadPoolExecutor(2, "pricing")

    async def read(query: Callable[[Database], Result], threads: Executor | None = None) -> Result:
        def run() -> Result:
            with Database.reading(home) as database:
                return query(database)

        return await asyncio.get_running_loop().run_in_executor(threads, run)

    async def conversations(request: web.Request) -> web.Response:
        ended = read_query(request, _ListQuery).all
        document = await read(partial(documents.conversations_document, include_ended=ended, view=view))
        shown = (each for each in (others.conversations() if others else ()) if ended or not each.ended)
        document["conversations"] += map(documents.conversation_document, shown)
        return answer(document)

    async def conversation(request: web.Request) -> web.Response:
        key = request.match_info["key"]
        if others and any(each.key == key for each in others.conversations()):
            return answer(await others.fetch(f"/api/v1/conversations/{key}"))
        snapshot = pc() if pc else None
        document = await read(lambda database: documents.detail_document(database, key, view, snapshot), pricing)
        return answer(document) if document else refusal(404, Message("no_such_conversation"))

    async def search(request: web.Request) -> web.Response:
        query = read_query(request, Query)
        return answer(await read(lambda database: documents.search_document(database, query, view)))

    async def history(request: web.Request) -> web.Response:
        asked = read_query(request, _HistoryParameters)
        since, until = read_date("since", asked.since), read_date("until", asked.until)
        query = HistoryQuery(asked.limit, asked.agent, asked.project, asked.state, since, until, asked.q)
        return answer(await read(partial(documents.history_document, query=query, now_us=now_us())))

    async def usage(request: web.Request) -> web.Response:
        try:
            asked = read_query(request, _UsageParameters)
        except UserError as error:
            raise UserError("bad_query", cause=error.message) from error
        since, until = read_date("since", asked.since), read_date("until", asked.until)
        query = UsageQuery(asked.by, since, until, asked.days, asked.step, asked.limit)
        make = partial(usage_document, query=query, now_us=now_us(), view=view, server=server() if server else None)
        if asked.format == "csv":
            body = await read(lambda database: usage_csv(make(database, only_table=True)), pricing)
            return web.Response(body=body, content_type="text/csv", charset="utf-8")
        return answer(await read(make, pricing))

    return [
        Route("GET", "/api/v1/conversations", conversations, READERS),
        Route("GET", "/api/v1/conversations/{key}", conversation, READERS),
        Route("GET", "/api/v1/search", search, READERS),
        Route("GET", "/api/v1/history", history, READERS),
        Route("GET", "/api/v1/usage", usage, READERS),
    ]
