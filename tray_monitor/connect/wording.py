"""Pairs a message with its fix, and joins messages."""

from collections.abc import Iterable
from functools import reduce

from tray_monitor.core.messages import Message
from tray_monitor.text import catalogue

Text = Message | str  # A string is a name, or is empty.


def fix_for(message: Message) -> Text:
    """Return what to do about a message, if anything: the catalogue's entry `<code>_fix`, with the same values."""
    code = f"{message.code}_fix"
    return Message(code, **message.values) if code in catalogue("en") else ""


def sentences(*parts: Text) -> Text:
    """Join sentences into one message, leaving out the empty ones."""
    return Message("quoted", text=said) if (said := tuple(filter(None, parts))) else ""


def listed(phrases: Iterable[Text]) -> Text:
    """Join phrases with the language's own comma."""
    return reduce(lambda first, then: Message("list_of_two", first=first, then=then), list(phrases) or [""])
