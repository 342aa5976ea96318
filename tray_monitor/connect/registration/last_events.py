"""Tells when one of an agent's folders last sent an event. Not every event names its folder, and 0.1.0 noted none."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from tray_monitor.agents.accounts import folder_source
from tray_monitor.connect.registration.ledger import Receipt
from tray_monitor.core.messages import UserError
from tray_monitor.store.hook_events import last_hook_events
from tray_monitor.system.home import Home


class LastEvents(Struct, frozen=True):
    own_us: int | None = None  # Known to be from this folder.
    possible_us: int | None = None  # The last that may have been.


def last_events(
    home: Home, source: str, folder: Path, receipt: Receipt | None, others: Iterable[Receipt | None]
) -> LastEvents:
    """Work out the last events of `folder`. `others` are the receipts of the agent's other folders."""
    try:
        events = last_hook_events(home)
    except UserError:  # Such as a database that the collector has yet to upgrade.
        return LastEvents()
    own_source = folder_source(source, folder)
    own_us, any_us = events.get(own_source), events.get(source)
    others_are_noted = any(name.startswith(f"{source}@") and name != own_source for name in events)
    if any_us and not others_are_noted and not any(each and each.changed_us < any_us for each in others):
        own_us = max(any_us, own_us or 0)  # No other folder can have sent it.
    # A receipt without a target is 0.1.0's.
    would_be_noted = others_are_noted and receipt is not None and bool(receipt.target)
    return LastEvents(own_us, own_us or (None if would_be_noted else any_us))
