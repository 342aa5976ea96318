"""When to alert, and when to hold an alert back."""

from msgspec import Struct
from msgspec.structs import astuple, replace

from tray_monitor.core.delivery import Outcome
from tray_monitor.core.describe import opaque_key
from tray_monitor.core.muting import muted_by
from tray_monitor.core.overview import group_of
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import MINUTE_US, SECOND_US, Alert, AlertKind, Conversation, PlanLimit, State
from tray_monitor.core.settings import Settings

NEWS_FOR_US = 30 * MINUTE_US  # After this, a result is no longer worth the phone.
_FRESH_US = MINUTE_US
_LIMIT_STEPS_PERCENT = (95, 80)


class Alerted(Struct, frozen=True, omit_defaults=True):
    """The last moment of each kind that has been dealt with. A late signal can move a moment back, never forward."""

    end_us: int = 0
    request_us: int = 0
    quiet_us: int = 0

    def moved_back(self, by_us: int) -> "Alerted":
        return Alerted(*(max(0, moment - by_us) for moment in astuple(self)))


class Situation(Struct, frozen=True):
    now_us: int
    minute_of_day: int
    settings: Settings
    paused: bool


def due_alert(progress: Progress, alerted: Alerted, now_us: int) -> tuple[AlertKind | None, Alerted]:
    if progress.provisional or progress.is_subagent:
        return None, alerted
    state, turn = progress.state, progress.turn
    if state is State.NEEDS_YOU and progress.since_us > alerted.request_us:
        return "needs_you", replace(alerted, request_us=progress.since_us)
    if state in (State.DONE, State.FAILED) and turn and turn.armed_us > alerted.end_us:
        kind: AlertKind = "done" if state is State.DONE else "failed"
        fresh = now_us - progress.since_us < _FRESH_US
        routine = kind == "done" and progress.routine
        return kind if fresh and not routine else None, replace(alerted, end_us=max(progress.since_us, turn.ended_us))
    if state is State.WORKING and progress.quiet_us > alerted.quiet_us:
        fresh = now_us - progress.quiet_us < _FRESH_US
        return "quiet" if fresh else None, replace(alerted, quiet_us=progress.quiet_us)
    return None, alerted


def group_for(conversation: Conversation) -> str:
    return opaque_key(*group_of(conversation))


def limit_group(machine_id: str, limit: PlanLimit) -> str:
    return opaque_key(machine_id, *map(str, limit.window))


def still_holds(kind: AlertKind, conversation: Conversation | None) -> bool:
    """Whether the conversation is still as an alert of this kind said, and the user has not dealt with it."""
    if conversation is None or conversation.seen or conversation.offline_state:
        return False
    if kind == "quiet":
        is_quiet = conversation.state is State.WORKING if conversation.quiet is None else conversation.quiet
        return is_quiet and not conversation.ended
    return conversation.state == kind


def is_stale(alert: Alert, now_us: int) -> bool:
    """Whether an alert has waited too long for the phone. A request is worth sending for as long as it holds."""
    return alert.kind != "needs_you" and now_us - alert.at_us > NEWS_FOR_US


def limit_step(limit: PlanLimit, now_us: int) -> int:
    """The highest alerting percentage that this window has reached, or 0."""
    if not limit.is_current(now_us):
        return 0
    return next((step for step in _LIMIT_STEPS_PERCENT if limit.used_percent >= step), 0)


def is_same_window(old: PlanLimit, new: PlanLimit) -> bool:
    if old.resets_at_us is None or new.resets_at_us is None:
        return new.used_percent >= old.used_percent
    # Reset times drift a little between reports, but a new window cannot begin before the old one ends.
    return new.at_us < old.resets_at_us


def reason_to_hold(alert: Alert, situation: Situation) -> Outcome | None:
    settings = situation.settings
    wanted = {
        "needs_you": settings.notify_needs_you,
        "quiet": settings.notify_needs_you,
        "done": settings.notify_done,
        "failed": settings.notify_failed,
        "limit": settings.notify_limits,
    }
    if situation.paused:
        return Outcome.PAUSED
    if settings.is_quiet_at(situation.minute_of_day):
        return Outcome.QUIET_HOURS
    if not wanted[alert.kind]:
        return Outcome.TURNED_OFF
    conversation = alert.conversation
    if conversation is None:
        return None
    if muted_by(conversation, settings.muted_projects):
        return Outcome.MUTED
    if conversation.scripted and not settings.notify_scripted:
        return Outcome.SCRIPTED
    if alert.kind == "done" and conversation.turn_started_us is not None:
        # A turn whose start was never seen has no length.
        length_us = conversation.since_us - conversation.turn_started_us
        if 0 < length_us < settings.skip_turns_under_s * SECOND_US:
            return Outcome.SHORT_TURN
    return None
