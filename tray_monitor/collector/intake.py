"""Takes envelopes in, live or from the spool."""

import asyncio
import logging
import traceback
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tray_monitor.agents import AGENTS
from tray_monitor.agents.agent import Agent, Report
from tray_monitor.agents.payload import Payload, UnusableInput, read_payload
from tray_monitor.collector.alerting import Alerting
from tray_monitor.collector.conversations import Conversations
from tray_monitor.core.events import ToolUsed
from tray_monitor.core.records import SECOND_US
from tray_monitor.hook import spool
from tray_monitor.hook.envelope import MAX_ENVELOPE_BYTES, Envelope, EnvelopeError, parse_envelope
from tray_monitor.store import envelopes, reading
from tray_monitor.store.database import Database, StoreError
from tray_monitor.system.home import Home
from tray_monitor.wsl.agents import distribution_of, translate_report
from tray_monitor.wsl.distribution import recall, source_name

log = logging.getLogger(__name__)

_PROBE_FIELD = "tray_monitor_probe"
_SPOOL_BATCH = 50
_LAST_EVENT_PRECISION_US = 5 * SECOND_US
_encode = msgspec.json.Encoder().encode


class _News(msgspec.Struct):
    """What an envelope says. Unlike the envelope, it holds nothing that may not be kept."""

    envelope: envelopes.EnvelopeId
    agent: str
    reports: list[Report]
    wsl: str | None = None


class Intake:
    def __init__(self, home: Home, database: Database, conversations: Conversations, alerting: Alerting) -> None:
        self.probes: deque[str] = deque(maxlen=32)
        self.unusable: Counter[str] = Counter()
        self.lost = 0
        self.home = home
        self._database = database
        self._conversations = conversations
        self._alerting = alerting
        self._noted_us: dict[str, int] = {}
        self._swept = False
        self._has_unapplied = True

    def receive(self, data: bytes, acknowledge: Callable[[], None] = lambda: None) -> set[str]:
        """Store one envelope, acknowledge it, apply it, and return the keys of the conversations to announce.

        Input that cannot be used is counted and dropped. After a StoreError, nothing is stored: try again later.
        """
        news = None
        try:
            news = self._interpret(parse_envelope(data))
        except (EnvelopeError, UnusableInput) as error:
            self._count_unusable(str(error), f"{len(data)} bytes")
        except Exception as error:
            self._count_fault(error)
        is_new = news is not None and envelopes.claim(self._database, news.envelope, _encode(news))
        # The agent is waiting, and what follows can be done again after a crash.
        acknowledge()
        return self._apply(news) if news and is_new else set()

    async def drain_spool(self) -> set[str]:
        """Returns the keys to announce: only a backlog's last state is news."""
        changed: set[str] = set()
        if self._has_unapplied:
            pending, self._has_unapplied = envelopes.unapplied(self._database), False
            for news in pending:
                changed |= self._apply(msgspec.json.decode(news, type=_News))
        paths = spool.spooled(self.home)
        for start in range(0, len(paths), _SPOOL_BATCH):
            stored = []
            for path in paths[start : start + _SPOOL_BATCH]:
                if (data := _read(path)) is not None:
                    changed |= self.receive(data)
                    stored.append(path)
            self._database.flush()
            for path in stored:
                _delete(path)
            await asyncio.sleep(0)
        if paths or not self._swept:
            self._swept = True
            spool.sweep(self.home)
        if lost := spool.take_losses(self.home):
            self.lost += lost
            log.warning("The spool was full or unwritable: %d events were lost", lost)
        return changed

    def _interpret(self, envelope: Envelope) -> _News | None:
        payload = read_payload(envelope.head, envelope.tail)
        if probe := payload.id(_PROBE_FIELD):
            self.probes.append(probe)
            return None
        agent = _sender(payload, envelope)
        reports = agent.interpret(payload, envelope)
        if wsl := distribution_of(envelope):
            distribution = recall(self.home, wsl)
            reports = [translate_report(report, agent.name, wsl, distribution) for report in reports]
        return _News((envelope.wall_us, envelope.id), agent.name, reports, wsl) if reports else None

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
            log.error("Cannot apply an event yet: %s", error)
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


def _read(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return file.read(MAX_ENVELOPE_BYTES)
    except OSError as error:
        log.warning("Cannot read %s from the spool: %s", path.name, error.strerror)
        return None


def _delete(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        log.warning("Cannot delete %s from the spool: %s", path.name, error.strerror)
