"""The fields that are read of the rows that have tokens in Codex's rollout."""

from msgspec import Struct

from tray_monitor.agents.fields import Fields
from tray_monitor.agents.shapes import Count, Id, Moment, RowDecoder
from tray_monitor.core.records import Usage


class Tokens(Struct, gc=False, omit_defaults=True):
    """The cache is part of the input, and reasoning part of the output."""

    input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    cached_input_tokens: Count | None = None
    output_tokens: Count | None = None

    def as_usage(self) -> Usage:
        total, written, read = self.input_tokens, self.cache_write_input_tokens, self.cached_input_tokens
        uncached = None if total is None else max(0, total - (written or 0) - (read or 0))
        return Usage(uncached, written, read, self.output_tokens)


class Record(Struct, gc=False):
    response_id: Id | None = None
    thread_id: Id | None = None
    session_id: Id | None = None
    model: Id | None = None
    usage: Tokens | None = None


class RecordRow(Struct, gc=False):
    """`token_usage_record`: one response."""

    timestamp: Moment | None = None
    payload: Record | None = None


class Totals(Struct, gc=False):
    total_token_usage: Tokens | None = None
    last_token_usage: Tokens | None = None
    model: Id | None = None


class Unread(Struct, gc=False):
    pass


class Snapshot(Struct, gc=False):
    info: Totals | None = None
    rate_limits: Unread | None = None


class CountRow(Struct, gc=False):
    """`token_count`: the thread's running totals, which Codex also repeats when nothing was bought."""

    timestamp: Moment | None = None
    payload: Snapshot | None = None


decode_record = RowDecoder(RecordRow)
decode_count = RowDecoder(CountRow)


def row_type(row: Fields) -> str | None:
    kind = row.text("type")
    return row.child("payload").text("type") if kind in ("event_msg", "response_item") else kind
