"""A conversation's turns, as its page gets them."""

from datetime import datetime

from tray_monitor.web import documents


def turns(simulation):
    """Each as its outcome, and its whole seconds in each state that took half a second or more."""
    found = []
    for turn in documents.detail_document(simulation.parts.database, simulation.only()["key"])["turns"]:
        seconds = {}
        for span in turn["spans"]:
            to_s = datetime.fromisoformat(span["to"]).timestamp() if span["to"] else simulation.now_us / 1e6
            length_s = to_s - datetime.fromisoformat(span["from"]).timestamp()
            seconds[span["state"]] = seconds.get(span["state"], 0) + length_s
        found.append((turn["outcome"], {state: round(each) for state, each in seconds.items() if round(each)}))
    return found


def waited_s(simulation):
    return simulation.usage()["waited_s"]  # Not the sum of the days, each of which is rounded down.
