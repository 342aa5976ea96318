"""Checks each record that a machine sends, and stores it. A machine writes only its own."""

from datetime import date

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from tray_monitor.core import sync
from tray_monitor.core.excerpts import EXCERPT_CHARACTERS, excerpt
from tray_monitor.core.records import Conversation, PlanLimit, Usage
from tray_monitor.server.kin import Kin
from tray_monitor.store import answers, limits, old_sums, received, twins
from tray_monitor.store.database import Database

_MAX_CONVERSATION_BYTES = 32 * 1024
_MAX_COUNT = 10**12
_decode = msgspec.json.Decoder(sync.Record).decode


class Ingested(Struct):
    conversations: dict[str, Conversation | None] = field(default_factory=dict)  # None if no longer to be shown.
    new_alerts: list[sync.AlertRecord] = field(default_factory=list)
    for_phone: list[sync.AlertRecord] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    spenders: set[str] = field(default_factory=set)  # The conversations whose usage has changed.
    deleted: bool = False
    erased_from: list[str] = field(default_factory=list)  # The machines whose text or names were taken back.
    limits_changed: bool = False


def ingest(database: Database, batch: sync.Batch, earlier_ids: list[str], kin: Kin, result: Ingested) -> None:
    """Call it inside a transaction. `earlier_ids` are the same machine's, from databases that it has lost."""
    for raw in batch.records:
        try:
            record = _decode(raw)
            _check(record, batch.machine_id, len(raw))
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            result.rejected.append(str(error)[:200])
        else:
            if admitted := kin.admit(_brought_up_to_date(record, batch)):
                _store(database, batch, earlier_ids, admitted, result)
            while kin.withdrawn:
                result.conversations[kin.withdrawn.pop()] = None
    for key in result.spenders:
        old_sums.settle(database, key)


def _brought_up_to_date(record: sync.Record, batch: sync.Batch) -> sync.Record:
    """A PC of the first protocol sends whole timelines, and masks fewer kinds of secret."""
    match record:
        case sync.TimelineRecord(key, changes):
            is_cut_short = len(changes) == sync.MAX_TIMELINE_CHANGES
            return sync.StretchRecord(key, changes[0].at_us if is_cut_short else 0, changes)
        case sync.ConversationRecord(each) if batch.protocol == sync.FIRST_PROTOCOL:
            texts = {name: excerpt(getattr(each, name)) for name in ("title", "last_reply", "request", "error")}
            return replace(record, conversation=replace(each, **texts))
        case sync.AnswerRecord(old) if batch.protocol == sync.FIRST_PROTOCOL:
            return replace(record, answered=replace(old, request=excerpt(old.request), message=excerpt(old.message)))
    return record


def _store(
    database: Database, batch: sync.Batch, earlier_ids: list[str], record: sync.Record, result: Ingested
) -> None:
    match record:
        case sync.ResponseRecord() if not _is_counted_elsewhere(database, earlier_ids, record):
            received.put_response(database, record)
            result.spenders.add(record.key)
        case sync.OldSumRecord():
            received.put_old_sum(database, record)
            result.spenders.add(record.key)
        case sync.OwnerRecord():
            received.put_owner(database, batch.machine, record)
        case sync.ConversationRecord(conversation, hidden):
            if received.put_conversation(database, conversation, hidden=hidden):
                result.conversations[conversation.key] = None if hidden else conversation
        case sync.StretchRecord():
            received.put_stretch(database, record)
        case sync.AlertRecord():
            is_new, is_released = received.put_alert(database, record)
            result.new_alerts += [record] if is_new else []
            result.for_phone += [record] if is_released else []
        case sync.LimitRecord(limit):
            limits.save_limit(database, batch.machine_id, limit, 0)
            result.limits_changed = True
        case sync.AnswerRecord(answered):
            answers.put_answer(database, answered)
        case sync.DeletionRecord(key) if received.put_deletion(database, record):
            result.conversations[key], result.deleted = None, True


def _is_counted_elsewhere(database: Database, earlier_ids: list[str], record: sync.ResponseRecord) -> bool:
    """A machine that has lost its database reads its transcripts again, under a new id."""
    is_earlier = any(twins.has_response(database, id, record) for id in earlier_ids)
    return is_earlier or received.leave_to_another_machine(database, record)


def _check(record: sync.Record, machine_id: str, size: int) -> None:
    """Raises ValueError. Whatever passes must be safe to store, to sum and to show."""
    keys: list[str | None] = []
    match record:
        case sync.ResponseRecord():
            keys = [record.key]
            _check_purchase(record)
        case sync.OldSumRecord():
            keys = [record.key]
            _check_day(record.day)
            _check_usage(record.usage)
            _require(0 < record.count < _MAX_COUNT, "a count is out of range")
        case sync.ConversationRecord(each):
            keys = [msgspec.convert(each.key, sync.Key), each.machine_id]
            _require(size <= _MAX_CONVERSATION_BYTES, "the conversation is too large")
            _require(not each.ancestors, "process ids are not taken")
            _require(each.runs == 1 and not each.offline_state, "only the server sums up runs, or marks one offline")
            _check_times(each.since_us, each.started_us, each.updated_us, each.turn_started_us, each.active_us)
            _require(0 <= each.background < _MAX_COUNT and 0 <= each.subagents < _MAX_COUNT, "a count is out of range")
            _check_usage(each.usage or Usage())
            _check_progress(each)
        case sync.TimelineRecord(key, changes):
            keys = [key]
            _check_times(*(change.at_us for change in changes))
        case sync.StretchRecord(key, from_us, changes, until_us):
            keys = [key]
            is_within = (from_us <= each.at_us < (until_us or sync.LATEST_US) for each in changes)
            _require(all(is_within), "a state change is outside its stretch")
            _check_prompts(record)
        case sync.AlertRecord():
            keys = [record.uid, record.key]
            if record.limit:
                _check_limit(record.limit)
        case sync.LimitRecord(limit):
            _check_limit(limit)
        case sync.AnswerRecord(answered):
            keys = [answered.key]
        case sync.DeletionRecord(key) | sync.OwnerRecord(key):
            keys = [key]
    _require(all(key is None or key.startswith(machine_id) for key in keys), "the record is another machine's")


def _check_progress(conversation: Conversation) -> None:
    tasks, context = conversation.tasks, conversation.context
    _require(tasks is None or 0 <= tasks.done <= tasks.total < _MAX_COUNT, "a count of tasks is out of range")
    if context:  # It can overflow, but its share needs a size to divide by.
        _require(0 <= context.used < _MAX_COUNT and 0 < context.size < _MAX_COUNT, "the context is out of range")


def _check_prompts(stretch: sync.StretchRecord) -> None:
    for each in stretch.prompts:
        is_within = stretch.from_us <= each.at_us < (stretch.until_us or sync.LATEST_US)
        _require(is_within, "a prompt is outside its stretch")
        _require(0 < len(each.text) <= EXCERPT_CHARACTERS, "a prompt is not an excerpt")
        _require(each.queue_us is None and not each.by_timer, "a prompt has fields that stay on its PC")
        _check_times(each.turn_us)


def _check_purchase(record: sync.ResponseRecord) -> None:
    terms = record.terms
    _check_day(record.day)
    _check_usage(record.usage)
    _require(record.cache_write_1h <= (record.usage.cache_write or 0), "a token count is out of range")
    _require(record.web_searches < _MAX_COUNT, "a count is out of range")
    _require(all(len(name or "") <= 1200 for name in (terms.provider, terms.tier, terms.region)), "a name is too long")
    _require(not record.void or record.usage == Usage(), "a void response has tokens")


def _check_day(day: str) -> None:
    _require(date.fromisoformat(day).isoformat() == day, "the day is not a date")


def _check_limit(limit: PlanLimit) -> None:
    _check_times(limit.at_us, limit.resets_at_us)
    _require(0 < limit.window_minutes < 10**7, "the plan limit is out of range")
    _require(len(limit.agent) < 100 and len(limit.account or "") <= 1200, "a name in the plan limit is too long")


def _check_usage(counts: Usage) -> None:
    in_range = (count is None or 0 <= count < _MAX_COUNT for count in msgspec.structs.astuple(counts))
    _require(all(in_range), "a token count is out of range")


def _check_times(*times_us: int | None) -> None:
    _require(all(at_us is None or 0 <= at_us <= sync.LATEST_US for at_us in times_us), "a time is out of range")


def _require(condition: bool, cause: str) -> None:
    if not condition:
        raise ValueError(cause)
