"""The conversations' part of the menu."""

from collections import Counter
from collections.abc import Sequence

from tray_monitor.core.frontend import Snapshot
from tray_monitor.core.overview import Row
from tray_monitor.core.records import Conversation, State
from tray_monitor.desktop import labels
from tray_monitor.desktop.intents import Reveal
from tray_monitor.desktop.item import Item
from tray_monitor.desktop.language import _, ngettext
from tray_monitor.desktop.text import joined, shorten

# With the commands below them, these fit a laptop's screen without scrolling.
_TOP_ROWS = 10
_SUBMENU_ROWS = 20
_NAME_COLUMNS = 50


def conversation_items(snapshot: Snapshot) -> list[Item]:
    rows = snapshot.overview.rows
    items = [
        Item(name, Reveal(row.conversation.key), _detail(row.conversation, snapshot), row.conversation.state)
        for row, name in zip(rows, _distinct_names(rows, snapshot.settings.hide_text), strict=True)
    ]
    if len(items) <= _TOP_ROWS + 2:
        return items
    top = items[:_TOP_ROWS]
    for state in State:
        rest = [item for item in items[_TOP_ROWS:] if item.state is state]
        top += [_more(rest, state)] if len(rest) > 1 else rest
    return top


def _more(items: list[Item], state: State) -> Item:
    shown = items if len(items) <= _SUBMENU_ROWS + 1 else [*items[:_SUBMENU_ROWS], _more(items[_SUBMENU_ROWS:], state)]
    label = _("{count} more").format(count=len(items))
    return Item(label, detail=labels.state_name(state), state=state, children=tuple(shown))


def _distinct_names(rows: Sequence[Row], hide_text: bool) -> list[str]:
    """The branch is named where it tells a project's conversations apart, and an id where nothing else does."""
    branches: dict[str | None, set[str | None]] = {}
    for row in rows:
        branches.setdefault(row.conversation.project, set()).add(row.conversation.branch)
    names = [_name(row, hide_text, len(branches[row.conversation.project]) > 1) for row in rows]
    uses = Counter(names)
    return [
        name if uses[name] == 1 else f"{name} {labels.short_id(row.conversation)}"
        for row, name in zip(rows, names, strict=True)
    ]


def _name(row: Row, hide_text: bool, with_branch: bool) -> str:
    conversation = row.conversation
    project = labels.project_name(conversation, hide_text)
    if conversation.scripted:
        return joined(project, labels.scripted_runs(len(row.keys)))
    if hide_text:
        return project
    if branch := conversation.worktree or (with_branch and conversation.branch):
        project += f" ({shorten(branch, 14)})"
    return shorten(joined(project, conversation.title), _NAME_COLUMNS)


def _detail(conversation: Conversation, snapshot: Snapshot) -> str:
    working = conversation.state is State.WORKING
    since_us = (working and conversation.turn_started_us) or conversation.since_us
    state = labels.state_name(conversation.state)
    if activity := _activity(conversation, snapshot.settings.hide_text):
        state += f" ({activity})"
    agent, host = labels.agent_name(conversation.agent), labels.whereabouts(conversation, snapshot)
    return joined(state, labels.duration(snapshot.now_us - since_us), agent, host if host != agent else None)


def _activity(conversation: Conversation, hide_text: bool) -> str:
    if conversation.state is State.DONE and conversation.background:
        return _("{count} running").format(count=conversation.background)
    if conversation.state is not State.WORKING:
        return ""
    if count := conversation.subagents:
        return ngettext("{count} subagent", "{count} subagents", count).format(count=count)
    # An MCP tool's name can name a customer or a system.
    return "" if hide_text else shorten((conversation.last_tool or "").rpartition("__")[2], 12)
