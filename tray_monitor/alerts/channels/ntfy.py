"""Shows alerts on the phone through ntfy, and clears them once they are dealt with."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from tray_monitor.alerts.channels import ntfy_topic as topics
from tray_monitor.alerts.retries import SENT, Courier
from tray_monitor.alerts.wording import alert_words, trial_words
from tray_monitor.core.messages import UserError
from tray_monitor.core.records import Alert
from tray_monitor.core.sharing import Sharing
from tray_monitor.link.pairing import read_pairing
from tray_monitor.link.phone_address import phone_address
from tray_monitor.store.database import Database
from tray_monitor.system.home import Home
from tray_monitor.system.live_settings import LiveSettings
from tray_monitor.tracking.disclosure import Disclosure

log = logging.getLogger(__name__)

_CLEARED = "sent: cleared since"
_FAREWELL_S = 1
_MAX_SHOWING = 24
# ntfy shows these tags as emoji.
_TAGS = {"needs_you": "bell", "quiet": "hourglass", "done": "white_check_mark", "failed": "x", "limit": "warning"}
_USUAL_PRIORITY, _HIGH_PRIORITY = 3, 4


class Ntfy:
    def __init__(
        self,
        home: Home,
        database: Database,
        settings: LiveSettings,
        disclosure: Disclosure,
        record: Callable[[int, str], None],
        clock: Callable[[], int],
    ) -> None:
        """`record` takes an alert's id and what became of it."""
        self.topic: topics.Topic | None = None
        self.problem: str | None = None  # Why the last message failed.
        self._home = home
        self._database = database
        self._settings = settings
        self._disclosure = disclosure
        self._record = record
        self._clock = clock
        self._courier = Courier()
        self._showing: dict[str, Alert] = {}  # By group, which is also ntfy's sequence id.
        self._missed: set[int] = set()  # Alerts that ntfy never took. An earlier one may still need clearing.
        try:
            self.topic = topics.read_topic(home)
        except UserError as error:
            log.error("%s", error)
            self.problem = str(error)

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
        for group in self._showing:
            self._courier.recall(group)
        self.topic, self.problem, self._showing = topic, None, {}

    def show(self, alert: Alert, runs: int) -> None:
        """It takes the place of its group's last one."""
        if (topic := self.topic) is None:
            return

        async def attempt() -> None:
            shareable = replace(
                alert, conversation=alert.conversation and self._disclosure.shareable(alert.conversation)
            )
            words = alert_words(shareable, self._language(topic), runs=runs, sharing=self.sharing, now_us=self._clock())
            priority = _HIGH_PRIORITY if alert.kind in ("needs_you", "failed") else _USUAL_PRIORITY
            message = {"title": words.title, "message": words.body, "priority": priority, "tags": [_TAGS[alert.kind]]}
            message |= {"sequence_id": alert.group} | self._click(alert)
            await topics.publish(self._home, topic, self._settings().proxy, message)

        def report(outcome: str) -> None:
            if outcome == SENT or outcome.startswith("failed: "):
                self.problem = None if outcome == SENT else outcome.removeprefix("failed: ")
            if outcome != SENT:
                self._missed.add(alert.id)
            self._record(alert.id, outcome)

        self._note_showing(alert)
        self._courier.post(alert.group, attempt, report)

    def recognise(self, alert: Alert, channels: dict[str, str]) -> None:
        """An alert from before the app started, which the phone may still show."""
        if self.topic and channels.get("ntfy") == SENT:
            self._note_showing(alert)

    def clear_unless(self, holds: Callable[[Alert], bool]) -> None:
        for alert in [each for each in self._showing.values() if not holds(each)]:
            del self._showing[alert.group]
            if self.topic:
                attempt = partial(topics.clear, self._home, self.topic, self._settings().proxy, alert.group)
                self._courier.post(alert.group, attempt, partial(self._note_cleared, alert))

    async def send_trial(self) -> None:
        """Once, with no retry. Raises `Undelivered`."""
        if self.topic is None:
            raise UserError("ntfy is not set up.")
        words = trial_words(self._language(self.topic))
        await topics.publish(
            self._home, self.topic, self._settings().proxy, {"title": words.title, "message": words.body}
        )
        self.problem = None

    async def close(self) -> None:
        await self._courier.close(_FAREWELL_S)

    def _click(self, alert: Alert) -> dict[str, str]:
        """Where a tap leads. Without a server, the phone has no page to open."""
        with suppress(UserError):  # The link reports a pairing that cannot be read.
            # The server's address often holds a machine's name.
            if self._disclosure.sharing > Sharing.NAMELESS and (paired := read_pairing(self._home)):
                page = f"conversation/{alert.conversation.key}" if alert.conversation else ""
                address = phone_address(self._database, paired.url) or paired.url.rstrip("/")
                return {"click": f"{address}/#/{page}"}
        return {}

    def _note_showing(self, alert: Alert) -> None:
        """Each is looked at after every event, so the oldest results are left for the user to swipe away."""
        others = [each for each in self._showing.values() if each.group != alert.group]
        others.sort(key=lambda each: each.kind == "needs_you")
        self._showing = {each.group: each for each in [*others, alert][-_MAX_SHOWING:]}

    def _note_cleared(self, alert: Alert, outcome: str) -> None:
        if outcome == SENT and alert.id not in self._missed:
            self._record(alert.id, _CLEARED)
        self._missed.discard(alert.id)

    def _language(self, topic: topics.Topic) -> str:
        chosen = self._settings().language
        return topic.language if chosen == "auto" else chosen
