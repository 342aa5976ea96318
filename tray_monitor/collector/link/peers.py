"""The owner's other machines, as the server tells of them. Nothing of theirs is stored here."""

from collections.abc import Iterable

from msgspec.structs import replace

from tray_monitor.collector.monitor import Monitor
from tray_monitor.core import sync
from tray_monitor.core.overview import FINISHED
from tray_monitor.core.phone import is_current
from tray_monitor.core.records import Alert, Conversation, State


class Peers:
    """`conversations` and `machines` may be read from any thread."""

    def __init__(self, monitor: Monitor) -> None:
        self.conversations: tuple[Conversation, ...] = ()
        self.machines: tuple[sync.MachineStatus, ...] = ()
        self._monitor = monitor
        self._seen: set[tuple[str, State, int | None]] = set()
        self._announced: set[tuple[str, int]] = set()
        self._showing: dict[str, Alert] = {}
        self._ahead_us = 0

    def update(self, peers: sync.Peers) -> None:
        own = self._monitor.conversations.machine.id
        self._ahead_us = sync.steady_offset_us(self._ahead_us, self._monitor.clock() - peers.now_us)
        machines = tuple(each for each in peers.machines if each.id != own)
        others = [sync.on_other_clock(each, self._ahead_us) for each in peers.conversations if each.machine_id != own]
        self._seen &= set(map(_moment, others))
        self._show(machines, others)
        current = {each.key: each for each in self.conversations}
        for alert in peers.alerts:
            conversation = current.get(alert.conversation.key) if alert.conversation else None
            if conversation and (alert.group, alert.at_us) not in self._announced and _holds(alert, conversation):
                here = replace(alert, at_us=self._monitor.clock(), conversation=conversation)
                if self._monitor.alerting.show_for_peer(here):
                    self._showing[alert.group] = here
        self._announced = {(alert.group, alert.at_us) for alert in peers.alerts}

    def lose(self, *, for_good: bool = False) -> None:
        """With no word from the server, nothing of theirs is known to be live."""
        now_us = self._monitor.clock()
        machines = tuple(replace(each, online=False, at_pc=False) for each in self.machines)
        others = [
            replace(each, state=State.UNKNOWN, since_us=now_us, request=None) if each.state in sync.LIVE else each
            for each in self.conversations
        ]
        self._show(*(((), []) if for_good else (machines, others)))

    def mark_seen(self, keys: Iterable[str] | None) -> None:
        """With None, all that have finished. It holds on this machine only."""
        chosen = (each for each in self.conversations if keys is None or each.key in keys)
        self._seen |= {_moment(each) for each in chosen if each.state in FINISHED}
        self._show(self.machines, self.conversations)

    def _show(self, machines: tuple[sync.MachineStatus, ...], others: Iterable[Conversation]) -> None:
        conversations = tuple(replace(each, seen=True) if _moment(each) in self._seen else each for each in others)
        is_news = conversations != self.conversations or _looks(machines) != _looks(self.machines)
        self.machines, self.conversations = machines, conversations
        if not is_news:
            return
        current = {each.key: each for each in conversations}
        for group, alert in list(self._showing.items()):
            if not (alert.conversation and _holds(alert, current.get(alert.conversation.key))):
                del self._showing[group]
                self._monitor.alerting.withdraw_for_peer(group)
        self._monitor.alerting.announce(())


def _looks(machines: Iterable[sync.MachineStatus]) -> list[sync.MachineStatus]:
    """Another machine's heartbeat is no reason to redraw anything."""
    return [replace(each, last_seen_us=0) if each.online else each for each in machines]


def _moment(conversation: Conversation) -> tuple[str, State, int | None]:
    return conversation.key, conversation.state, conversation.turn_started_us


def _holds(alert: Alert, conversation: Conversation | None) -> bool:
    return conversation is not None and is_current(alert.kind, conversation)
