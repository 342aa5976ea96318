"""How one folder of an agent stands with the hook, and how several folders are summed up as one agent."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.agents import AGENTS
from tray_monitor.connect.registration.survey import Standing

_MOST_TELLING_FIRST = (
    Standing.REFUSED,
    Standing.OVERWRITTEN,
    Standing.OUTDATED,
    Standing.HOOK_MISSING,
    Standing.NEEDS_APPROVAL,
    Standing.PARTIAL,
    Standing.CONNECTED,
    Standing.REMOVED,
    Standing.NOT_CONNECTED,
    Standing.NOT_FOUND,
)


class Connection(Struct, frozen=True, kw_only=True):
    agent: str
    label: str
    file: str
    standing: Standing
    message: str  # Fit to show after the label: `detail`, then `fix`, then `note`.
    detail: str
    fix: str  # Empty when there is nothing to do.
    found: bool
    connected: bool
    refused: bool
    repairable: bool
    note: str = ""  # What the user should know about this call's change.
    changed: bool = False  # By this call.
    forced: bool = False  # Registered although the agent is expected to reject the file.
    status_line: bool = False
    registered_us: int | None = None
    last_event_us: int | None = None  # Known to be from this folder.
    possible_event_us: int | None = None  # The last that may have been.
    folder: str = ""
    account: str | None = None  # Tells the folder from the agent's others.
    wsl: str | None = None  # The distribution that the agent is in.


def with_notes(connection: Connection, notes: Sequence[str]) -> Connection:
    note = " ".join(filter(None, [connection.note, *notes]))
    return replace(connection, note=note, message=" ".join([connection.message, *notes]))


def with_last_notes(connections: list[Connection], notes: Sequence[str]) -> list[Connection]:
    """For notes about a whole change."""
    return [*connections[:-1], *(with_notes(last, notes) for last in connections[-1:])]


def by_agent(connections: Iterable[Connection]) -> dict[str, list[Connection]]:
    folders: dict[str, list[Connection]] = {}
    for each in connections:
        folders.setdefault(each.agent, []).append(each)
    return folders


def summary(folders: Sequence[Connection]) -> Connection:
    """One agent on this computer. It stands as the folder that most needs attention, and is connected if any is."""
    telling = min(folders, key=lambda each: _MOST_TELLING_FIRST.index(each.standing))
    connected = [each for each in folders if each.connected]
    return replace(
        telling,
        label=AGENTS[telling.agent].label,
        found=any(each.found for each in folders),
        connected=bool(connected),
        repairable=any(each.repairable for each in folders),
        status_line=bool(connected) and all(each.status_line for each in connected),
        note=" ".join(dict.fromkeys(each.note for each in folders if each.note)),
    )
