"""The collector without its threads and sockets: the store, and the parts that work on it."""

import asyncio
import socket
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from tray_monitor.agents.payload import Payload
from tray_monitor.collector.accounts import Accounts
from tray_monitor.collector.alerting import Alerting
from tray_monitor.collector.completion import Completion
from tray_monitor.collector.conversations import Clock, Conversations
from tray_monitor.collector.disclosure import Disclosure
from tray_monitor.collector.eraser import Eraser
from tray_monitor.collector.identity import is_first_run, own_machine_id
from tray_monitor.collector.importing.importer import Importer
from tray_monitor.collector.intake import Intake
from tray_monitor.collector.interpreter import NewerEnvelope
from tray_monitor.collector.live_settings import LiveSettings
from tray_monitor.collector.phone.dispatch import Dispatch
from tray_monitor.collector.phone.ntfy import Ntfy
from tray_monitor.collector.places import Places
from tray_monitor.collector.renaming import Renaming
from tray_monitor.collector.watcher import Watcher
from tray_monitor.core.describe import Machine
from tray_monitor.core.events import Dismissed, Event, MarkedSeen
from tray_monitor.core.frontend import UNTIL_RESUMED_US, Snapshot
from tray_monitor.core.overview import FINISHED
from tray_monitor.core.records import DAY_US, SECOND_US, Conversation
from tray_monitor.core.sync import LIVE
from tray_monitor.store import history, tracking
from tray_monitor.store.database import Database, StoreError, cannot_write
from tray_monitor.store.reading import read_aside
from tray_monitor.store.timekeeping import Timekeeper
from tray_monitor.system.clock import steady_clock, system_clock
from tray_monitor.system.home import Home

_RENAMED_AT_ONCE = 100


class Monitor:
    def __init__(
        self,
        home: Home,
        clock: Clock = system_clock,
        steady: Clock = steady_clock,
        database: Database | None = None,
        settings: LiveSettings | None = None,
    ) -> None:
        self.home = home
        self.clock = clock
        self.database = database = database or Database.open(home)
        self._timekeeper = Timekeeper(database, clock, steady)
        self.settings = settings or LiveSettings(home, clock)
        self._host_name = socket.gethostname()
        self._named_all: str | None = None  # The machine's name, once every stored conversation bears it.
        self.first_run = is_first_run(database)
        self.reopening = asyncio.Event()  # Set it to have this monitor stopped, and another made on the same folder.
        self.disclosure = Disclosure(database, self.settings, clock)
        machine = Machine(own_machine_id(home, database), self._machine_name())
        self.conversations = Conversations(database, machine, self.disclosure, clock)
        self.alerting = Alerting(database, self.conversations, self.settings, clock)
        self.alerting.on_change.append(self._follow_settings)
        self.ntfy = Ntfy(home, database, self.settings, self.disclosure, self._record_ntfy, clock)
        self.phone = Dispatch(database, self.conversations, self.alerting, self.ntfy, self.settings, clock)
        accounts, places = Accounts(home), Places(clock)
        completion = Completion(home, self.conversations, accounts, places)
        self.intake = Intake(home, database, self.conversations, self.alerting, self._timekeeper, completion)
        self.watcher = Watcher(
            database, self.conversations, self.intake, self.alerting, accounts, places, self.settings, clock
        )
        self.importer = Importer(database, self.conversations, self.alerting, self.watcher, self.settings, clock)
        self.renaming = Renaming(database, self.conversations, self.alerting)
        self.eraser = Eraser(database, self.conversations, self.alerting, self.watcher, self.renaming, clock)

    def receive(
        self, envelope: bytes, acknowledge: Callable[[], None] = lambda: None, original: Payload | None = None
    ) -> bool:
        """Store a live envelope, and then raise its alert. If False, the hook must keep it."""
        try:
            self.intake.receive(envelope, acknowledge, self._announce_hook, original)
        except StoreError as error:
            self.database.note(error)
            return False
        except NewerEnvelope:
            return False
        return True

    async def take(self, envelope: bytes) -> bool:
        """As `receive`, for an envelope whose payload may have been garbled."""
        return self.receive(envelope, original=await self.intake.interpreter.find_original(envelope))

    def mark_seen(self, keys: Iterable[str]) -> None:
        """Only what has finished can be dealt with by looking at it."""
        self._mark(keys, _seen)

    def dismiss(self, keys: Iterable[str]) -> None:
        """Take rows off the list, whatever their state."""
        self._mark(keys, _dismissed)

    async def change_settings(self, values: dict[str, object]) -> None:
        await self.settings.change(values)
        self.alerting.announce(())
        await self.spread_machine_name()

    async def spread_machine_name(self) -> None:
        """Give the stored conversations the machine's present name, a few at a time."""
        name = self.conversations.machine.name
        if name == self._named_all:
            return
        keys = await read_aside(self.home, lambda database: tracking.named_otherwise(database, name))
        for start in range(0, len(keys), _RENAMED_AT_ONCE):
            with self.conversations.changing():
                for key in keys[start : start + _RENAMED_AT_ONCE]:
                    self.conversations.rename(key)
            await asyncio.sleep(0)
        self._named_all = name
        if keys:
            self.alerting.announce(())

    def pause(self, seconds: int | None) -> None:
        self.alerting.pause_until(UNTIL_RESUMED_US if seconds is None else self.clock() + seconds * SECOND_US)
        self.alerting.announce(())

    async def tidy(self, sent_seq: int | None = None) -> None:
        """Call it only once the spool has been read: a retry comes from there."""
        # By whole days, or an idle app would write whenever a row came of age.
        today_us = self._timekeeper.trusted_us() // DAY_US * DAY_US
        await self.eraser.forget_envelopes(today_us - 2 * DAY_US)
        await self.renaming.catch_up()  # It needs the folders of conversations that may be about to expire.
        # A mistake in the settings file may hide a longer time.
        if (days := self.settings().keep_days) and self.settings.is_known and not self.settings.problem:
            await self.eraser.expire(today_us - days * DAY_US, sent_seq)
        await self.eraser.finish()

    def snapshot(self, others: Sequence[Conversation] = ()) -> Snapshot:
        """For any thread."""
        now_us, settings = self.clock(), self.settings()
        problems = [self.settings.problem, self.intake.backlog.problem, self.importer.problem]
        if failure := self.database.failure:
            problems.append(f"{cannot_write(self.home, failure)} Until then, the status is out of date.")
        if self.intake.backlog.lost:
            problems.append("The spool was full or could not be written, and events were lost.")
        return Snapshot(
            now_us,
            self.conversations.resting.overview(
                [*self.conversations.records(), *others], now_us, settings.finished_counts_for_s
            ),
            settings,
            self.alerting.paused_until_us,
            self.alerting.current_limits(),
            tuple(filter(None, problems)),
            self.first_run,
            importing=self.importer.progress,
            namesakes=self.renaming.namesakes,
        )

    def _mark(self, keys: Iterable[str], event_for: Callable[[Conversation], Event | None]) -> None:
        with self.conversations.changing() as changed:
            for key in keys:
                self.conversations.mark(key, event_for)
        self.alerting.announce(changed)
        self.watcher.touch(())

    def _announce_hook(self, changed: set[str]) -> None:
        self.watcher.touch(changed)
        self.importer.note_hooks(changed)
        try:
            self.alerting.announce(changed)
        except StoreError as error:
            self.database.note(error)
            self.watcher.announce_later(changed)

    def _machine_name(self) -> str:
        return self.settings().machine_name or self._host_name

    def _follow_settings(self) -> None:
        self.conversations.machine = replace(self.conversations.machine, name=self._machine_name())
        try:
            self.disclosure.follow_settings()
        except StoreError as error:
            self.database.note(error)

    def _record_ntfy(self, alert_id: int, outcome: str) -> None:
        history.record_delivery(self.database, alert_id, "ntfy", outcome)
        self.alerting.announce(())


def _seen(conversation: Conversation) -> Event | None:
    return MarkedSeen() if conversation.state in FINISHED and not conversation.seen else None


def _dismissed(conversation: Conversation) -> Event | None:
    if conversation.state in LIVE:
        return Dismissed()
    return None if conversation.seen else MarkedSeen()
