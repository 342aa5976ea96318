"""The public JSON document of the requests that can be answered."""

from collections.abc import Iterable

from msgspec.structs import asdict

from tray_monitor.core.answers import Ask
from tray_monitor.web.document_parts import Document, iso_time

REQUESTS_ROUTE = "/api/v1/conversations/{key}/requests"
ANSWER_ROUTE = "/api/v1/requests/{id}/answer"


def requests_document(asks: Iterable[Ask], *, sign_in_again: bool = False) -> Document:
    requests = [
        {"id": ask.id, "digest": ask.digest, "expires_at": iso_time(ask.expires_us)} | asdict(ask.content)
        for ask in asks
    ]
    return {"requests": requests, "sign_in_again": sign_in_again}
