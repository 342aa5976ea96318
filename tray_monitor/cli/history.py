"""`tray-monitor history`."""

import re
import time

import click

from tray_monitor.cli.output import column_names, local_time, print_json, print_table, tell
from tray_monitor.cli.worded import Command
from tray_monitor.core.excerpts import plain
from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.records import State
from tray_monitor.core.usage_query import read_date
from tray_monitor.store.database import Database
from tray_monitor.store.history_filter import HistoryQuery, projects_named
from tray_monitor.system.home import Home
from tray_monitor.system.language import phrase, say
from tray_monitor.system.settings_file import settings_in_force
from tray_monitor.text.columns import clipped
from tray_monitor.web.document_parts import Document
from tray_monitor.web.documents import history_document

_TITLE_COLUMNS, _PROJECT_COLUMNS = 40, 24
_UUID = re.compile(r"([0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


@click.command(cls=Command, help="help_history")
@click.option("--json", "as_json", is_flag=True, help="help_json")
@click.option("--limit", "-n", type=click.IntRange(1), metavar="N", help="help_history_limit")
@click.option("--agent", metavar="NAME", help="help_history_agent")
@click.option("--project", metavar="NAME", help="help_history_project")
@click.option("--state", type=click.Choice([each.value for each in State]), help="help_history_state")
@click.option("--since", metavar="DATE", help="help_history_since")
@click.option("--until", metavar="DATE", help="help_history_until")
@click.option("--search", "text", metavar="TEXT", help="help_history_search")
def history(
    as_json: bool,
    limit: int | None,
    agent: str | None,
    project: str | None,
    state: str | None,
    since: str | None,
    until: str | None,
    text: str | None,
) -> None:
    try:
        query = HistoryQuery(
            limit=limit,
            agent=_known_agent(agent) if agent is not None else "",
            project=plain(project) or "",
            state=State(state) if state else None,
            since=read_date("--since", since),
            until=read_date("--until", until),
            text=plain(text) or "",
        )
    except UserError as error:
        raise click.UsageError(say(error)) from error
    home = Home.locate()
    with Database.reading(home) as database:
        if project is not None and not projects_named(database, query.project):
            raise UserError("history_no_such_project", name=query.project or '""')
        document = history_document(database, query, time.time_ns() // 1000, with_keys=not as_json)
    if as_json:
        print_json(document)
    elif entries := _entries(document)[-(limit or 0) :]:
        hide_text = settings_in_force(home).hide_text
        rows = [(local_time(each["at"]), each["agent"], *_names(each, hide_text), what) for each, what in entries]
        print_table(column_names("time", "agent", "conversation", "project", "title", "what"), rows)
    else:
        tell(Message("history_empty" if query == HistoryQuery(limit) else "history_no_match"))


def _known_agent(typed: str) -> str:
    from tray_monitor.agents import AGENTS  # Slow to load, and only this option needs it.

    if typed.lower() not in AGENTS:
        raise UserError("misuse_choice", name="--agent", choices=", ".join(AGENTS))
    return typed.lower()


def _entries(document: Document) -> list[tuple[Document, str]]:
    """List the state changes and the alerts in order of time, each with what happened in words."""
    entries = [(change, phrase(f"tray_state_{change['state']}").lower()) for change in document["changes"]]
    for alert in document["alerts"]:
        trace = ", ".join(f"{each['channel']} {say(each['text'])}" for each in alert["deliveries"])
        entries.append((alert, phrase("history_alert", kind=phrase(f"last_alert_kind_{alert['kind']}"), trace=trace)))
    return sorted(entries, key=lambda entry: entry[0]["at"])


def _names(entry: Document, hide_text: bool) -> tuple[object, ...]:
    """Return the id, the project and the title. A UUID is cut to its start, which `--search` takes."""
    id = uuid[1] if (uuid := _UUID.fullmatch(entry["id"] or "")) else entry["id"]
    if hide_text:  # The title becomes the tag that the conversation has in the tray.
        return id, None, entry["key"] and Message("tray_conversation", id=f"#{entry['key'][-4:]}")
    project, title = plain(entry["project"]), plain(entry["title"])
    return id, project and clipped(project, _PROJECT_COLUMNS), title and clipped(title, _TITLE_COLUMNS)
