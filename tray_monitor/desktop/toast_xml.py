"""A toast in the XML that Windows takes."""

from html import escape

from tray_monitor.desktop.text import one_line
from tray_monitor.desktop.toasts import Toast

_WORD_JOINER = "\u2060"


def toast_xml(toast: Toast) -> str:
    # Protocol activation is the only kind that needs no COM server, and it works from the notification centre too.
    click = f' activationType="protocol" launch="{escape(toast.link)}"' if toast.link else ""
    duration = "long" if toast.tone == "waiting" else "short"
    texts = "".join(f"<text>{_literal(line)}</text>" for line in (toast.title, *toast.lines))
    if toast.footer:
        texts += f'<text placement="attribution">{_literal(toast.footer)}</text>'
    audio = "" if toast.sound else '<audio silent="true"/>'
    visual = f'<visual><binding template="ToastGeneric">{texts}</binding></visual>'
    return f'<toast duration="{duration}"{click}>{visual}{audio}</toast>'


def _literal(text: str) -> str:
    text = one_line(text)
    # Windows would look these up as a data binding or a resource.
    return escape(_WORD_JOINER + text if text.lower().startswith(("{", "ms-resource:")) else text)
