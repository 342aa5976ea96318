"""Makes the history that copies of one data folder share count once, under the one that it began on.

Each copy sends all that it has, in any order. A conversation's twin is the same one under another copy's id.
One that was open when the copy was made belongs to the copy that its agent went on reporting to.
"""

from msgspec.structs import replace

from tray_monitor.core import sync
from tray_monitor.core.records import Conversation, State
from tray_monitor.server.stays import generation, parted_us, seniority
from tray_monitor.store import forgetting, old_sums, twins
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import StoredMachine


class Kin:
    """For one batch of `machine`."""

    def __init__(self, database: Database, machine: StoredMachine, others: list[StoredMachine]) -> None:
        self.withdrawn: set[str] = set()  # Conversations that are no longer to be shown, unless stored afterwards.
        self._database = database
        self._machine = machine
        self._elders = [each for each in others if seniority(each) < seniority(machine)]
        self._youngers = [each for each in others if seniority(each) > seniority(machine)]

    def admit(self, record: sync.Record) -> sync.Record | None:
        """As much of the record as no elder has. What a younger copy has of it is taken from that copy.

        Call it inside a transaction.
        """
        if not (self._elders or self._youngers):
            return record
        match record:
            case sync.ConversationRecord(conversation):
                return record if self._admit_conversation(conversation) else None
            case sync.StretchRecord():
                return self._admit_stretch(record)
            case sync.ResponseRecord():
                return record if self._admit_response(record) else None
            case sync.OldSumRecord():
                theirs = _twin_keys(self._elders + self._youngers, record.key)
                is_counted = any(twins.has_usage(self._database, key, record.until_us) for key in theirs)
                return None if is_counted or record.until_us <= self._deleted_us(record.key) else record
            case sync.OwnerRecord() if record.at_us <= self._deleted_us(record.key):
                return None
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

    def running_elsewhere(self) -> tuple[str, ...]:
        """The conversations that the machine holds to be working or waiting, though they are known to be a twin's."""
        others = self._elders + self._youngers
        withdrawn = twins.withdrawn_while_live(self._database, self._machine.id) if others else []
        return tuple(key for key, active_us in withdrawn if any(self._runs_on(each, key, active_us) for each in others))

    def _runs_on(self, other: StoredMachine, key: str, own_active_us: int) -> bool:
        twin = twins.record_of(self._database, sync.under(other.id, key))
        if twin is None:
            return False
        is_original = generation(other) < generation(self._machine)
        return is_original or _active_us(twin) > max(own_active_us, parted_us(self._machine, other))

    def _admit_conversation(self, conversation: Conversation) -> bool:
        key, own = conversation.key, self._machine
        if _active_us(conversation) <= self._forgotten_us(key):
            self._withdraw(conversation)
            return False
        for other in self._elders + self._youngers:
            twin = twins.record_of(self._database, sync.under(other.id, key))
            keeper = twin and _keeper(conversation, own, twin, other)
            if twin and keeper is conversation:
                self._withdraw(twin, heir=key)
            elif keeper:
                self._withdraw(conversation, heir=keeper.key)
                return False
        return True

    def _admit_stretch(self, record: sync.StretchRecord) -> sync.StretchRecord:
        database, after_us = self._database, self._forgotten_us(record.key)
        changes, prompts = record.changes, list(record.prompts)
        for elder in self._elders:
            if twins.has_timeline(database, key := sync.under(elder.id, record.key)):
                after_us = max(after_us, parted_us(self._machine, elder))
                changes = [each for each in changes if not twins.has_change(database, key, each)]
                prompts = [each for each in prompts if not twins.has_prompt(database, key, each)]
        changes = [each for each in changes if each.at_us > after_us]
        prompts = [each for each in prompts if each.at_us > after_us]
        for younger in self._youngers if changes else ():
            key = sync.under(younger.id, record.key)
            twins.delete_changes(database, key, changes, parted_us(self._machine, younger))
            twins.delete_prompts(database, key, prompts, parted_us(self._machine, younger))
        return replace(record, changes=changes, prompts=tuple(prompts))

    def _admit_response(self, record: sync.ResponseRecord) -> bool:
        database = self._database
        if any(twins.has_response(database, each.id, record) for each in self._elders):
            return False
        summed_us = (old_sums.latest_us(database, key) for key in _twin_keys(self._elders + self._youngers, record.key))
        if record.at_us <= max(*summed_us, self._deleted_us(record.key)):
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
            if twins.is_stored(self._database, key) and (twin is None or _active_us(twin) <= younger.brought_us):
                forgetting.delete(self._database, key, min(record.at_us, younger.brought_us))
                self.withdrawn.add(key)

    def _forgotten_us(self, key: str) -> int:
        """Up to this time, a twin of the conversation has expired, or an elder has deleted it."""
        thinned_us = (twins.thinned_us(self._database, each) for each in _twin_keys(self._elders + self._youngers, key))
        return max(*thinned_us, self._deleted_us(key))

    def _deleted_us(self, key: str) -> int:
        deleted_us = (forgetting.deletions(self._database, each)[0] for each in _twin_keys(self._elders, key))
        return min(self._machine.brought_us, max(deleted_us, default=-1))

    def _withdraw(self, conversation: Conversation, heir: str | None = None) -> None:
        if heir:
            twins.hand_over(self._database, conversation.key, heir, _active_us(conversation))
        twins.keep_only_totals(self._database, conversation, _active_us(conversation))
        self.withdrawn.add(conversation.key)


def _twin_keys(machines: list[StoredMachine], key: str) -> list[str]:
    return [sync.under(each.id, key) for each in machines]


def _last_turn_us(conversation: Conversation) -> int:
    return conversation.turn_started_us or conversation.started_us


def _active_us(conversation: Conversation) -> int:
    """Its agent's last sign of life. A PC of the first protocol says only when the conversation last changed."""
    changed_us = 0 if conversation.state is State.UNKNOWN else conversation.updated_us
    return max(conversation.active_us or changed_us, _last_turn_us(conversation))


def _keeper(
    new: Conversation, sender: StoredMachine, stored: Conversation, other: StoredMachine
) -> Conversation | None:
    """The twin that stands for both. None if each is a conversation in its own right."""

    def own_activity_us(twin: Conversation) -> int:
        return _active_us(twin) if _active_us(twin) > parted_us(sender, other) else 0

    elder = new if seniority(sender) < seniority(other) else stored
    either_may_be_original = generation(sender) == generation(other)
    if _last_turn_us(new) != _last_turn_us(stored):
        behind, ahead = sorted((new, stored), key=_last_turn_us)
        was_left_open = either_may_be_original and behind.state not in (State.DONE, State.FAILED)
        return ahead if (ahead is elder or was_left_open) and not own_activity_us(behind) else None
    if own_activity_us(new) != own_activity_us(stored):
        return max(new, stored, key=own_activity_us)
    if own_activity_us(new) and stored.ended:  # The sender sent it before, when it had the other's id.
        return new
    for live, exited in ((new, stored), (stored, new)):  # On another PC, the agent seems to have exited.
        if either_may_be_original and live.state in sync.LIVE and exited.ended:
            return live
    return elder
