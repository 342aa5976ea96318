"""Makes what is costly to show of a request: a plan's formatted text, and diffs. Run it off the event loop."""

from tray_monitor.core.answers import Content, Edit, PresentFile, Replaces
from tray_monitor.web.diffs import LEFT_OUT, diff
from tray_monitor.web.document_parts import Document
from tray_monitor.web.formatted import formatted

MAX_COMPARED_LINES = 20_000  # Of both sides together.


def view_of(content: Content, present: PresentFile | None) -> Document:
    """Return the fields of a request's document that differ from those of a plain request."""
    form = content.layout
    if plan := content.text_of(form.plan):
        return {"plan": plan, "plan_blocks": formatted(plan)}
    if form.write:
        return _write_view(form.write.content, content.text_of(form.write.content) or "", present)
    if not _can_be_compared(*form.edits):
        return {}
    return {"diffs": [{"lines": diff(each.old, each.new)} for each in form.edits], "in_diffs": form.in_edits}


def _write_view(part: str, new: str, present: PresentFile | None) -> Document:
    replaces = _what_is_replaced(new, present)
    if present is None or replaces != "shown":
        return {"replaces": replaces}
    lines = diff(present.text, new, leave_out_kept=True)
    is_whole = all(mark != LEFT_OUT for mark, _ in lines)
    return {"replaces": replaces, "diffs": [{"lines": lines}], "in_diffs": [part] if is_whole else []}


def _what_is_replaced(new: str, present: PresentFile | None) -> Replaces:
    if present is None:
        return "on_pc_only"
    if present.replaces != "shown":
        return present.replaces
    if present.text == new:
        return "same"
    return "shown" if _can_be_compared(Edit(present.text, new)) else "too_large"


def _can_be_compared(*edits: Edit) -> bool:
    return sum(each.old.count("\n") + each.new.count("\n") + 2 for each in edits) <= MAX_COMPARED_LINES
