"""The collector as the rest of the app sees it: one object, with a thread of its own."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from tray_monitor.collector.answering.service import Answering
from tray_monitor.collector.dashboard import dashboard_routes
from tray_monitor.collector.link.link import Link
from tray_monitor.collector.link.routes import ask_server, link_routes
from tray_monitor.collector.listener import Listener, withdraw_endpoint
from tray_monitor.collector.monitor import Monitor
from tray_monitor.collector.phone.routes import ntfy_routes
from tray_monitor.collector.routes import collector_routes
from tray_monitor.collector.wsl_routes import wsl_routes
from tray_monitor.core.errors import UserError
from tray_monitor.core.frontend import Frontend, Snapshot
from tray_monitor.core.phone import Pc
from tray_monitor.hook.endpoint import CollectorLock
from tray_monitor.store import history
from tray_monitor.store.database import StoreError
from tray_monitor.system import settings_file
from tray_monitor.system.home import Home
from tray_monitor.web.documents import now_document
from tray_monitor.web.guard import READERS, Route
from tray_monitor.web.live import LiveStream
from tray_monitor.web.pages import page_routes
from tray_monitor.web.reading import Others, read_routes
from tray_monitor.web.sign_in import sign_in_routes

log = logging.getLogger(__name__)

_ANSWER_S = 10
_HOUSEKEEPING_S = 30
# A hook that found no collector just before this one came up spools a moment later.
_SECOND_LOOK_S = 1.5


class AlreadyRunning(UserError):
    pass


class Collector:
    """Implements `core.frontend.Facade`. Creating it takes the data folder's lock."""

    def __init__(self, home: Home, on_locked: Callable[[], None] = lambda: None) -> None:
        lock = CollectorLock.acquire(home)
        if lock is None:
            raise AlreadyRunning(f"Tray Monitor is already running on {home.root}.")
        withdraw_endpoint(home)
        on_locked()
        self.failure: BaseException | None = None
        self._home = home
        self._lock = lock
        self._monitor = Monitor(home)
        self._listener = Listener(home, self._monitor.database, self._monitor.clock, self._monitor.receive)
        self._link = Link(self._monitor, self._monitor.phone.is_here)
        self._monitor.phone.others = self._link.peers
        self._monitor.phone.has_server = lambda: self._link.is_paired
        self._answering = Answering(self._monitor, self._link, self._listener.devices)
        self._failed_intent: str | None = None
        # Windows' default loop cannot watch a socket, and gives up listening when one client dies while connecting.
        self._loop = asyncio.SelectorEventLoop()
        self._stopping = asyncio.Event()
        self._ready = threading.Event()
        self._thread = threading.Thread(target=self._run, name="collector", daemon=True)

    def start(self, frontend: Frontend | None, pc: Pc | None = None) -> None:
        """Returns once the spool has been read and hooks are answered, or `failure` is set."""
        self._monitor.alerting.frontend = frontend
        self._monitor.phone.pc = pc
        self._thread.start()
        self._ready.wait()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Whether it has stopped."""
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def snapshot(self) -> Snapshot:
        link = self._link
        snapshot = self._monitor.snapshot(link.peers.conversations)
        snapshot = replace(snapshot, answerable=self._answering.desk.answerable())
        problems = [*snapshot.problems, self._failed_intent]
        if (status := link.status) and status.state == "revoked":
            problems.append(status.cause)
        return replace(snapshot, problems=tuple(filter(None, problems)), link=status, machines=link.peers.machines)

    def dashboard_link(self, key: str | None = None) -> str:
        async def make() -> str:
            return self._listener.dashboard_link(key)

        return asyncio.run_coroutine_threadsafe(make(), self._loop).result(_ANSWER_S)

    def mark_seen(self, keys: Sequence[str]) -> None:
        self._submit(lambda: self._mark_seen(keys))

    def clear_finished(self) -> None:
        self._submit(lambda: self._mark_seen(None))

    def pause(self, seconds: int | None) -> None:
        self._submit(lambda: self._monitor.pause(seconds))

    def resume(self) -> None:
        self._submit(lambda: self._monitor.pause(0))

    def change_settings(self, **values: object) -> None:
        self._submit(lambda: settings_file.change_settings(self._home, values))

    def record_delivery(self, alert_id: int, channel: str, outcome: str) -> None:
        self._submit(lambda: history.record_delivery(self._monitor.database, alert_id, channel, outcome))

    def quit(self) -> None:
        self._submit(self._stopping.set)

    def _mark_seen(self, keys: Sequence[str] | None) -> None:
        self._monitor.mark_seen(list(self._monitor.conversations.tracked if keys is None else keys))
        self._link.peers.mark_seen(keys)

    def _submit(self, intent: Callable[[], None]) -> None:
        def carry_out() -> None:
            try:
                intent()
                self._failed_intent = None
            except (UserError, StoreError) as error:
                log.warning("%s", error)
                self._failed_intent = None if str(error) == self._monitor.settings.problem else str(error)
            self._monitor.alerting.announce(())

        with suppress(RuntimeError):  # It has already stopped.
            self._loop.call_soon_threadsafe(carry_out)

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._serve())
        except BaseException as error:
            self.failure = error
        finally:
            self._monitor.database.close()
            self._lock.release()
            self._ready.set()
            if frontend := self._monitor.alerting.frontend:
                frontend.close()

    async def _serve(self) -> None:
        monitor, listener = self._monitor, self._listener
        link = self._link
        stream = LiveStream("now", lambda: now_document(self.snapshot()), listener.devices)
        monitor.alerting.on_change += [stream.changed, link.poke]
        others = Others(lambda: link.peers.conversations, lambda path: ask_server(link, "GET", path))
        abilities = {"senses_presence": monitor.phone.senses_presence, "keeps_awake": monitor.phone.pc is not None}
        routes = [
            *collector_routes(monitor, listener, self._answering, self.quit),
            *self._answering.routes,
            *dashboard_routes(monitor, self),
            *wsl_routes(monitor),
            *link_routes(monitor, link),
            *ntfy_routes(self._home, monitor.ntfy),
            *read_routes(self._home, monitor.clock, others=others),
            *sign_in_routes(listener.devices, host="desktop", machine_id=monitor.conversations.machine.id, **abilities),
            *page_routes(),
            Route("GET", "/api/v1/events", stream.serve, READERS),
        ]
        try:
            await monitor.watcher.catch_up()
        except StoreError as error:
            log.error("Cannot read the spool yet: %s", error)
        try:
            await listener.start(routes)
            await link.restart()
            self._ready.set()
            jobs = (monitor.watcher.run(), monitor.phone.run(), self._keep_house(), self._stopping.wait())
            finished, running = await asyncio.wait(map(asyncio.create_task, jobs), return_when=asyncio.FIRST_COMPLETED)
            for task in running:
                task.cancel()
            for task in finished:
                task.result()
        finally:
            self._answering.desk.release_all()
            stream.close()
            await listener.stop()
            await link.stop()

    async def _keep_house(self) -> None:
        await asyncio.sleep(_SECOND_LOOK_S)
        while True:
            self._monitor.watcher.touch(())
            await asyncio.sleep(_HOUSEKEEPING_S)
            try:
                await self._listener.revive()
                await self._monitor.tidy(self._link.sent_seq)
            except (OSError, UserError, StoreError) as error:
                log.error("%s", error)
