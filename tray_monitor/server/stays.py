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


def is_old(machine: StoredMachine) -> bool:
    """Whether its PC is of the first protocol."""
    return not place_of(machine)


def may_share_a_place(one: StoredMachine, other: StoredMachine) -> bool:
    return place_of(one) == place_of(other) or "" in (place_of(one), place_of(other))


def was_left(machine: StoredMachine, stay: sync.Stay) -> bool:
    return stay.place != place_of(machine) and stay.id in (*machine.earlier_stays, *(each.id for each in machine.stays))


def arrives(machine: StoredMachine, stay: sync.Stay | None) -> bool:
    """Whether the stay is a new one, and may be away from where the machine was last heard from."""
    return stay is not None and place_of(machine) != stay.place and not was_left(machine, stay)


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


def generation(machine: StoredMachine) -> int:
    """A copy has been at one more place than its original, unless it was made under the first protocol."""
    return len(machine.earlier_stays)


def parted_us(one: StoredMachine, other: StoredMachine) -> int:
    """The history that two copies of a folder share ends no later than this."""
    if generation(one) != generation(other):
        return max(one, other, key=generation).brought_us
    return min(filter(None, (one.brought_us, other.brought_us)), default=0)


def seniority(machine: StoredMachine) -> tuple[int, int, str]:
    """Lowest for the original. Within a generation, for the first to speak."""
    return generation(machine), machine.stays[-1].first_heard_us if machine.stays else 0, machine.id


def uses(machine: StoredMachine, device: str) -> bool:
    """Whether the machine has this token, or had it at a place where a copy may have stayed behind."""
    return not machine.retired and device in (machine.device, *(each.device for each in machine.stays))


def uses_elsewhere(machine: StoredMachine, device: str, place: str) -> bool:
    return not machine.retired and any(each.device == device and each.place != place for each in machine.stays)


def without_token(machine: StoredMachine) -> StoredMachine:
    return replace(machine, device="", stays=(*machine.stays[:-1], replace(machine.stays[-1], device="")))
