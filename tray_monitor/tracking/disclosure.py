"""Applies the privacy settings to whatever is about to leave the PC."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from tray_monitor.core import sync
from tray_monitor.core.answers import Answered
from tray_monitor.core.delivery import PUSH, Failure, Outcome, Trace
from tray_monitor.core.describe import Machine, opaque_key
from tray_monitor.core.events import NameRead, Signal, TitleRead
from tray_monitor.core.masking import texts_of
from tray_monitor.core.records import Conversation, PlanLimit
from tray_monitor.core.sharing import PAST_FIELDS, TEXT_FIELDS, Sharing, machine_alias, shared, shared_project
from tray_monitor.core.timeline import Prompt
from tray_monitor.store import imported, withheld
from tray_monitor.store.database import Database
from tray_monitor.store.withheld import PrivatePeriods
from tray_monitor.system.live_settings import LiveSettings


class Disclosure:
    """Decides what may leave the PC. Only the app's thread may use it."""

    def __init__(self, database: Database, settings: LiveSettings, clock: Callable[[], int]) -> None:
        self._database = database
        self._settings = settings
        self._clock = clock
        self._periods = withheld.load_periods(database) or self._first_periods()
        self._doubtful_prompts_until_us = withheld.doubtful_prompts_until_us(database)
        if database.set_aside and self._periods != PrivatePeriods():  # The rescue may have lost withheld digests.
            self._save(replace(self._periods, all_before_us=clock()))

    @property
    def sharing(self) -> Sharing:
        sharing = self._settings().sharing
        if self._settings.is_known or withheld.forwarded_status_only(self._database) is False:
            return sharing
        return min(sharing, Sharing.STATUS)

    def machine_name(self, machine: Machine) -> str:
        return machine_alias(machine.id) if self.sharing is Sharing.NAMELESS else machine.name

    def follow_settings(self) -> None:
        """Note when text begins, or ceases, to be kept on the PC. Call it outside a transaction."""
        periods, since_us = self._periods, self._periods.open_since_us
        if self._keeps_text and since_us is None:
            self._save(replace(periods, open_since_us=self._clock()))
        elif not self._keeps_text and since_us is not None:
            self._save(replace(periods, closed=(*periods.closed, (since_us, self._clock())), open_since_us=None))

    def was_private_at(self, at_us: int) -> bool:
        return self._keeps_text or self._periods.covers(at_us)

    def note_recorded(self, conversation: Conversation, signals: Iterable[Signal]) -> None:
        """Note which texts must stay on the PC. Call it in the transaction that stores the signals."""
        for signal in signals:
            texts = texts_of(signal)
            if isinstance(signal.event, TitleRead) and imported.is_marked(self._database, conversation.key):
                withheld.withhold(self._database, conversation.key, [signal.event.text])  # A prompt of its past.
            if texts and self._may_be_private(conversation, signal):
                withheld.withhold(self._database, conversation.key, [*texts, *filter(None, [conversation.account])])

    def shareable(self, conversation: Conversation) -> Conversation:
        """Return as much of a conversation as may leave the PC now."""
        sent = shared(conversation, self._strictest)
        if imported.is_marked(self._database, sent.key):
            prompt = None if self._is_withheld(sent.key, sent.prompt) else sent.prompt
            sent = replace(sent, prompt=prompt, **dict.fromkeys(PAST_FIELDS))
        if self._periods == PrivatePeriods() and not self._keeps_text:
            return sent
        if conversation.started_us < self._periods.all_before_us:
            return shared(sent, min(self._strictest, Sharing.STATUS))
        kept = [name for name in TEXT_FIELDS if self._is_withheld(sent.key, getattr(sent, name))]
        if self._is_withheld(sent.key, conversation.folder):
            sent = replace(sent, project=shared_project(sent.project, Sharing.STATUS))
        return replace(sent, **dict.fromkeys(kept))

    def for_server(self, record: sync.Record) -> sync.Record:
        match record:
            case sync.ConversationRecord(conversation):
                return replace(record, conversation=self.shareable(conversation))
            case sync.StretchRecord(key, prompts=prompts) if prompts:
                return replace(record, prompts=tuple(each for each in prompts if self._may_send(key, each)))
            case sync.OwnerRecord():
                return replace(record, project=shared_project(record.project, self._strictest))
            case sync.AnswerRecord(answered) if not self._may_quote(answered):
                device = answered.device if self.sharing > Sharing.NAMELESS else ""
                return replace(record, answered=replace(answered, request=None, message=None, device=device))
            case sync.AlertRecord():
                limit = record.limit and self._shareable_limit(record.limit)
                return replace(
                    record,
                    channels=self._shareable_trace(record.channels),
                    limit=limit,
                    discreet=self._settings().hide_text,
                )
            case sync.LimitRecord(limit):
                return replace(record, limit=self._shareable_limit(limit))
        return record

    @property
    def _strictest(self) -> Sharing:
        """The level for new data. A mistaken settings file changes no level, but may have been meant to tighten it."""
        return min(self.sharing, self._settings.attempted_sharing)

    @property
    def _keeps_text(self) -> bool:
        return self._strictest < Sharing.EXCERPTS

    def _shareable_limit(self, limit: PlanLimit) -> PlanLimit:
        """Replace the account, a folder's name, by an alias. Every level does so, so no named copy stays behind."""
        return replace(limit, account=limit.account and f"#{opaque_key(limit.account)[:4]}")

    def _shareable_trace(self, trace: Trace) -> Trace:
        """Withhold causes, which can name a host or a path, and leave a pending push for the server to describe."""
        own = {channel: each for channel, each in trace.items() if (channel, each) != (PUSH, Outcome.PENDING)}
        failed = [channel for channel, each in own.items() if isinstance(each, Failure)]
        return own if self.sharing is Sharing.EXCERPTS else own | dict.fromkeys(failed, Outcome.FAILED)

    def _may_be_private(self, conversation: Conversation, signal: Signal) -> bool:
        """Whether a signal's words may be from a time when text was to stay on the PC."""
        match signal.event:
            case TitleRead() if self._periods.covers(conversation.started_us):  # It may bear the time of reading.
                return True
            case NameRead(since_us=since_us) if self._periods.covers_any_since(since_us):
                return True
        return self.was_private_at(signal.at_us)

    def _may_quote(self, answered: Answered) -> bool:
        return not (self.was_private_at(answered.at_us) or self._is_withheld(answered.key, answered.request))

    def _may_send(self, key: str, prompt: Prompt) -> bool:
        is_private = self.was_private_at(prompt.at_us) or prompt.at_us <= self._doubtful_prompts_until_us
        return not (is_private or self._is_withheld(key, prompt.text))

    def _is_withheld(self, key: str, text: str | None) -> bool:
        return text is not None and withheld.is_withheld(self._database, key, text)

    def _first_periods(self) -> PrivatePeriods:
        """Begin the record of private periods. Format 1 did not note under which setting it recorded a text."""
        was_private = withheld.forwarded_status_only(self._database) or self._settings().sharing < Sharing.EXCERPTS
        self._save(PrivatePeriods(all_before_us=self._clock() if was_private else 0))
        return self._periods

    def _save(self, periods: PrivatePeriods) -> None:
        withheld.save_periods(self._database, periods)
        self._periods = periods
