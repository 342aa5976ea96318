"""Tells the changes of a setting that are safe to apply at once from those that a half-written file could cause."""

from msgspec.structs import asdict, replace

from tray_monitor.core.settings import Settings

_STRICT_WHEN_ON = ("hide_text", "status_only")
_STRICT_WHEN_OFF = (
    *("notify_needs_you", "notify_done", "notify_failed", "notify_limits", "notify_scripted"),
    *("send_names", "ntfy_excerpts", "answer_on_pc", "answer_from_phones", "answer_subagents"),
    "update_prices_daily",
)
_PHONE_STRICTEST_FIRST = ("never", "away", "always")


def with_quieter_alerts(old: Settings, new: Settings) -> Settings:
    """Return `old`, but hiding, muting and keeping from the phone whatever `new` does too."""
    stricter = without_loosening(old, new)
    return replace(
        old,
        hide_text=stricter.hide_text,
        phone=stricter.phone,
        muted_projects=tuple(dict.fromkeys((*old.muted_projects, *new.muted_projects))),
    )


def without_loosening(old: Settings, new: Settings) -> Settings:
    """Return `new`, but keep the `old` value where the new one shows, sends or erases more, or is the default."""
    defaults = asdict(Settings())
    values = {name: getattr(old, name) if value == defaults[name] else value for name, value in asdict(new).items()}
    values |= {name: getattr(old, name) or getattr(new, name) for name in _STRICT_WHEN_ON}
    values |= {name: getattr(old, name) and getattr(new, name) for name in _STRICT_WHEN_OFF}
    return replace(
        Settings(**values),
        phone=min(old.phone, new.phone, key=_PHONE_STRICTEST_FIRST.index),
        muted_projects=tuple(dict.fromkeys((*new.muted_projects, *old.muted_projects))),
        quiet_hours=old.quiet_hours or new.quiet_hours,
        keep_days=max(old.keep_days, new.keep_days) if old.keep_days and new.keep_days else 0,
    )
