"""Puts the cause of a failed turn into words, where an agent gives only a code."""

from tray_monitor.core.messages import Message

_CODES = ("rate_limit",)


def failure_code(error: str | None) -> str | None:
    return error if error in _CODES else None


def failure_words(error: str | None) -> Message | str | None:
    """Any error that is no known code is the agent's own sentence."""
    return Message(f"failure_{code}") if (code := failure_code(error)) else error
