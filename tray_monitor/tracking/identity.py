"""Decides which machine this data folder is. A folder that moves stays that machine, and a copy becomes another."""

import logging
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from tray_monitor.core.describe import opaque_key
from tray_monitor.core.events import MarkedSeen, Signal, SystemStopped
from tray_monitor.core.messages import UserError
from tray_monitor.core.sync import MAX_EARLIER_STAYS
from tray_monitor.store import lineage
from tray_monitor.store.database import Database
from tray_monitor.store.lineage import Residence
from tray_monitor.system.home import Home
from tray_monitor.system.whereabouts import place_of, this_computer
from tray_monitor.tracking.conversations import Conversations

log = logging.getLogger(__name__)

_CLOSING_SIGNALS = (SystemStopped(), MarkedSeen())


def is_first_run(database: Database) -> bool:
    return lineage.machine_id(database) is None


def own_machine_id(database: Database) -> str:
    """Return the folder's machine id, making one for a new folder or a copy. Call it before conversations load."""
    if is_first_run(database):
        with database.transaction():
            lineage.begin(database, secrets.token_hex(8))
    home, id, present = database.home, str(lineage.machine_id(database)), lineage.residence(database)
    if present is None or present.place != place_of(home):
        present = _arrive(home, database, id, present)
        lineage.save_residence(database, present)
    if not present.is_copy:
        return id
    own = opaque_key(id, present.place)[:16]  # Not random: a backup from before this step must come to the same id.
    log.warning("This data folder has a copy that is machine %s, so it becomes machine %s", id, own)
    with database.transaction():
        lineage.change_machine_id(database, id, own)
        lineage.save_residence(database, replace(present, is_copy=False, has_inherited=bool(present.earlier)))
    return own


def note_copy(database: Database) -> None:
    """Note that the server knows another folder with this id. This folder takes a new id when it is next opened."""
    if present := lineage.residence(database):
        lineage.save_residence(database, replace(present, is_copy=True))


def close_inherited(database: Database, conversations: Conversations) -> None:
    """End the conversations that were open when this folder was copied or left its computer: they do not run here."""
    present = lineage.residence(database)
    if present is None or not present.has_inherited:
        return
    tracked = conversations.tracked
    keys = [key for key, each in tracked.items() if each.record.updated_us <= present.brought_us]
    with conversations.changing():
        _close(conversations, keys)
        for key in keys:
            conversations.release(key)
        lineage.save_residence(database, replace(present, has_inherited=False))


def close_running_elsewhere(conversations: Conversations, keys: Iterable[str]) -> set[str]:
    """End the conversations that the server knows to run on another copy's PC. Return the keys that changed."""
    with conversations.changing() as changed:
        _close(conversations, [key for key in keys if key in conversations.tracked])
    return changed


def _close(conversations: Conversations, keys: list[str]) -> None:
    """End the conversations and mark them as seen. Only a hook can open them here again."""
    for key in keys:
        for event in _CLOSING_SIGNALS:
            conversations.add_signal(key, Signal(conversations.tracked[key].journal.latest_us + 1, event))


def _arrive(home: Home, database: Database, id: str, before: Residence | None) -> Residence:
    return Residence(
        id=secrets.token_hex(8),
        place=place_of(home),
        path=str(home.root.resolve()).encode(errors="replace").decode(),
        earlier=(*before.earlier, before.id)[-MAX_EARLIER_STAYS:] if before else (),
        brought_us=lineage.latest_signal_us(database) + len(_CLOSING_SIGNALS),
        is_copy=before is not None and _is_still_at(Home(Path(before.path)), home, id),
        has_inherited=before is not None and before.computer != this_computer(),
        computer=this_computer(),
    )


def _is_still_at(earlier: Home, home: Home, id: str) -> bool:
    """Whether the earlier folder still holds this machine's database. Across computers, only the server can tell."""
    with suppress(OSError, UserError):
        if not earlier.database.samefile(home.database):
            with Database.reading(earlier, any_format=True) as original:
                return lineage.machine_id(original) == id
    return False
