"""Senses whether the user is at this PC, or at another of theirs."""

from collections.abc import Callable
from dataclasses import dataclass

from tray_monitor.core.alerts import NEWS_FOR_US
from tray_monitor.core.phone import Pc, is_present
from tray_monitor.core.records import State
from tray_monitor.core.settings import Settings
from tray_monitor.core.sync import LIVE
from tray_monitor.link.peers import Peers


@dataclass
class UserPresence:
    pc: Pc | None  # None where the user cannot be sensed, or would see no toast.
    peers: Peers
    settings: Callable[[], Settings]

    def is_here(self) -> bool:
        return self.pc is not None and is_present(self.pc.presence(), self.settings())

    def is_at_any_pc(self) -> bool:
        return any(each.online and each.at_pc for each in self.peers.machines) or self.is_here()

    def matters_elsewhere(self, now_us: int) -> bool:
        """Whether another machine's alert may be waiting for the user to leave this PC."""
        return self.pc is not None and any(
            each.state in LIVE
            or (each.state in (State.DONE, State.FAILED) and not each.seen and now_us - each.since_us < NEWS_FOR_US)
            for each in self.peers.conversations
        )
