"""Decides which requests wait, and which answers count. Every answer passes through `WaitingRequests._settle`."""

import asyncio
import secrets
from collections.abc import Callable, Collection
from typing import Literal

from msgspec import Struct, field

from tray_monitor.agents import AGENTS
from tray_monitor.agents.agent import Permission
from tray_monitor.agents.payload import UnusableInput, read_payload
from tray_monitor.answers.phones import AcceptedPhones
from tray_monitor.core.answers import WAIT_S, Answer, Answered, Ask, Offer, PhoneAnswer, Refused, check_answer
from tray_monitor.core.events import Presence
from tray_monitor.core.excerpts import excerpt
from tray_monitor.core.frontend import LinkStatus
from tray_monitor.core.parts import Changed, Clock
from tray_monitor.core.progress import Progress
from tray_monitor.core.records import SECOND_US
from tray_monitor.core.settings import Settings
from tray_monitor.core.sharing import Sharing
from tray_monitor.hook.envelope import EnvelopeError, parse_envelope
from tray_monitor.store.answers import put_answer
from tray_monitor.store.database import Database
from tray_monitor.store.devices import Device
from tray_monitor.system.live_settings import LiveSettings
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.disclosure import Disclosure

_MAX_WAITING = 32
_DIALOG_DUE_US = 5 * SECOND_US
_MARKS = tuple(mark for agent in AGENTS.values() if (mark := agent.permission_mark))


class Waiting(Struct):
    ask: Ask
    permission: Permission
    opened_us: int
    answer: Answer | None = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)


def may_wait(envelope: bytes) -> bool:
    """A glance that is cheap enough for every event. `WaitingRequests.open` decides."""
    return any(mark in envelope for mark in _MARKS)


class WaitingRequests:
    """For the app's thread, except that any thread may call `answerable`."""

    def __init__(
        self,
        database: Database,
        conversations: Conversations,
        disclosure: Disclosure,
        settings: LiveSettings,
        link_status: Callable[[], LinkStatus | None],
        changed: Changed,
        clock: Clock,
    ) -> None:
        self.phones = AcceptedPhones(database)
        self._database = database
        self._conversations = conversations
        self._disclosure = disclosure
        self._live_settings = settings
        self._changed = changed
        self._clock = clock
        self._link_status = link_status
        self._waiting: dict[str, Waiting] = {}

    def may_open(self, envelope: bytes) -> bool:
        """Whether to call `open` once this envelope has been applied. It is cheap enough to ask for every event."""
        return may_wait(envelope) and self._can_be_answered()

    def open(self, envelope: bytes) -> Waiting | None:
        """For an envelope that a live hook has just delivered. None if that hook is not to wait."""
        if not self.may_open(envelope) or len(self._waiting) >= _MAX_WAITING:
            return None
        if (found := self._permission_in(envelope)) is None:
            return None
        key, permission = found
        now_us = self._clock()
        ask = Ask(secrets.token_hex(16), key, now_us + WAIT_S * SECOND_US, permission.content)
        waiting = Waiting(ask, permission, now_us)
        if not self._may_go_on(waiting):
            return None
        for other in list(self._waiting.values()):
            if other.permission == permission:  # The user could not tell them apart.
                self.release(other)
        self._waiting[ask.id] = waiting
        self._changed()
        return waiting

    def release(self, waiting: Waiting) -> None:
        """Let its hook go. Unless it has been answered, the agent's own dialog decides."""
        waiting.settled.set()
        if self._waiting.pop(waiting.ask.id, None):
            self._changed()

    def release_all(self) -> None:
        for waiting in list(self._waiting.values()):
            self.release(waiting)

    def review(self) -> None:
        """Release what can no longer be answered. The terminal's answer shows only in the conversation's state."""
        for waiting in list(self._waiting.values()):
            if not self._may_go_on(waiting):
                self.release(waiting)

    def drop_phones(self, devices: Collection[str]) -> None:
        """They are no longer accepted, and no hook waits for them."""
        if devices:
            self.phones.remove(devices)
            self._changed()

    def answerable(self) -> tuple[str, ...]:
        """The keys of the conversations that can be answered on this PC."""
        waiting = list(self._waiting.values())
        return tuple(each.ask.key for each in waiting) if waiting and self._settings().answer_on_pc else ()

    def asks_on_pc(self, key: str) -> list[Ask]:
        return [each.ask for each in self._waiting.values() if each.ask.key == key and self._settings().answer_on_pc]

    def offers(self) -> list[Offer]:
        """What may go to the server now."""
        phones = tuple(self._answering_phones()) if self._waiting else ()
        return [Offer(self._for_phone(each), phones) for each in self._waiting.values()] if phones else []

    def answer_on_pc(self, id: str, answer: Answer, browser: Device) -> None:
        """Raises Refused."""
        if not self._settings().answer_on_pc:
            raise Refused("answering_is_off")
        waiting = self._find(id)
        check_answer(waiting.ask, answer)
        self._settle(waiting, answer, "pc", browser.id, browser.name)

    def answer_from_phone(self, id: str, relayed: PhoneAnswer) -> None:
        """Raises Refused. The server's own checks are not relied on."""
        name = self._answering_phones().get(relayed.device)
        if name is None:
            raise Refused("phone_not_accepted")
        waiting = self._find(id)
        check_answer(self._for_phone(waiting), relayed.answer)
        self._settle(waiting, relayed.answer, "phone", relayed.device, name)

    def _find(self, id: str) -> Waiting:
        self.review()
        if id not in self._waiting:
            raise Refused("request_is_over")
        return self._waiting[id]

    def _settle(self, waiting: Waiting, answer: Answer, via: Literal["pc", "phone"], device: str, name: str) -> None:
        ask = waiting.ask
        excerpts = excerpt(waiting.permission.summary), excerpt(answer.message) if answer.behavior == "deny" else None
        answered = Answered(ask.id, ask.key, self._clock(), answer.behavior, via, name, device, *excerpts)
        put_answer(self._database, answered)  # First, so that nothing is allowed without a record.
        waiting.answer = answer
        self.release(waiting)

    def _permission_in(self, data: bytes) -> tuple[str, Permission] | None:
        try:
            envelope = parse_envelope(data)
            payload = read_payload(envelope.head, envelope.tail)
        except (EnvelopeError, UnusableInput):
            return None
        agent = AGENTS.get(envelope.agent or "")
        # Another agent may have borrowed the registration, and would read the answer in its own way.
        if agent is None or any(other.recognises(payload) for other in AGENTS.values() if other is not agent):
            return None
        permission = agent.read_permission(payload, envelope)
        key_of = self._conversations.key_of
        return (key_of(agent.name, permission.conversation), permission) if permission else None

    def _may_go_on(self, waiting: Waiting) -> bool:
        tracked = self._conversations.tracked.get(waiting.ask.key)
        if tracked is None or not self._can_be_answered() or self._clock() >= waiting.ask.expires_us:
            return False
        asked = [(each.actor, each.call) for each in tracked.progress.requests]
        is_open = (waiting.permission.actor, waiting.permission.call) in asked
        return is_open and self._keeps_nobody_out(waiting, tracked.progress)

    def _keeps_nobody_out(self, waiting: Waiting, progress: Progress) -> bool:
        """A waiting hook must not hold up a script, nor take the place of the dialog unless the user chose that."""
        settings = self._settings()
        if not progress.attended:
            return False
        if waiting.permission.holds_dialog:
            sends_text = settings.sharing is Sharing.EXCERPTS
            can_be_allowed = not waiting.ask.content.no_allow and (settings.answer_on_pc or sends_text)
            return settings.answer_subagents and can_be_allowed
        return progress.presence is not Presence.BUSY or self._clock() < waiting.opened_us + _DIALOG_DUE_US

    def _can_be_answered(self) -> bool:
        return self._settings().answer_on_pc or bool(self._answering_phones())

    def _answering_phones(self) -> dict[str, str]:
        link = self._link_status()
        is_open = link and link.state == "connected" and self._settings().answer_from_phones
        return self.phones.on(link.url) if link and is_open else {}

    def _for_phone(self, waiting: Waiting) -> Ask:
        is_private = self._disclosure.was_private_at(waiting.opened_us)
        return waiting.ask.without_text() if is_private else waiting.ask

    def _settings(self) -> Settings:
        """While the file has a mistake, the user may have been turning answers off."""
        settings = self._live_settings()
        return Settings() if self._live_settings.problem else settings
