"""What a plan limit's window is called, and when the present pace will use the limit up."""

from typing import Literal

from tray_monitor.core.records import MINUTE_US, PlanLimit, nominal_minutes

Unit = Literal["week", "days", "hours", "minutes"]

_DAY_MINUTES = 24 * 60

# Shares of the window.
_ENOUGH_PASSED = 0.1
_ENOUGH_PASSED_IF_HALF_USED = 0.02
_STALE_AFTER = 0.1


def window_length(window_minutes: int) -> tuple[Unit, int]:
    """Return a window's length as the largest unit that fits, and a count of that unit."""
    minutes = nominal_minutes(window_minutes)
    if minutes == 7 * _DAY_MINUTES:
        return "week", 1
    if minutes % _DAY_MINUTES == 0:
        return "days", minutes // _DAY_MINUTES
    return ("minutes", minutes) if minutes % 60 else ("hours", minutes // 60)


def reached_at_us(limit: PlanLimit, now_us: int) -> int | None:
    """When the average pace since the window began will reach 100%, if that is after now and before the reset.

    It needs only the latest report, so a PC and its server agree.
    """
    if limit.resets_at_us is None or not 0 < limit.used_percent < 100:
        return None
    window_us = nominal_minutes(limit.window_minutes) * MINUTE_US
    passed_us = window_us - (limit.resets_at_us - limit.at_us)
    enough = _ENOUGH_PASSED_IF_HALF_USED if limit.used_percent >= 50 else _ENOUGH_PASSED
    if passed_us < enough * window_us or abs(now_us - limit.at_us) > _STALE_AFTER * window_us:
        return None
    reached_us = limit.at_us + passed_us * (100 - limit.used_percent) / limit.used_percent
    return round(reached_us) if now_us < reached_us < limit.resets_at_us else None


def forecast_ends_us(limit: PlanLimit, now_us: int) -> int | None:
    """Return when the limit's present forecast will have passed or grown stale, if no new report comes."""
    stale_us = limit.at_us + round(_STALE_AFTER * nominal_minutes(limit.window_minutes) * MINUTE_US)
    return None if (reached_us := reached_at_us(limit, now_us)) is None else min(reached_us, stale_us)
