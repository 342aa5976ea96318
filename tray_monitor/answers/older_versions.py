"""Fits a request to a hook or a server of version 0.1.0, which can only deny a question or a plan."""

from msgspec import UNSET
from msgspec.structs import replace

from tray_monitor.core.answers import MAX_MESSAGE_CHARACTERS, Content, Part
from tray_monitor.core.messages import Message
from tray_monitor.text import Language, say


def for_older_hook(content: Content) -> Content:
    """That hook reads 4 KiB of a reply, and knows no line with an input."""
    if content.layout.kind == "tool":
        return content
    form = replace(content.layout, message_limit=MAX_MESSAGE_CHARACTERS)
    return replace(content, no_allow=content.no_allow or "older_hook", form=form)


def for_older_server(content: Content, language: Language) -> Content:
    """That server would drop a form, and so arrive at another digest. Its page has room for a note only as a part."""
    if content.layout.kind == "tool" or content.no_allow not in (None, "older_hook"):
        return replace(content, form=UNSET)
    note = Part("Tray Monitor", say(Message("allow_needs_newer_server"), language))
    return replace(content, no_allow="not_showable", parts=(note, *content.parts), form=UNSET)
