"""Tells a thread's own turns from those of its parent, which older forks and subagents begin with, stamped anew."""

from functools import lru_cache
from pathlib import Path

from tray_monitor.agents.codex.folder import find_rollout
from tray_monitor.agents.codex.meta import made_ms
from tray_monitor.agents.codex.row import Tokens, decode_count
from tray_monitor.agents.fields import Fields

_TYPE_WITHIN_BYTES = 512
_MAX_LINE_BYTES = 64 * 1024

Mark = tuple[int | None, int | None, int | None]


def began_before(turn: Fields, thread: str) -> bool | None:
    """Whether a turn is older than the thread in whose rollout it stands. None if their ids do not say."""
    thread_ms, turn_ms = made_ms(thread), made_ms(turn.id("turn_id") or "")
    if thread_ms is None:
        return None
    if turn_ms is not None:
        return turn_ms < thread_ms
    started_s = turn.count("started_at")
    return True if started_s and started_s < thread_ms // 1000 else None


def mark_of(totals: Tokens) -> Mark:
    return (totals.input_tokens, totals.cached_input_tokens, totals.output_tokens)


def totals_reached(folder: Path, thread: str, own: Path) -> frozenset[Mark]:
    """Every running total in a thread's rollout, unless that is the reader's `own`. Empty if that is gone. Blocks."""
    try:
        path = find_rollout(folder, thread)
        return (
            _totals_in(path, path.stat().st_size) if path and path.name != own.name and path.is_file() else frozenset()
        )
    except OSError:
        return frozenset()


@lru_cache(maxsize=2)  # One parent may have hundreds of subagents.
def _totals_in(path: Path, size: int) -> frozenset[Mark]:
    marks = set()
    with path.open("rb") as file:
        while line := file.readline(_MAX_LINE_BYTES):
            if line.find(b'"token_count"', 0, _TYPE_WITHIN_BYTES) > 0:
                snapshot = decode_count(line).payload
                if snapshot and snapshot.info and snapshot.info.total_token_usage:
                    marks.add(mark_of(snapshot.info.total_token_usage))
    return frozenset(marks)
