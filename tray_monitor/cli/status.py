"""`tray-monitor status` and `history`."""

from datetime import UTC, datetime

import click

from tray_monitor.cli.output import local_time, print_json, print_table
from tray_monitor.core.records import State
from tray_monitor.store.database import Database
from tray_monitor.system.control import Client
from tray_monitor.system.home import Home
from tray_monitor.web.document_parts import Document
from tray_monitor.web.documents import history_document

_TITLE_CHARACTERS = 50


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--all", "include_ended", is_flag=True, help="Include ended conversations.")
def status(as_json: bool, include_ended: bool) -> None:
    """List the conversations. Exits 1 when the app is not running."""
    document = Client(Home.locate()).request("GET", "/api/v1/conversations" + ("?all=1" if include_ended else ""))
    if as_json:
        print_json(document)
    elif document["conversations"]:
        print_conversations(document["conversations"])
    else:
        what = "conversations" if include_ended else "open conversations"
        click.echo(f"No {what}. If you have prompted an agent, run: tray-monitor doctor")


def print_conversations(conversations: list[Document]) -> None:
    by_urgency = sorted(conversations, key=lambda each: (each["ended"], list(State).index(each["state"])))
    print_table(("STATE", "FOR", "AGENT", "PROJECT", "BRANCH", "MODEL", "TITLE"), list(map(_row, by_urgency)))


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def history(as_json: bool) -> None:
    """List state changes and alerts, oldest first."""
    with Database.reading(Home.locate()) as database:
        document = history_document(database)
    entries = [(change, change["state"]) for change in document["changes"]]
    for alert in document["alerts"]:
        channels = ", ".join(f"{channel} {outcome}" for channel, outcome in alert["channels"].items())
        entries.append((alert, f"alert: {alert['kind']} ({channels})"))
    entries.sort(key=lambda entry: entry[0]["at"])
    if as_json:
        print_json(document)
    elif entries:
        rows = [(local_time(each["at"]), each["agent"], each["id"], what) for each, what in entries]
        print_table(("TIME", "AGENT", "CONVERSATION", "WHAT"), rows)
    else:
        click.echo("No history yet.")


def _row(conversation: Document) -> tuple[object, ...]:
    state, title = conversation["state"], conversation["title"]
    account, wsl = conversation.get("account"), conversation["wsl"]
    since = conversation["turn_started_at"] if state == State.WORKING else conversation["state_since"]
    seconds = max(0, int((datetime.now(UTC) - datetime.fromisoformat(since)).total_seconds()))
    return (
        _state(conversation),
        f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}",
        conversation["agent"] + (f" ({account})" if account else "") + (f" in {wsl}" if wsl else ""),
        conversation["project"],
        conversation["branch"],
        conversation["model"],
        title[: _TITLE_CHARACTERS - 1] + "…" if title and len(title) > _TITLE_CHARACTERS else title,
    )


def _state(conversation: Document) -> str:
    if last_known := conversation.get("offline_state"):
        was = "waiting for you" if last_known == State.NEEDS_YOU else "working"
        return f"{conversation['machine']} offline (was {was})"
    note = "ended" if conversation["ended"] else "may have been answered" if conversation.get("maybe_answered") else ""
    return str(conversation["state"]).replace("_", " ") + (f" ({note})" if note else "")
