"""The conversations being followed: applies reports to them, and keeps memory and the store in step."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.agents.agent import Report
from tray_monitor.collector.disclosure import Disclosure
from tray_monitor.core.alerts import Alerted
from tray_monitor.core.describe import Machine, conversation_key, describe
from tray_monitor.core.events import Signal
from tray_monitor.core.journal import Journal, add_signals, moved_back
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import SECOND_US, Conversation
from tray_monitor.core.sync import under
from tray_monitor.store import forgetting, lineage, timelines, tracking, usage
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import Position, Tracking

Clock = Callable[[], int]

_CLOCK_SLACK_US = SECOND_US


class Tracked(Struct, frozen=True):
    record: Conversation
    journal: Journal
    alerted: Alerted
    positions: dict[str, Position]  # By transcript, as the agent named it.

    @property
    def progress(self) -> Progress:
        return self.journal.progress


class Conversations:
    """For the collector's thread, except that any thread may call `records`. Change things only inside `changing`."""

    def __init__(self, database: Database, machine: Machine, disclosure: Disclosure, clock: Clock) -> None:
        self.machine = machine
        self.tracked: dict[str, Tracked] = {}
        self._database = database
        self._disclosure = disclosure
        self._clock = clock
        self._origin_id = lineage.origin_id(database) or machine.id
        self._undo: dict[str, Tracked | None] = {}
        for key in tracking.watched_keys(database):
            if loaded := self._load(key):
                self.tracked[key] = loaded

    def key_of(self, agent: str, id: str) -> str:
        return under(self.machine.id, conversation_key(self._origin_id, agent, id))

    def records(self) -> list[Conversation]:
        return [each.record for each in list(self.tracked.values()) if not each.progress.is_subagent]

    @contextmanager
    def changing(self) -> Iterator[set[str]]:
        """One transaction. Afterwards the set holds the keys that changed; after a failure nothing has."""
        changed: set[str] = set()
        self._undo = {}
        try:
            with self._database.transaction():
                yield changed
        except BaseException:
            for key, before in self._undo.items():
                if before:
                    self.tracked[key] = before
                else:
                    self.tracked.pop(key, None)
            raise
        changed.update(self._undo)

    def apply(self, agent: str, report: Report) -> None:
        id = self._parent_of(agent, report.conversation) if report.of_parent else report.conversation
        if id is None:
            return
        key = self.key_of(agent, id)
        current = self.tracked.get(key) or self._load(key)
        if (
            current is None
            or report.responses
            or any(each.at_us < current.record.started_us for each in report.signals)
        ):
            report = self._without_forgotten(key, report)
        if current is None:
            if not report.signals:
                return
            record = describe(key, self.machine, agent, id, Progress(), None)
            current = Tracked(record, Journal(Progress()), Alerted(), {})
        if report.signals:
            current = self._with_signals(current, report.signals)
        total = current.record.usage
        record = describe(key, self.machine, agent, id, current.progress, total)
        if account := current.record.account if report.account is None else report.account:
            record = replace(record, account=account)
        self._disclosure.note_recorded(record, report.signals)
        if report.responses:
            borrowers = usage.borrowers(self._database, record, report.responses)
            usage.add_responses(self._database, record, report.responses)
            record = replace(record, usage=usage.total_of(self._database, key))
            for fork in borrowers:
                self._recount(fork)
        self._keep(replace(current, record=record))
        for name in report.transcripts:
            if name not in current.positions:
                self.set_position(key, name, Position())

    def add_signal(self, key: str, signal: Signal) -> None:
        record = self.tracked[key].record
        self.apply(record.agent, Report(record.id, [signal]))

    def set_alerted(self, key: str, alerted: Alerted) -> None:
        self._keep(replace(self.tracked[key], alerted=alerted))

    def set_position(self, key: str, name: str, position: Position) -> None:
        current = self.tracked[key]
        tracking.save_position(self._database, key, name, position)
        self._undo.setdefault(key, current)
        self.tracked[key] = replace(current, positions=current.positions | {name: position})

    def is_ahead_of_clock(self, current: Tracked) -> bool:
        return current.journal.latest_us > self._clock() + _CLOCK_SLACK_US

    def move_back(self, by_us: int) -> None:
        """The clock was set back while the app was not running, and it may have passed their last signals since."""
        for key, current in list(self.tracked.items()):
            if past := self._moved_past(key, by_us):
                journal, changes = add_signals(Journal(Progress()), past)
                timelines.delete_changes(self._database, key, 0)
                timelines.add_changes(self._database, key, changes)
                old = current.record
                record = describe(key, self.machine, old.agent, old.id, journal.progress, old.usage)
                self._keep(
                    Tracked(
                        replace(record, account=old.account),
                        journal,
                        current.alerted.moved_back(by_us),
                        current.positions,
                    )
                )

    def rename(self, key: str) -> None:
        """Give it the machine's present name."""
        if current := self.tracked.get(key):
            self._keep(replace(current, record=replace(current.record, machine=self.machine.name)))
        else:
            tracking.rename_machine(self._database, key, self.machine.name)

    def shrink(self, key: str) -> None:
        """Let go of the steps kept for late signals. One that still comes is placed from the store."""
        current = self.tracked[key]
        self.tracked[key] = replace(current, journal=Journal(current.progress, current.journal.latest_us))

    def release(self, key: str) -> None:
        tracking.stop_watching(self._database, key)
        del self.tracked[key]

    def _without_forgotten(self, key: str, report: Report) -> Report:
        """What was deleted is still in the agent's files, and in any fork's."""
        own_us, any_us = forgetting.tombstones(self._database, key)
        signals = [signal for signal in report.signals if signal.at_us > own_us]
        responses = [each for each in report.responses if each.at_us > (any_us if each.copied else own_us)]
        return replace(report, signals=signals, responses=responses)

    def _with_signals(self, current: Tracked, signals: Sequence[Signal]) -> Tracked:
        database, key, journal, alerted = self._database, current.record.key, current.journal, current.alerted
        earliest_us = min(signal.at_us for signal in signals)
        unfolded = list(signals)
        if self.is_ahead_of_clock(current):
            # The clock was set back. Its past moves with it, or all that is new would be taken for late.
            by_us = journal.latest_us - min(earliest_us, self._clock()) + 1
            past = self._moved_past(key, by_us)
            journal, unfolded, alerted = Journal(Progress()), past + unfolded, alerted.moved_back(by_us)
        elif not journal.reaches(earliest_us):
            journal, unfolded = Journal(Progress()), tracking.load_signals(database, key) + unfolded
        if journal is not current.journal:
            timelines.delete_changes(database, key, 0)
        elif earliest_us <= journal.latest_us:
            timelines.delete_changes(database, key, journal.first_open_us(earliest_us))
        journal, changes = add_signals(journal, unfolded)
        tracking.add_signals(database, key, signals)
        timelines.add_changes(database, key, changes)
        return Tracked(current.record, journal, alerted, current.positions)

    def _moved_past(self, key: str, by_us: int) -> list[Signal]:
        past = [moved_back(signal, by_us) for signal in tracking.load_signals(self._database, key)]
        tracking.delete_signals(self._database, key)
        tracking.add_signals(self._database, key, past)
        return past

    def _recount(self, key: str) -> None:
        if current := self.tracked.get(key) or self._load(key):
            self._keep(replace(current, record=replace(current.record, usage=usage.total_of(self._database, key))))

    def _keep(self, changed: Tracked) -> None:
        key = changed.record.key
        before = self.tracked.get(key)
        stored = Tracking(changed.progress, changed.journal.latest_us, changed.alerted)
        tracking.save(self._database, changed.record, stored, before.record if before else None)
        self._undo.setdefault(key, before)
        self.tracked[key] = changed

    def _load(self, key: str) -> Tracked | None:
        found = tracking.load(self._database, key)
        if found is None:
            return None
        record, stored = found
        journal = Journal(stored.progress, stored.latest_us)
        return Tracked(record, journal, stored.alerted, tracking.load_positions(self._database, key))

    def _parent_of(self, agent: str, subagent: str) -> str | None:
        for each in self.tracked.values():
            if each.record.agent == agent and subagent in (*each.progress.subagents, *each.progress.past_subagents):
                return each.record.id
        return None
