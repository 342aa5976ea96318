"""The collector as the rest of the app sees it: one object, with a thread of its own."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from tray_monitor.collector.listener import Listener, withdraw_endpoint
from tray_monitor.collector.monitor import Monitor
from tray_monitor.collector.routes import collector_routes
from tray_monitor.core.errors import UserError
from tray_monitor.core.frontend import UNTIL_RESUMED_US, Frontend, Snapshot
from tray_monitor.core.overview import make_overview
from tray_monitor.core.records import SECOND_US
from tray_monitor.hook.endpoint import CollectorLock
from tray_monitor.store import history
from tray_monitor.store.database import StoreError
from tray_monitor.system import settings_file
from tray_monitor.system.home import Home
from tray_monitor.web.reading import read_routes

log = logging.getLogger(__name__)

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
        self._failed_intent: str | None = None
        # Windows' default loop closes a listening socket for good when one client dies while connecting.
        self._loop = asyncio.SelectorEventLoop()
        self._stopping = asyncio.Event()
        self._ready = threading.Event()
        self._thread = threading.Thread(target=self._run, name="collector", daemon=True)

    def start(self, frontend: Frontend | None) -> None:
        """Returns once the spool has been read and hooks are answered, or `failure` is set."""
        self._monitor.alerting.frontend = frontend
        self._thread.start()
        self._ready.wait()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Whether it has stopped."""
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def snapshot(self) -> Snapshot:
        monitor = self._monitor
        now_us, settings = monitor.clock(), monitor.settings()
        problems = [monitor.settings.problem, self._failed_intent]
        if aside := monitor.database.set_aside:
            problems.append(f"The database was damaged. It is kept as {aside}, and a new one was started.")
        if lost := monitor.intake.lost:
            problems.append(f"The spool was full while Tray Monitor was not running: {lost} events were lost.")
        return Snapshot(
            now_us,
            make_overview(monitor.conversations.records(), now_us, settings.finished_counts_for_s),
            settings,
            monitor.alerting.paused_until_us,
            monitor.alerting.current_limits(),
            tuple(filter(None, problems)),
            monitor.first_run,
        )

    def mark_seen(self, keys: Sequence[str]) -> None:
        self._submit(lambda: self._monitor.mark_seen(list(keys)))

    def clear_finished(self) -> None:
        self._submit(lambda: self._monitor.mark_seen(list(self._monitor.conversations.tracked)))

    def pause(self, seconds: int | None) -> None:
        until_us = UNTIL_RESUMED_US if seconds is None else self._monitor.clock() + seconds * SECOND_US
        self._submit(lambda: self._monitor.alerting.pause_until(until_us))

    def resume(self) -> None:
        self._submit(lambda: self._monitor.alerting.pause_until(0))

    def change_settings(self, **values: object) -> None:
        self._submit(lambda: settings_file.change_settings(self._home, values))

    def record_delivery(self, alert_id: int, channel: str, outcome: str) -> None:
        self._submit(lambda: history.record_delivery(self._monitor.database, alert_id, channel, outcome))

    def quit(self) -> None:
        self._submit(self._stopping.set)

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
        monitor = self._monitor
        listener = Listener(self._home, monitor.database)
        try:
            await monitor.watcher.catch_up()
        except StoreError as error:
            log.error("Cannot read the spool yet: %s", error)
        try:
            await listener.start(
                collector_routes(monitor, listener, self.quit) + read_routes(self._home, monitor.clock)
            )
            self._ready.set()
            jobs = (monitor.watcher.run(), self._keep_house(listener), self._stopping.wait())
            finished, running = await asyncio.wait(map(asyncio.create_task, jobs), return_when=asyncio.FIRST_COMPLETED)
            for task in running:
                task.cancel()
            for task in finished:
                task.result()
        finally:
            await listener.stop()

    async def _keep_house(self, listener: Listener) -> None:
        await asyncio.sleep(_SECOND_LOOK_S)
        while True:
            self._monitor.watcher.touch(())
            await asyncio.sleep(_HOUSEKEEPING_S)
            try:
                await listener.revive()
                self._monitor.tidy()
            except (OSError, UserError, StoreError) as error:
                log.error("%s", error)
