"""When an alert goes to the phone. docs/phone.md has the same rules as a table."""

from typing import Protocol

from msgspec import Struct

from tray_monitor.core.alerts import reason_to_hold
from tray_monitor.core.records import MINUTE_US, SECOND_US, Alert, AlertKind, Conversation, State
from tray_monitor.core.settings import Settings

AT_THE_PC = "suppressed: at the PC"
GATHERING = "held: to be summed up"
SUMMED_UP = "suppressed: summed up in a later alert"
DEALT_WITH = "suppressed: withdrawn before it was shown"

# After this, a result that the user sat beside is no longer news.
NEWS_FOR_US = 30 * MINUTE_US
_GATHER_US = 30 * SECOND_US
_BETWEEN_SUMS_US = 5 * MINUTE_US


class UserActivity(Struct, frozen=True):
    idle_s: float  # Since the last key or movement of the mouse.
    locked: bool


class Pc(Protocol):
    """What the operating system knows and does. Called on the collector's thread only."""

    def presence(self) -> UserActivity | None: ...

    def keep_awake(self, wanted: bool) -> None: ...


class Situation(Struct, frozen=True):
    now_us: int
    minute_of_day: int
    settings: Settings
    paused: bool
    at_pc: bool


class Verdict(Struct, frozen=True):
    trace: str
    sends: bool = False
    waits: bool = False  # To be judged again, for as long as the alert holds.


def is_present(presence: UserActivity | None, settings: Settings) -> bool:
    return presence is not None and not presence.locked and presence.idle_s < settings.away_after_s


def judge(alert: Alert, situation: Situation, *, trace: str | None = None, not_before_us: int = 0) -> Verdict:
    """`trace` is the last verdict's, if the alert has been waiting."""
    settings, age_us = situation.settings, situation.now_us - alert.at_us
    if trace and alert.kind != "needs_you" and age_us > NEWS_FOR_US:
        return Verdict(trace if trace == AT_THE_PC else "suppressed: no longer news")
    if reason := _reason_to_hold(alert, situation):
        return Verdict(f"suppressed: {reason}")
    if is_scripted(alert) and alert.kind != "failed":
        return Verdict("suppressed: scripted runs send only failures")
    if situation.now_us < not_before_us:
        return Verdict(GATHERING, waits=True)
    if settings.phone == "always":
        return Verdict("sent", sends=True)
    if not situation.at_pc:
        return Verdict("sent: unseen when the PC was left" if trace == AT_THE_PC else "sent: away from the PC", True)
    if alert.kind == "needs_you" and age_us >= settings.unanswered_after_s * SECOND_US:
        return Verdict("sent: still unanswered", sends=True)
    return Verdict(AT_THE_PC, waits=alert.kind != "limit")


def is_scripted(alert: Alert) -> bool:
    return alert.conversation is not None and alert.conversation.scripted


def sum_due_us(first_failure_us: int, last_sum_us: int | None) -> int:
    """When a project's scripted failures may go out as one."""
    return max(first_failure_us + _GATHER_US, 0 if last_sum_us is None else last_sum_us + _BETWEEN_SUMS_US)


def is_current(kind: AlertKind, conversation: Conversation) -> bool:
    """Whether the conversation is still as an alert of this kind said, and the user has not dealt with it."""
    return conversation.state == (State.WORKING if kind == "quiet" else kind) and not conversation.seen


def would_miss(conversation: Conversation, situation: Situation) -> bool:
    """Whether the phone should hear of it if this conversation's machine fell silent now."""
    if conversation.state not in (State.WORKING, State.NEEDS_YOU) or conversation.provisional:
        return False
    return _reason_to_hold(Alert(0, "failed", situation.now_us, "", conversation), situation) is None


def _reason_to_hold(alert: Alert, situation: Situation) -> str | None:
    if situation.settings.phone == "never":
        return "turned off in the settings"
    return reason_to_hold(alert, situation.settings, situation.paused, situation.minute_of_day)
