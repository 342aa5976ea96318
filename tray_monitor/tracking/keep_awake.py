"""Keeps the PC from sleeping while an agent works, if the user has asked for that."""

from collections.abc import Callable
from dataclasses import dataclass

from tray_monitor.core.phone import Pc
from tray_monitor.core.records import State
from tray_monitor.core.settings import Settings
from tray_monitor.tracking.conversations import Conversations


@dataclass
class KeepAwake:
    pc: Pc
    conversations: Conversations
    settings: Callable[[], Settings]
    _is_on: bool = False

    def follow_change(self) -> None:
        works = any(each.record.state is State.WORKING for each in self.conversations.tracked.values())
        if (wanted := works and self.settings().keep_awake) != self._is_on:
            self._is_on = wanted
            self.pc.keep_awake(wanted)
