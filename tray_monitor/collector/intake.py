"""Takes envelopes in, live or from the spool."""

import logging
import traceback
from collections import Counter, deque
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from tray_monitor.agents import AGENTS
from tray_monitor.agents.agent import Agent, Report
from tray_monitor.agents.payload import Payload, UnusableInput, read_payload
from tray_monitor.collector.alerting import Alerting
from tray_monitor.collector.backlog import Backlog
from tray_monitor.collector.conversations import Conversations
from tray_monitor.core.events import ToolUsed
from tray_monitor.core.records import SECOND_US
from tray_monitor.hook.envelope import Envelope, EnvelopeError, is_from_newer_version, parse_envelope
from tray_monitor.store import envelopes, reading
from tray_monitor.store.database import Database, StoreError
from tray_monitor.store.timekeeping import Timekeeper
from tray_monitor.system.home import Home
from tray_monitor.wsl.agents import distribution_of, translate_report
from tray_monitor.wsl.distribution import recall, source_name

log = logging.getLogger(__name__)

_PROBE_FIELD = "tray_monitor_probe"
_MAX_HELD = 10_000
_LAST_EVENT_PRECISION_US = 5 * SECOND_US
_encode = msgspec.json.Encoder().encode


class NewerEnvelope(Exception):
    """Left for the version that can read it."""


class _News(msgspec.Struct):
    """What an envelope says. Unlike the envelope, it holds nothing that may not be kept."""

    envelope: envelopes.EnvelopeId
    agent: str
    reports: list[Report]
    wsl: str | None = None


class Intake:
    def __init__(
        self, home: Home, database: Database, conversations: Conversations, alerting: Alerting, timekeeper: Timekeeper
    ) -> None:
        self.probes: deque[str] = deque(maxlen=32)
        self.unusable: Counter[str] = Counter()
        self.backlog = Backlog(home, database)
        self.home = home
        self._database = database
        self._conversations = conversations
        self._alerting = alerting
        self._timekeeper = timekeeper
        self._noted_us: dict[str, int] = {}
        self._has_unapplied = True
        self._has_caught_up = False
        # What the store would not take. A full disk has no room for the hook's copy in the spool either.
        self._held: deque[_News] = deque(maxlen=_MAX_HELD)

    def receive(self, data: bytes, acknowledge: Callable[[], None] = lambda: None) -> set[str]:
        """Store one envelope, acknowledge it, apply it, and return the keys of the conversations to announce.

        Input that cannot be used is counted and dropped. After a StoreError or NewerEnvelope, the hook must keep it.
        """
        news = self._read(data, spooled=False)
        try:
            is_new = news is not None and envelopes.claim(self._database, news.envelope, _encode(news))
        except StoreError:
            assert news
            self._held.append(news)
            raise
        # The agent is waiting, and what follows can be done again after a crash.
        acknowledge()
        return self._apply(news) if news and is_new else set()

    async def catch_up(self, changed: set[str]) -> None:
        """Take in all that waits. Adds the keys to announce, even if it fails: only a backlog's last state is news."""

        def store(news: _News | None) -> None:
            if news and envelopes.claim(self._database, news.envelope, _encode(news)):
                changed.update(self._apply(news))

        if self._has_unapplied:
            pending, self._has_unapplied = envelopes.unapplied(self._database), False
            for envelope, stored in pending:
                changed |= self._apply_stored(envelope, stored)
        if not self._has_caught_up and (by_us := self._timekeeper.set_back_us()):
            with self._conversations.changing():
                self._conversations.move_back(by_us)
        self._has_caught_up = True
        self._timekeeper.note()
        while self._held:
            store(self._held[0])
            self._held.popleft()
        await self.backlog.drain(lambda data: store(self._read(data, spooled=True)))

    @property
    def is_behind(self) -> bool:
        return self._has_unapplied or bool(self._held)

    def _read(self, data: bytes, *, spooled: bool) -> _News | None:
        try:
            envelope = parse_envelope(data)
            id = (envelope.wall_us, envelope.id)
            if spooled:
                at_us = self._timekeeper.on_this_clock(envelope.wall_us, envelope.monotonic_us)
                envelope = replace(envelope, wall_us=at_us)
            return self._interpret(id, envelope)
        except (EnvelopeError, UnusableInput) as error:
            if is_from_newer_version(data):
                raise NewerEnvelope from None
            self._count_unusable(str(error), f"{len(data)} bytes")
        except Exception as error:
            self._count_fault(error)
        return None

    def _interpret(self, id: envelopes.EnvelopeId, envelope: Envelope) -> _News | None:
        payload = read_payload(envelope.head, envelope.tail)
        if probe := payload.id(_PROBE_FIELD):
            self.probes.append(probe)
            return None
        agent = _sender(payload, envelope)
        reports = [
            (agent.consult(each) if each.consults else each).masked() for each in agent.interpret(payload, envelope)
        ]
        if wsl := distribution_of(envelope):
            distribution = recall(self.home, wsl)
            reports = [translate_report(report, agent.name, wsl, distribution) for report in reports]
        return _News(id, agent.name, reports, wsl) if reports else None

    def _apply_stored(self, envelope: envelopes.EnvelopeId, stored: bytes) -> set[str]:
        try:
            news = msgspec.json.decode(stored, type=_News)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            self._count_unusable("garbled in the database", type(error).__name__)
            envelopes.mark_applied(self._database, envelope)
            return set()
        return self._apply(replace(news, envelope=envelope))

    def _apply(self, news: _News) -> set[str]:
        at_us, changed = news.envelope[0], set[str]()
        try:
            with self._conversations.changing() as changed:
                envelopes.mark_applied(self._database, news.envelope)
                for report in news.reports:
                    self._conversations.apply(news.agent, self._without_repeated_details(news.agent, report))
            for report in news.reports:
                self._alerting.note_limits(report.limits)
            source = source_name(news.wsl, news.agent) if news.wsl else news.agent
            if changed and abs(at_us - self._noted_us.get(source, 0)) > _LAST_EVENT_PRECISION_US:
                reading.note_hook_event(self._database, source, at_us)
                self._noted_us[source] = at_us
        except StoreError as error:
            self._database.note(error)
            self._has_unapplied = True
        except Exception as error:
            self._count_fault(error)
            envelopes.mark_applied(self._database, news.envelope)
        return changed

    def _without_repeated_details(self, agent: str, report: Report) -> Report:
        """Nearly all events are tool events, and their ancestors would be most of the journal."""
        if len(report.signals) == 1 and isinstance((signal := report.signals[0]).event, ToolUsed):
            known = self._conversations.tracked.get(self._conversations.key_of(agent, report.conversation))
            if known and known.progress.ancestors:
                place = None if signal.details.place == known.progress.place else signal.details.place
                report.signals[0] = replace(signal, details=replace(signal.details, ancestors=(), place=place))
        return report

    def _count_fault(self, error: Exception) -> None:
        # Without its message, which may quote the payload.
        where = "".join(traceback.format_tb(error.__traceback__))
        self._count_unusable("a fault in Tray Monitor", f"{type(error).__name__} in\n{where}")

    def _count_unusable(self, cause: str, detail: str) -> None:
        self.unusable[cause] += 1
        log.warning("Dropped unusable input: %s (%s)", cause, detail)


def _sender(payload: Payload, envelope: Envelope) -> Agent:
    agent = next((each for each in AGENTS.values() if each.recognises(payload)), None) or AGENTS.get(
        envelope.agent or ""
    )
    if agent is None:
        raise UnusableInput("no known agent was named")
    return agent
