"""`tray-monitor status`."""

from datetime import UTC, datetime

import click

from tray_monitor.cli.output import column_names, print_json, print_table, tell
from tray_monitor.cli.worded import Command
from tray_monitor.core.messages import Message
from tray_monitor.core.records import State
from tray_monitor.system.control import Client
from tray_monitor.system.home import Home
from tray_monitor.system.language import phrase
from tray_monitor.system.settings_file import settings_in_force
from tray_monitor.web.document_parts import Document

_TITLE_CHARACTERS = 50


@click.command(cls=Command, help="help_status")
@click.option("--json", "as_json", is_flag=True, help="help_json")
@click.option("--all", "include_ended", is_flag=True, help="help_all")
def status(as_json: bool, include_ended: bool) -> None:
    home = Home.locate()
    document = Client(home, english=as_json).request("GET", "/api/v1/conversations" + "?all=1" * include_ended)
    if as_json:
        print_json(document)
    elif document["conversations"]:
        print_conversations(document["conversations"], hide_text=settings_in_force(home).hide_text)
    else:
        tell(Message("status_none" if include_ended else "status_none_open"))


def print_conversations(conversations: list[Document], *, hide_text: bool = False) -> None:
    by_urgency = sorted(conversations, key=lambda each: (each["ended"], list(State).index(each["state"])))
    header = column_names("state", "elapsed", "agent", "project", "branch", "model", "title")
    print_table(header, [_row(_without_names(each) if hide_text else each) for each in by_urgency])


def _without_names(conversation: Document) -> Document:
    """The title becomes the tag that the conversation has in the tray."""
    return conversation | {
        **dict.fromkeys(("project", "branch", "account")),
        "wsl": conversation["wsl"] and "WSL",
        "machine": Message("tray_another_machine"),
        "title": phrase("tray_conversation", id=f"#{conversation['key'][-4:]}"),
    }


def _row(conversation: Document) -> tuple[object, ...]:
    state, title, wsl = conversation["state"], conversation["title"], conversation["wsl"]
    agent = conversation["agent"] + (f" ({account})" if (account := conversation.get("account")) else "")
    since = conversation["turn_started_at"] if state == State.WORKING else conversation["state_since"]
    seconds = max(0, int((datetime.now(UTC) - datetime.fromisoformat(since)).total_seconds()))
    return (
        _state(conversation),
        f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}",
        Message("status_agent_in_wsl", agent=agent, distribution=wsl) if wsl else agent,
        conversation["project"],
        conversation["branch"],
        conversation["model"],
        title[: _TITLE_CHARACTERS - 1] + "…" if title and len(title) > _TITLE_CHARACTERS else title,
    )


def _state(conversation: Document) -> str:
    if last_known := conversation.get("offline_state"):
        was = Message("tray_was_waiting" if last_known == State.NEEDS_YOU else "tray_was_working")
        return phrase("status_offline", machine=conversation["machine"], was=was)
    state = _state_name(conversation["state"])
    note = "status_ended" if conversation["ended"] else conversation.get("maybe_answered") and "tray_maybe_answered"
    return f"{state} ({phrase(note)})" if note else state


def _state_name(state: str) -> str:
    return phrase(f"tray_state_{state}").lower()
