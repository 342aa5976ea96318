"""The one place where an agent's text becomes an excerpt. A field that is not named here is taken for such text."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.core.events import NameRead, Noted, Signal, TitleRead
from tray_monitor.core.excerpts import excerpt
from tray_monitor.core.replies import reply_excerpt

# Ids, paths and names, which must stay as they are to be matched.
_EXACT = frozenset({"turn", "actor", "id", "wsl", "folder", "project", "branch", "worktree", "model", "tool", "kind"})
_STORED_TEXTS = frozenset(
    {"text", "title", "given_name", "generated_name", "prompt", "activity"}
    | {"reply", "last_reply", "request", "error", "message"}
)

_Part = TypeVar("_Part", bound=Struct)


def masked(signal: Signal) -> Signal:
    """Return the signal with each text cut to an excerpt and its secrets masked. Masking twice changes nothing."""
    event = _masked(signal.event)
    if isinstance(event, TitleRead | NameRead) and not event.text:
        event = Noted()
    return Signal(signal.at_us, event, _masked(signal.details))


def texts_of(signal: Signal) -> list[str]:
    """List the signal's excerpts and paths."""
    place = signal.details.place
    paths = filter(None, (place.folder, place.branch, place.worktree)) if place else ()
    return [*(getattr(part, name) for part in (signal.event, signal.details) for name in _text_fields(part)), *paths]


def with_texts(stored: Any, change: Callable[[str], str | None]) -> Any:
    """Pass each excerpt of a stored record, given as plain dicts and lists, through `change`."""
    if isinstance(stored, list | tuple):
        return [with_texts(each, change) for each in stored]
    if not isinstance(stored, dict):
        return stored
    return {
        name: change(value) if name in _STORED_TEXTS and isinstance(value, str) else with_texts(value, change)
        for name, value in stored.items()
    }


def _text_fields(part: Struct) -> list[str]:
    return [name for name in part.__struct_fields__ if name not in _EXACT and type(getattr(part, name)) is str]


def _masked(part: _Part) -> _Part:
    texts = {name: (reply_excerpt if name == "reply" else excerpt)(getattr(part, name)) for name in _text_fields(part)}
    return replace(part, **texts) if texts else part
