"""Keeps the link to the server going: forwarding, heartbeats, retries, and news of the other machines."""

import asyncio
import logging
import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from tray_monitor.core import sync
from tray_monitor.core.frontend import LinkState, LinkStatus
from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.parts import Changed
from tray_monitor.core.price_sheet import SHEET_PATH, PriceSheet
from tray_monitor.core.settings import Settings
from tray_monitor.link import pairing
from tray_monitor.link.client import LinkError, ServerClient, Shape
from tray_monitor.link.forwarder import Forwarder
from tray_monitor.link.peers import Peers
from tray_monitor.store.database import StoreError, cause_of
from tray_monitor.system.background import is_set_within
from tray_monitor.system.home import Home
from tray_monitor.system.language import language_for
from tray_monitor.text import Language

log = logging.getLogger(__name__)

_BETWEEN_BATCHES_S = 0.04
_FIRST_RETRY_S = 0.5
_LONGEST_RETRY_S = 30
_LONGEST_RETRY_AFTER_S = 3600
_RECOUNT_S = 2
_LAST_BATCH_S = 1


@dataclass
class Link:
    """The link runs on the app's thread, but any thread may read `status`."""

    home: Home
    machine_id: str
    forwarder: Forwarder
    peers: Peers
    settings: Callable[[], Settings]
    changed: Changed

    def __post_init__(self) -> None:
        self.status: LinkStatus | None = None
        self._wake = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._heartbeat_is_wanted = False

    @property
    def is_connected(self) -> bool:
        return self.status is not None and self.status.state == "connected"

    @property
    def sent_seq(self) -> int | None:
        """The number of the last record that the server has, or None if there is no server to wait for."""
        return self.forwarder.sent_seq if self.status else None

    def wake(self) -> None:
        """Look for records to send, since something may have been written."""
        self._wake.set()

    async def restart(self) -> None:
        """Start the link, or start it again with the pairing as it is now."""
        await self._cancel()
        self.peers.lose(for_good=True)
        try:
            paired = pairing.read_pairing(self.home)
        except UserError as error:
            self._report("", "revoked", error.message)
            return
        self.status = None
        if paired:
            self._report(paired.url, "connecting")
            self._task = asyncio.create_task(self._run(paired))
        self.changed()

    async def stop(self) -> None:
        """Stop the link and tell the server, so that it does not report this machine as gone silent."""
        await self._cancel()
        if self.is_connected:
            with suppress(UserError, TimeoutError, StoreError):
                async with asyncio.timeout(_LAST_BATCH_S), await self.client() as client:
                    await self.forwarder.send(client, leaving=True)

    async def client(self, language: Language | None = None) -> ServerClient:
        """Open a client whose answers are worded in `language`, or else in that of this PC's user."""
        paired = pairing.read_pairing(self.home)
        if paired is None:
            raise UserError("no_server")
        language = language or language_for(self.settings().language)
        client = await pairing.open_client(self.home, paired, self.settings().proxy, language)
        client.headers[sync.MACHINE_HEADER] = self.machine_id
        return client

    async def ask(
        self, method: str, path: str, body: object, shape: type[Shape], language: Language | None = None
    ) -> Shape:
        """Send the server a single request, as `ServerClient.request` does."""
        async with await self.client(language) as client:
            return await client.request(method, path, body, shape)

    async def tell(self, method: str, path: str, body: object) -> None:
        """Send what a server of version 0.1.0 has no route for, and does without. Its upgrade takes the link down."""
        try:
            await self.ask(method, path, body, object)
        except LinkError as error:
            if error.status not in (404, 405):
                raise

    async def tell_prices(self, sheet: PriceSheet) -> None:
        await self.tell("PUT", SHEET_PATH, sheet)

    async def _cancel(self) -> None:
        task, self._task = self._task, None
        if task:
            task.cancel()
            await asyncio.wait([task])

    async def _run(self, paired: pairing.Pairing) -> None:
        if not paired.place:
            await asyncio.to_thread(pairing.note_place, self.home, paired)
        failures = 0
        while True:
            try:
                async with await self.client() as client:
                    await self.forwarder.send(client)
                    self._report(paired.url, "connected")
                    connected_s = time.monotonic()
                    try:
                        await self._stay_connected(client, paired.url)
                    finally:
                        # A server that takes heartbeats but fails every batch must not be asked in a tight loop.
                        failures = 0 if time.monotonic() - connected_s > 1 else failures
            except Exception as error:
                if not isinstance(error, UserError | StoreError):
                    log.exception("The link failed")
                self.peers.lose()
                if isinstance(error, LinkError) and error.status == 401:
                    self._report(paired.url, "revoked", Message("machine_revoked"))
                    return
                if not failures:
                    log.warning("The server cannot be reached: %s", error)
                asked_s = min(error.retry_after_s, _LONGEST_RETRY_AFTER_S) if isinstance(error, LinkError) else 0
                cause = error.message if isinstance(error, UserError) else cause_of(error)
                await self._wait_offline(paired.url, cause, max(asked_s, 0) + _backoff_s(failures))
                failures += 1

    async def _stay_connected(self, client: ServerClient, url: str) -> None:
        listening = asyncio.create_task(self._listen_to_peers(client))
        sent_s = time.monotonic()
        try:
            while True:
                self._wake.clear()
                silence_s = time.monotonic() - sent_s
                is_due = silence_s >= sync.HEARTBEAT_S or self._heartbeat_is_wanted
                if self.forwarder.has_news() or is_due or self.forwarder.standing_has_changed():
                    self._heartbeat_is_wanted = False
                    await self.forwarder.send(client)
                    sent_s = time.monotonic()
                    self._report(url, "connected")
                    await asyncio.sleep(_BETWEEN_BATCHES_S)
                else:
                    await is_set_within(self._wake, sync.HEARTBEAT_S - silence_s)
        finally:
            listening.cancel()
            await asyncio.wait([listening])

    async def _listen_to_peers(self, client: ServerClient) -> None:
        failures = 0
        while True:
            with suppress(LinkError):
                async for peers in client.events(sync.PEERS_PATH, sync.Peers):
                    failures = 0
                    self.peers.update(peers)
                    if self.machine_id in peers.roll_call:
                        self._want_heartbeat()
            self.peers.lose()
            # The server may be gone, or may have been restored: a heartbeat tells at once.
            self._want_heartbeat()
            await asyncio.sleep(_backoff_s(failures))
            failures += 1

    def _want_heartbeat(self) -> None:
        self._heartbeat_is_wanted = True
        self._wake.set()

    async def _wait_offline(self, url: str, cause: Message, seconds: float) -> None:
        until_s = time.monotonic() + seconds
        while (left_s := until_s - time.monotonic()) > 0:
            self._report(url, "offline", cause)
            self._wake.clear()
            await asyncio.sleep(min(left_s, _RECOUNT_S))
            await is_set_within(self._wake, until_s - time.monotonic())

    def _report(self, url: str, state: LinkState, cause: Message | None = None) -> None:
        # While connected, the few records that are just on their way are not reported.
        waiting = self.forwarder.waiting() if self.forwarder.has_news() else 0
        waiting = 0 if state == "connected" and waiting < sync.MAX_BATCH_RECORDS else waiting
        is_older = state == "connected" and self.forwarder.is_for_older_server
        status = LinkStatus(url, state, waiting, self.forwarder.rejected, cause, is_older)
        if status != self.status:
            self.status = status
            self.changed()


def _backoff_s(failures: int) -> float:
    longest_s: float = min(_LONGEST_RETRY_S, _FIRST_RETRY_S * 2 ** min(failures, 10))
    return random.uniform(longest_s / 2, longest_s)
