"""Routes that read a conversation's reply, changed files and resume command on demand. Only the PC has them."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from aiohttp import web
from msgspec import Struct

from tray_monitor.core.messages import Message
from tray_monitor.core.parts import Clock
from tray_monitor.core.records import Conversation
from tray_monitor.store.database import read_aside
from tray_monitor.system.background import ends_within, in_background
from tray_monitor.system.home import Home
from tray_monitor.system.live_settings import LiveSettings
from tray_monitor.tracking.accounts import Accounts
from tray_monitor.web.document_parts import Document
from tray_monitor.web.guard import AT_THE_PC, Route, answer, read_query, refusal

DRIVE_TIMEOUT_S = 10


class _Query(Struct):
    formatted: bool = False


def recall_routes(
    home: Home,
    accounts: Accounts,
    settings: LiveSettings,
    elsewhere: Callable[[], Sequence[Conversation]],
    clock: Clock,
) -> list[Route]:
    """`elsewhere` lists the other machines' conversations."""
    reads = _Reads()

    async def serve(request: web.Request) -> web.Response:
        # An app whose pages nobody opens does not pay for these modules.
        from tray_monitor.api import recall_documents
        from tray_monitor.tracking.recalling.subject import load_subject

        key, part, query = request.match_info["key"], request.path.rpartition("/")[2], read_query(request, _Query)
        connected = await accounts.current()
        subject = await read_aside(home, lambda database: load_subject(database, key, connected, clock()))
        if subject is None:
            if any(each.key == key for each in elsewhere()):
                return refusal(409, Message("only_on_its_pc"))
            return refusal(404, Message("no_such_conversation"))
        shown = None if settings().hide_text else subject
        makers: dict[str, Callable[[], Document]] = {
            "reply": lambda: recall_documents.reply_document(shown, clock(), with_blocks=query.formatted),
            "files": lambda: recall_documents.files_document(shown),
            "resume": lambda: recall_documents.resume_document(shown),
        }
        document = await reads.run(request.path, makers[part])
        return answer(document) if document else refusal(503, Message("transcript_stalled"))

    return [
        Route("GET", f"/api/v1/conversations/{{key}}/{part}", serve, AT_THE_PC) for part in ("reply", "files", "resume")
    ]


class _Reads:
    """Runs reads on threads of their own, one at a time for each address, so that a stalled drive collects no more."""

    def __init__(self) -> None:
        self._running: dict[str, Future[Document]] = {}

    async def run(self, address: str, read: Callable[[], Document]) -> Document | None:
        """Return None if it takes too long."""
        deadline_s = time.monotonic() + DRIVE_TIMEOUT_S
        while (earlier := self._running.get(address)) and not earlier.done():
            if not await ends_within(earlier, deadline_s - time.monotonic()):
                return None
        self._running[address] = own = in_background(read, "recall")
        has_ended = await ends_within(own, deadline_s - time.monotonic())
        self._running = {name: each for name, each in self._running.items() if not each.done()}
        return own.result() if has_ended else None
