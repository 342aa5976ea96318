"""Tells a data folder that was moved from one that was copied, by the places from which its machine has spoken.

A folder that turns up at a new place is taken to have moved. If the place that it left speaks again, there are two.
"""

from collections import deque
from collections.abc import Iterable

from msgspec.structs import replace

from tray_monitor.core import sync
from tray_monitor.store.shapes import KnownStay, StoredMachine

_REMEMBERED = 16


class Runs:
    """Notices two apps that speak for one machine from what looks like one place, as clones of a disk do."""

    def __init__(self) -> None:
        self._speakers: deque[str] = deque(maxlen=_REMEMBERED)

    def clash(self, stay: sync.Stay) -> bool:
        """An earlier run may be heard once more, through a request that was held up. Twice, it is still running."""
        return self._speakers.count(stay.run) >= 2 and self._speakers[-1] != stay.run

    def hear(self, stay: sync.Stay | None) -> None:
        if stay and (not self._speakers or self._speakers[-1] != stay.run):
            self._speakers.append(stay.run)


def place_of(machine: StoredMachine) -> str:
    """Empty while its PC is of the first protocol."""
    return machine.stays[-1].place if machine.stays else ""


def may_share_a_place(one: StoredMachine, other: StoredMachine) -> bool:
    return place_of(one) == place_of(other) or "" in (place_of(one), place_of(other))


def was_left(machine: StoredMachine, stay: sync.Stay) -> bool:
    return stay.place != place_of(machine) and stay.id in (*machine.earlier_stays, *(each.id for each in machine.stays))


def arrives(machine: StoredMachine, stay: sync.Stay | None) -> bool:
    """Whether the stay is a new one, away from where the machine is known to be."""
    return stay is not None and place_of(machine) not in ("", stay.place) and not was_left(machine, stay)


def settled(machine: StoredMachine, stay: sync.Stay | None, first_heard_us: int) -> StoredMachine:
    """With this stay, and the machine's device, as its present ones."""
    if stay is None and not machine.stays:
        return machine
    id, place = (stay.id, stay.place) if stay else ("", "")
    others = [each for each in machine.stays if each.place not in ("", place)]
    known = (*others, KnownStay(id, place, machine.device, first_heard_us))
    return replace(machine, stays=known[-_REMEMBERED:], earlier_stays=stay.earlier if stay else ())


def first_heard_us(machines: Iterable[StoredMachine], stay: sync.Stay | None) -> int | None:
    """Under any of these ids."""
    known = (each for machine in machines for each in machine.stays)
    return next((each.first_heard_us for each in known if each.id == (stay.id if stay else "")), None)


def seniority(machine: StoredMachine) -> tuple[int, int, str]:
    """Lowest for the original: a copy has been at one more place. Between two copies, the first to speak."""
    return len(machine.earlier_stays), machine.stays[-1].first_heard_us if machine.stays else 0, machine.id


def uses(machine: StoredMachine, device: str) -> bool:
    """Whether the machine has this token, or had it at a place where a copy may have stayed behind."""
    return not machine.retired and device in (machine.device, *(each.device for each in machine.stays))


def uses_elsewhere(machine: StoredMachine, device: str, place: str) -> bool:
    return not machine.retired and any(each.device == device and each.place != place for each in machine.stays)


def without_token(machine: StoredMachine) -> StoredMachine:
    return replace(machine, device="", stays=(*machine.stays[:-1], replace(machine.stays[-1], device="")))
