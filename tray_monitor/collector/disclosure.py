"""Applies the privacy settings to whatever is about to leave the PC."""

from msgspec.structs import replace

from tray_monitor.collector.live_settings import LiveSettings
from tray_monitor.core import sync
from tray_monitor.core.describe import Machine
from tray_monitor.core.sharing import Sharing, machine_alias, shared


class Disclosure:
    def __init__(self, settings: LiveSettings) -> None:
        self._settings = settings

    @property
    def sharing(self) -> Sharing:
        return self._settings().sharing

    def machine_name(self, machine: Machine) -> str:
        return machine_alias(machine.id) if self.sharing is Sharing.NAMELESS else machine.name

    def for_server(self, record: sync.Record) -> sync.Record:
        match record:
            case sync.ConversationRecord(conversation):
                return replace(record, conversation=shared(conversation, self.sharing))
            case sync.AnswerRecord(answered) if self.sharing < Sharing.EXCERPTS:
                return replace(record, answered=replace(answered, request=None, message=None))
            case sync.AlertRecord():
                return replace(record, discreet=self._settings().hide_text)
        return record
