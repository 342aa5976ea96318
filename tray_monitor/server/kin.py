"""Makes the history that copies of one data folder share count once, under the one that it began on.

Each copy sends all that it has, in any order. A conversation's twin is the same one under another copy's id.
"""

from msgspec.structs import replace

from tray_monitor.core import sync
from tray_monitor.core.records import Conversation
from tray_monitor.server.stays import seniority
from tray_monitor.store import forgetting, twins
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import StoredMachine


class Kin:
    """For one batch of `machine`. Call it inside a transaction."""

    def __init__(self, database: Database, machine: StoredMachine, others: list[StoredMachine]) -> None:
        self.withdrawn: set[str] = set()  # Conversations that are no longer to be shown, unless stored afterwards.
        self._database = database
        self._machine = machine
        self._elders = [each for each in others if seniority(each) < seniority(machine)]
        self._youngers = [each for each in others if seniority(each) > seniority(machine)]

    def admit(self, record: sync.Record) -> sync.Record | None:
        """As much of the record as no elder has. What a younger copy has of it is taken from that copy."""
        if not (self._elders or self._youngers):
            return record
        match record:
            case sync.ConversationRecord(conversation):
                return record if self._admit_conversation(conversation) else None
            case sync.StretchRecord():
                return self._admit_stretch(record)
            case sync.ResponseRecord():
                return record if self._admit_response(record) else None
            case sync.AlertRecord():
                return record if self._admit_alert(record) else None
            case sync.AnswerRecord(answered):
                for key in _twin_keys(self._youngers, answered.key):
                    twins.delete_answer(self._database, key, answered.id)
                theirs = _twin_keys(self._elders, answered.key)
                is_theirs = any(twins.has_answer(self._database, key, answered.id) for key in theirs)
                return None if is_theirs or answered.at_us <= self._forgotten_us(answered.key) else record
            case sync.DeletionRecord():
                self._delete_inherited(record)
        return record

    def _admit_conversation(self, conversation: Conversation) -> bool:
        database, key = self._database, conversation.key
        elders = filter(None, (twins.record_of(database, each) for each in _twin_keys(self._elders, key)))
        is_theirs = any(_is_inherited(conversation, self._machine, elder) for elder in elders)
        if is_theirs or _last_turn_us(conversation) <= self._forgotten_us(key):
            self._withdraw(conversation)
            return False
        for younger in self._youngers:
            twin = twins.record_of(database, sync.under(younger.id, key))
            if twin and _is_inherited(twin, younger, conversation):
                self._withdraw(twin)
        return True

    def _admit_stretch(self, record: sync.StretchRecord) -> sync.StretchRecord:
        database, after_us, changes = self._database, self._forgotten_us(record.key), record.changes
        for key in _twin_keys(self._elders, record.key):
            if twins.has_timeline(database, key):
                after_us = max(after_us, self._machine.brought_us)
                changes = [each for each in changes if not twins.has_change(database, key, each)]
        changes = [each for each in changes if each.at_us > after_us]
        for younger in self._youngers if changes else ():
            twins.delete_changes(database, sync.under(younger.id, record.key), changes, younger.brought_us)
        return replace(record, changes=changes)

    def _admit_response(self, record: sync.ResponseRecord) -> bool:
        database = self._database
        if any(twins.has_response(database, each.id, record) for each in self._elders):
            return False
        if record.at_us <= self._forgotten_us(record.key):
            return False
        for younger in self._youngers:
            twins.take_response(database, younger.id, self._machine.id, record)
        return True

    def _admit_alert(self, record: sync.AlertRecord) -> bool:
        if any(twins.has_alert(self._database, uid) for uid in _twin_keys(self._elders, record.uid)):
            return False
        for uid in _twin_keys(self._youngers, record.uid):
            twins.take_alert(self._database, uid, record)
        return record.key is None or record.at_us > self._forgotten_us(record.key)

    def _delete_inherited(self, record: sync.DeletionRecord) -> None:
        """A conversation that went on in a younger copy is that copy's to delete."""
        for younger in self._youngers:
            key = sync.under(younger.id, record.key)
            twin = twins.record_of(self._database, key)
            if twins.is_stored(self._database, key) and (twin is None or _last_turn_us(twin) <= younger.brought_us):
                forgetting.delete(self._database, key, min(record.at_us, younger.brought_us))
                self.withdrawn.add(key)

    def _forgotten_us(self, key: str) -> int:
        """Up to this time, a twin's totals already hold the conversation, or an elder has deleted it."""
        database, brought_us = self._database, self._machine.brought_us
        thinned_us = (twins.thinned_us(database, each) for each in _twin_keys(self._elders + self._youngers, key))
        deleted_us = (forgetting.tombstones(database, each)[0] for each in _twin_keys(self._elders, key))
        return max(*thinned_us, min(brought_us, max(deleted_us, default=-1)))

    def _withdraw(self, conversation: Conversation) -> None:
        twins.keep_only_totals(self._database, conversation)
        self.withdrawn.add(conversation.key)


def _twin_keys(machines: list[StoredMachine], key: str) -> list[str]:
    return [sync.under(each.id, key) for each in machines]


def _last_turn_us(conversation: Conversation) -> int:
    return conversation.turn_started_us or conversation.started_us


def _is_inherited(conversation: Conversation, copy: StoredMachine, elder: Conversation) -> bool:
    """Whether the copy has had no turn of its own in it."""
    turn_us, elders_us = _last_turn_us(conversation), _last_turn_us(elder)
    return turn_us == elders_us or turn_us <= min(elders_us, copy.brought_us)
