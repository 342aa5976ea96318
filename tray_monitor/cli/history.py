"""`tray-monitor history`."""

import click

from tray_monitor.cli.output import column_names, local_time, print_json, print_table, tell
from tray_monitor.cli.worded import Command
from tray_monitor.core.messages import Message
from tray_monitor.store.database import Database
from tray_monitor.system.home import Home
from tray_monitor.system.language import phrase, say
from tray_monitor.web.documents import history_document


@click.command(cls=Command, help="help_history")
@click.option("--json", "as_json", is_flag=True, help="help_json")
def history(as_json: bool) -> None:
    with Database.reading(Home.locate()) as database:
        document = history_document(database)
    entries = [(change, phrase(f"tray_state_{change['state']}").lower()) for change in document["changes"]]
    for alert in document["alerts"]:
        trace = ", ".join(f"{each['channel']} {say(each['text'])}" for each in alert["deliveries"])
        entries.append((alert, phrase("history_alert", kind=phrase(f"last_alert_kind_{alert['kind']}"), trace=trace)))
    entries.sort(key=lambda entry: entry[0]["at"])
    if as_json:
        print_json(document)
    elif entries:
        rows = [(local_time(each["at"]), each["agent"], each["id"], what) for each, what in entries]
        print_table(column_names("time", "agent", "conversation", "what"), rows)
    else:
        tell(Message("history_empty"))
