"""What a thread of Codex's bought, from the rows of its rollout.

Newer versions write a `token_usage_record` for each response, and then a `token_count` with the running totals. Older
ones write only the totals. One rollout can have both kinds, since a thread is resumed by whichever version is at hand.
"""

import tomllib
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple

from tray_monitor.agents.agent import Reading
from tray_monitor.agents.codex import replay
from tray_monitor.agents.codex.meta import forked_from, replays
from tray_monitor.agents.codex.row import CountRow, RecordRow, Tokens
from tray_monitor.agents.fields import Fields
from tray_monitor.agents.shapes import time_us
from tray_monitor.core.records import Response, Terms

_STANDARD = (None, "default", "standard", "auto")
_CHEAPER = "flex"
_NOTHING = Tokens()


class _Thread(Struct, omit_defaults=True):
    """What the rows so far have said. It is kept in the file's notes."""

    id: str | None = None
    parent: str | None = None  # Whose rows it may begin with.
    is_fork: bool = False
    is_replay: bool | None = False  # Of the present turn. None if that is not known.
    turn: str | None = None
    model: str | None = None
    provider: str | None = None
    tier: str | None = None
    has_tier: bool = False
    totals: Tokens | None = None
    resets: int = 0  # How often the totals have started again.
    is_recorded: bool = False  # The next rise of the totals is a response that has had its record.
    counted: tuple[str, Tokens] | None = None  # This turn's last response that was taken from the totals.


class Purchases:
    def __init__(self, reading: Reading, folder: Callable[[], Path]) -> None:
        self._reading, self._folder = reading, folder
        self._thread = reading.recall("purchases", _Thread)

    def keep(self) -> None:
        self._reading.keep("purchases", self._thread)

    def read_meta(self, meta: Fields) -> None:
        thread, id = self._thread, meta.id("id")
        if thread.id is None:
            thread.id, thread.parent, thread.provider = id, replays(meta), meta.id("model_provider")
            thread.is_fork, thread.is_replay = bool(forked_from(meta)), None if thread.parent else False
        elif id != thread.id and thread.parent is None and thread.totals is None:
            thread.parent, thread.is_replay = id, None

    def read_turn(self, turn: Fields) -> None:
        """A `task_started` or a `turn_context`."""
        thread, id = self._thread, turn.id("turn_id")
        thread.model = turn.id("model") or thread.model
        if "service_tier" in turn:
            thread.tier, thread.has_tier = _tier(turn), True
        if id is None or id != thread.turn:
            thread.turn, thread.counted = id, None
            if thread.is_replay is not False:
                thread.is_replay = replay.began_before(turn, thread.id or "")

    def read_settings(self, event: Fields) -> None:
        thread, settings = self._thread, event.child("thread_settings")
        thread.model = settings.id("model") or thread.model
        thread.provider = settings.id("model_provider_id") or thread.provider
        # Codex leaves the standard tier out of a full list of settings.
        if "service_tier" in settings or "model_provider_id" in settings:
            thread.tier, thread.has_tier = _tier(settings), True

    def read_record(self, row: RecordRow) -> None:
        thread, record = self._thread, row.payload
        if not (record and record.response_id and record.usage) or record.usage == _NOTHING:
            return
        id, supersedes = record.response_id, None
        if thread.counted and thread.counted[1] == record.usage:  # Its totals were written first.
            id, supersedes = thread.counted[0], id
        thread.is_recorded, thread.counted = supersedes is None, None
        conversation = self._reading.report.conversation
        is_own = record.thread_id in (None, thread.id) or thread.id is None
        copied = not is_own or record.session_id not in (None, conversation, thread.id)
        at_us = time_us(row.timestamp) or self._reading.now_us
        self._add(id, at_us, record.model, record.usage, copied, supersedes)

    def read_count(self, row: CountRow) -> None:
        thread, info = self._thread, row.payload.info if row.payload else None
        if info is None:
            return
        before, totals, last = thread.totals, info.total_token_usage, info.last_token_usage
        if totals is not None:
            if totals == before:
                return  # A repeat, or the estimate that follows a compaction.
            thread.totals = totals
            if before and (totals.input_tokens or 0) < (before.input_tokens or 0):
                thread.resets, before = thread.resets + 1, None
            last = last or _rise(before or _NOTHING, totals)
        if not (last and (last.input_tokens or last.output_tokens)):
            return
        if thread.is_recorded:
            thread.is_recorded = False
        elif not self._is_inherited(totals, is_first=before is None):
            at_us = time_us(row.timestamp) or self._reading.now_us
            place = f"{thread.resets}/{totals.input_tokens}/{totals.output_tokens}" if totals else at_us
            id = f"{thread.id or self._reading.path.stem}/{place}"
            thread.counted = (id, last)
            self._add(id, at_us, info.model, last, copied=False, supersedes=None)

    def _is_inherited(self, totals: Tokens | None, is_first: bool) -> bool:
        thread = self._thread
        if thread.is_replay or thread.parent is None or totals is None:
            return bool(thread.is_replay)
        # Even with no rows replayed, a fork starts from its parent's totals, and may repeat them.
        may_repeat_parent = is_first and not thread.resets and thread.is_fork
        if (thread.is_replay is None or may_repeat_parent) and replay.mark_of(totals) in self._parents_totals:
            return True
        thread.is_replay = False
        return False

    @cached_property
    def _parents_totals(self) -> frozenset[replay.Mark]:
        return replay.totals_reached(self._folder(), self._thread.parent or "", self._reading.path)

    def _add(
        self, id: str, at_us: int, model: str | None, tokens: Tokens, copied: bool, supersedes: str | None
    ) -> None:
        thread = self._thread
        tier, partial = (thread.tier, False) if thread.has_tier else self._tier_by_configuration(at_us)
        terms = _terms(thread.provider, tier, partial)
        response = Response(id, at_us, model or thread.model, tokens.as_usage(), False, copied, terms, 0, 0, supersedes)
        self._reading.report.responses.append(response)

    def _tier_by_configuration(self, at_us: int) -> tuple[str | None, bool]:
        """For a rollout that names none. With whether the response may have been dearer than that."""
        tier, since_us = self._configured_tier
        if tier is None or at_us >= since_us:
            return tier, False
        return tier if tier == _CHEAPER else None, True  # The file has changed since.

    @cached_property
    def _configured_tier(self) -> tuple[str | None, int]:
        path = self._folder() / "config.toml"
        try:
            changed_ns = path.stat().st_mtime_ns
            return _tier_in(path, changed_ns), changed_ns // 1_000_000 * 1000
        except (OSError, ValueError, RecursionError):
            return None, 0


@lru_cache(maxsize=8)
def _tier_in(path: Path, changed_ns: int) -> str | None:
    settings = Fields(tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else None)
    profile = settings.child("profiles").child(settings.text("profile") or "")
    return _tier(profile if "service_tier" in profile else settings)


def _tier(settings: Fields) -> str | None:
    tier = settings.id("service_tier")
    return None if tier in _STANDARD else "priority" if tier == "fast" else tier


@lru_cache(maxsize=64)
def _terms(provider: str | None, tier: str | None, partial: bool) -> Terms:
    return Terms(None if provider == "openai" else provider, tier, None, partial)


def _rise(before: Tokens, after: Tokens) -> Tokens:
    pairs = zip(astuple(before), astuple(after), strict=True)
    return Tokens(*(None if now is None else max(0, now - (then or 0)) for then, now in pairs))
