"""Which requests are short enough to be shown whole in a list, and answered there."""

from tray_monitor.core.answers import Content
from tray_monitor.core.excerpts import EXCERPT_CHARACTERS, excerpt, plain

_MAX_ROWS = 8
_ROW_CHARACTERS = 60


def fits_whole(content: Content) -> bool:
    """Whether it can be allowed, and all of it takes a few rows, with no hidden character and no secret."""
    if content.why_no_allow or (texts := _texts(content)) is None:
        return False
    if len(content.tool) > EXCERPT_CHARACTERS or any(len(text) > EXCERPT_CHARACTERS for text in texts):
        return False
    lines = [line for text in texts for line in text.split("\n")]
    rows = sum(max(1, -(-len(line) // _ROW_CHARACTERS)) for line in lines)
    is_visible = content.tool.isprintable() and all(map(str.isprintable, lines))
    return rows <= _MAX_ROWS and is_visible and all(excerpt(text) == plain(text) for text in texts)


def _texts(content: Content) -> list[str] | None:
    """All that there is to read. None for several questions or for previews, which need a page."""
    texts = [text for text in (content.folder, content.subagent) if text]
    match content.layout.questions:
        case ():
            return texts + [f"{part.name} {part.text}" for part in content.parts]
        case (only,) if not any(option.preview for option in only.options):
            options = [f"{option.label} {option.description or ''}" for option in only.options]
            return [*texts, f"{only.header} {only.question}", *options]
    return None
