"""Turns another machine's refusal back into a message, so that its reader gets it in the reader's own language."""

from tray_monitor.core.excerpts import plain
from tray_monitor.core.messages import Message
from tray_monitor.text import catalogue


def relayed_refusal(code: str, sentence: str, quoting_code: str) -> Message:
    """The sentence is quoted if it holds values, or if its code is missing (version 0.1.0) or unknown (a newer one)."""
    if code in catalogue("en") and "{" not in catalogue("en")[code]:
        return Message(code)
    return Message(quoting_code, text=plain(sentence) or "")
