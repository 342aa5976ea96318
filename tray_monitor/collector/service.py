"""One run of the collector on one database: puts its parts together, and keeps them going."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress

from aiohttp import web
from msgspec.structs import replace

from tray_monitor.collector.agent_routes import agent_routes
from tray_monitor.collector.answering.service import Answering
from tray_monitor.collector.dashboard import dashboard_routes
from tray_monitor.collector.link.link import Link
from tray_monitor.collector.link.routes import ask_server, link_routes
from tray_monitor.collector.listener import Listener
from tray_monitor.collector.monitor import Monitor
from tray_monitor.collector.phone.routes import ntfy_routes
from tray_monitor.collector.price_keeper import PriceKeeper
from tray_monitor.collector.price_routes import price_routes
from tray_monitor.collector.routes import collector_routes
from tray_monitor.collector.wsl_routes import wsl_routes
from tray_monitor.core.errors import UserError
from tray_monitor.core.frontend import Facade, Snapshot
from tray_monitor.store import damage
from tray_monitor.store.database import StoreError
from tray_monitor.web.documents import now_document
from tray_monitor.web.guard import READERS, Route
from tray_monitor.web.live import LiveStream
from tray_monitor.web.pages import page_routes
from tray_monitor.web.reading import Others, read_routes
from tray_monitor.web.sign_in import sign_in_routes

log = logging.getLogger(__name__)

_HOUSEKEEPING_S = 30
_MARKED_AT_ONCE = 50
_SETTLED_YET_S = 0.5
# A hook that found no collector just before this one came up spools a moment later.
_SECOND_LOOK_S = 1.5


class Service:
    """For the collector's thread, except that any thread may call `snapshot`."""

    def __init__(self, monitor: Monitor, facade: Facade) -> None:
        self.monitor = monitor
        self.listener = Listener(monitor.home, monitor.database, monitor.clock, monitor.receive)
        self._facade = facade
        self._link = link = Link(monitor, monitor.phone.is_here)
        monitor.phone.others = link.peers
        monitor.phone.has_server = lambda: link.is_paired
        self._answering = Answering(monitor, link)
        self._prices = PriceKeeper(monitor, link)
        self._stream = LiveStream("now", lambda: now_document(facade.snapshot()), self.listener.devices)
        monitor.alerting.on_change += [self._stream.changed, link.poke]
        self._damaged = asyncio.Event()
        monitor.database.on_failure = self._store_failed

    def snapshot(self) -> Snapshot:
        link = self._link
        snapshot = self.monitor.snapshot(link.peers.conversations)
        revoked = (status.cause,) if (status := link.status) and status.state == "revoked" and status.cause else ()
        return replace(
            snapshot,
            problems=snapshot.problems + revoked,
            link=status,
            machines=link.peers.machines,
            answerable=self._answering.desk.answerable(),
        )

    async def mark_seen(self, keys: Sequence[str] | None) -> None:
        """With None, all that have finished."""
        conversations = self.monitor.conversations
        self._link.peers.mark_seen(keys)
        await _in_batches(
            self.monitor.mark_seen, [*conversations.tracked, *conversations.resting.keys()] if keys is None else keys
        )

    async def dismiss(self, keys: Sequence[str]) -> None:
        self._link.peers.dismiss(keys)
        await _in_batches(self.monitor.dismiss, keys)

    async def run(self, stopping: asyncio.Event, on_ready: Callable[[], None]) -> None:
        """Returns when told to stop, or when the database has been found damaged."""
        monitor = self.monitor
        try:
            await monitor.watcher.catch_up()
        except StoreError as error:
            monitor.database.note(error)
        if self._damaged.is_set():
            return
        tasks: list[asyncio.Task[object]] = []
        try:
            await self.listener.start(self._routes())
            await self._link.restart()
            on_ready()
            jobs = (
                monitor.watcher.run(),
                monitor.importer.run(),
                monitor.phone.run(),
                monitor.renaming.run(),
                self._prices.run(),
                self._keep_house(),
                self._follow_edits(),
                self._damaged.wait(),
            )
            tasks = [asyncio.create_task(job) for job in (*jobs, stopping.wait(), monitor.reopening.wait())]
            finished, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in finished:
                task.result()
            await monitor.intake.settled()
        finally:
            for task in tasks:
                task.cancel()
            monitor.intake.close()
            self._answering.desk.release_all()
            self._stream.close()
            await self.listener.stop()
            await self._link.stop()
            await asyncio.gather(*tasks, return_exceptions=True)
            monitor.alerting.on_change.clear()
            self._link.peers.lose(for_good=True)  # The next service would not know to withdraw their toasts.

    def _routes(self) -> list[Route]:
        monitor, listener, link = self.monitor, self.listener, self._link
        others = Others(lambda: link.peers.conversations, lambda path: ask_server(link, "GET", path))
        abilities = {"senses_presence": monitor.phone.senses_presence, "keeps_awake": monitor.phone.pc is not None}
        routes = [
            *self._answering.routes,
            *dashboard_routes(monitor, self.snapshot, self.dismiss),
            *agent_routes(monitor),
            *wsl_routes(monitor),
            *link_routes(monitor, link),
            *price_routes(monitor, self._prices),
            *ntfy_routes(monitor.home, monitor.ntfy),
            *read_routes(monitor.home, monitor.clock, others=others, pc=self.snapshot),
            Route("GET", "/api/v1/events", self._stream.serve, READERS),
        ]
        return [
            *collector_routes(monitor, listener, self._answering, self._facade.quit),
            *map(self._in_turn, routes),
            *sign_in_routes(listener.devices, host="desktop", machine_id=monitor.conversations.machine.id, **abilities),
            *page_routes(on_pc=True),
        ]

    def _in_turn(self, route: Route) -> Route:
        """A request comes after every event whose hook has been answered, though that may still wait for a file."""

        async def handle(request: web.Request) -> web.StreamResponse:
            await self.monitor.intake.settled()
            return await route.handler(request)

        return route._replace(handler=handle)

    def _store_failed(self, error: BaseException) -> None:
        if damage.is_damage(error):
            self._damaged.set()
        else:
            self.monitor.watcher.touch(())  # It tries again until the store works.
            asyncio.get_running_loop().call_soon(self._show_problem)

    def _show_problem(self) -> None:
        with suppress(StoreError):
            self.monitor.alerting.announce(())

    async def _follow_edits(self) -> None:
        """Shows an edit of the settings file, and again once the file has settled."""
        monitor, edited, loop = self.monitor, asyncio.Event(), asyncio.get_running_loop()

        def wake() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(edited.set)

        monitor.settings.on_edit = wake
        while True:
            edited.clear()
            try:
                monitor.alerting.announce(())
                await monitor.spread_machine_name()
            except (UserError, StoreError) as error:
                monitor.database.note(error)
                log.error("%s", error)
            with suppress(TimeoutError):
                await asyncio.wait_for(edited.wait(), None if monitor.settings.is_settled else _SETTLED_YET_S)

    async def _keep_house(self) -> None:
        await asyncio.sleep(_SECOND_LOOK_S)
        while not self.monitor.home.damage_mark.exists():  # Left by another process, such as the doctor's.
            self.monitor.watcher.touch(())
            await asyncio.sleep(_HOUSEKEEPING_S)
            try:
                await self.listener.revive()
                await self.monitor.tidy(self._link.sent_seq)
            except (OSError, UserError, StoreError) as error:
                self.monitor.database.note(error)
                log.error("%s", error)


async def _in_batches(mark: Callable[[Sequence[str]], None], keys: Sequence[str]) -> None:
    """One row can stand for thousands of scripted runs."""
    for start in range(0, len(keys), _MARKED_AT_ONCE):
        mark(keys[start : start + _MARKED_AT_ONCE])
        await asyncio.sleep(0)
