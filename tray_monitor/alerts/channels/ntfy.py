"""Shows alerts on the phone through ntfy, and clears them once they are dealt with."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tray_monitor.alerts.channels import Report, agent_of
from tray_monitor.alerts.channels import ntfy_topic as topics
from tray_monitor.alerts.retries import Retrier, Undelivered
from tray_monitor.core.delivery import Outcome
from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.parts import Clock
from tray_monitor.core.records import Alert
from tray_monitor.core.sharing import Sharing
from tray_monitor.link.pairing import read_pairing
from tray_monitor.link.peers import Peers
from tray_monitor.link.phone_address import phone_address
from tray_monitor.store.database import Database
from tray_monitor.system.live_settings import LiveSettings
from tray_monitor.text import Language
from tray_monitor.text.alerts import phone_words, trial_words
from tray_monitor.tracking.disclosure import Disclosure

log = logging.getLogger(__name__)

# ntfy shows these tags as emoji.
_TAGS = {"needs_you": "bell", "quiet": "hourglass", "done": "white_check_mark", "failed": "x", "limit": "warning"}
_USUAL_PRIORITY, _HIGH_PRIORITY = 3, 4


@dataclass
class Ntfy:
    _database: Database
    _settings: LiveSettings
    _disclosure: Disclosure
    _retrier: Retrier
    _clock: Clock
    _peers: Peers
    name = "ntfy"

    def __post_init__(self) -> None:
        self.topic: topics.Topic | None = None
        self.problem: Message | None = None  # Why the last message failed.
        self._home = self._database.home
        try:
            self.topic = topics.read_topic(self._home)
        except UserError as error:
            log.error("%s", error)
            self.problem = error.message

    @property
    def is_set_up(self) -> bool:
        return self.topic is not None

    @property
    def sharing(self) -> Sharing:
        settings = self._settings()
        if settings.hide_text:
            return Sharing.NAMELESS
        is_private = self.topic is not None and (settings.ntfy_excerpts or not self.topic.is_public)
        # While the file has a mistake, the user may have been turning excerpts off.
        return min(
            settings.sharing,
            self._settings.attempted_sharing,
            Sharing.EXCERPTS if is_private and not self._settings.problem else Sharing.STATUS,
        )

    def use(self, topic: topics.Topic | None) -> None:
        self.topic, self.problem = topic, None

    def show(self, alert: Alert, report: Report) -> None:
        self._retrier.start(self.name, alert.group, partial(self._publish, alert), report)

    def withdraw(self, group: str, report: Report) -> None:
        self._retrier.start(self.name, group, partial(self._clear, group), report)

    async def send_trial(self) -> None:
        """Send a test message once, with no retry. Raises `Undelivered`."""
        if (topic := self.topic) is None:
            raise UserError("ntfy_not_set_up")
        words = trial_words(self._language(topic))
        await topics.publish(self._home, topic, self._settings().proxy, {"title": words.title, "message": words.body})
        self.problem = None

    async def _publish(self, alert: Alert) -> Outcome:
        """Make one attempt, with the topic and the privacy settings as they are now."""
        if (topic := self.topic) is None:
            return Outcome.TURNED_OFF
        alert = replace(alert, conversation=alert.conversation and self._disclosure.shareable(alert.conversation))
        language, is_named = self._language(topic), self._names_machine()
        words = phone_words(
            alert, agent_of(alert), language, sharing=self.sharing, now_us=self._clock(), name_machine=is_named
        )
        priority = _HIGH_PRIORITY if alert.kind in ("needs_you", "failed") else _USUAL_PRIORITY
        message = {"title": words.title, "message": words.body, "priority": priority, "tags": [_TAGS[alert.kind]]}
        message |= {"sequence_id": alert.group} | self._click(alert)
        try:
            await topics.publish(self._home, topic, self._settings().proxy, message)
        except Undelivered as error:
            self.problem = error.message if topic is self.topic else self.problem
            raise
        self.problem = None
        return Outcome.SENT

    async def _clear(self, group: str) -> Outcome:
        if self.topic is None:
            return Outcome.WITHDRAWN
        await topics.clear(self._home, self.topic, self._settings().proxy, group)
        return Outcome.CLEARED

    def _names_machine(self) -> bool:
        """Only a server can tell of other machines. Without one, the user asks for the name by setting it."""
        return bool(self._peers.machines or self._settings().machine_name)

    def _click(self, alert: Alert) -> dict[str, str]:
        """Return where a tap leads. Without a server, the phone has no page to open."""
        with suppress(UserError):  # The link reports a pairing that cannot be read.
            # The server's address often holds a machine's name.
            if self._disclosure.sharing > Sharing.NAMELESS and (paired := read_pairing(self._home)):
                page = f"conversation/{alert.conversation.key}" if alert.conversation else ""
                address = phone_address(self._database, paired.url) or paired.url.rstrip("/")
                return {"click": f"{address}/#/{page}"}
        return {}

    def _language(self, topic: topics.Topic) -> Language:
        chosen = self._settings().language
        return topic.language if chosen == "auto" else chosen
