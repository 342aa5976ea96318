"""The collector as the rest of the app sees it: one object, with a thread of its own, that outlasts a bad disk."""

import asyncio
import errno
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from tray_monitor.collector.alerting import Showing
from tray_monitor.collector.listener import Listener, withdraw_endpoint
from tray_monitor.collector.live_settings import LiveSettings
from tray_monitor.collector.monitor import Monitor
from tray_monitor.collector.service import Service
from tray_monitor.core.errors import UserError
from tray_monitor.core.frontend import Frontend, Snapshot
from tray_monitor.core.overview import make_overview
from tray_monitor.core.phone import Pc
from tray_monitor.hook.endpoint import CollectorLock
from tray_monitor.store import damage, history
from tray_monitor.store.database import Damaged, Database, StoreError, cannot_write, may_pass
from tray_monitor.system.clock import system_clock
from tray_monitor.system.home import Home

log = logging.getLogger(__name__)

_ANSWER_S = 10
_RETRY_S = 2
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)
_RESCUING = "The database is damaged. What can be read of it is being copied, and events wait in the spool."


class AlreadyRunning(UserError):
    pass


class Collector:
    """Implements `core.frontend.Facade`. Creating it takes the data folder's lock."""

    def __init__(self, home: Home, on_locked: Callable[[], None] = lambda: None) -> None:
        try:
            lock = CollectorLock.acquire(home)
            if lock is None:
                raise AlreadyRunning(f"Tray Monitor is already running on {home.root}.")
            withdraw_endpoint(home)
        except OSError as error:
            raise UserError(cannot_write(home, error)) from error
        on_locked()
        self.failure: BaseException | None = None
        self._home = home
        self._lock = lock
        self._settings = LiveSettings(home)
        self._frontend: Frontend | None = None
        self._showing: Showing = {}
        self._pc: Pc | None = None
        self._service: Service | None = None
        self._obstacle: str | None = None  # Why there is no service.
        self._set_aside: Path | None = None
        self._failed_intent: str | None = None
        self._intents: set[asyncio.Task[None]] = set()
        # Windows' default loop cannot watch a socket, and gives up listening when one client dies while connecting.
        self._loop = asyncio.SelectorEventLoop()
        self._stopping = asyncio.Event()
        self._ready = threading.Event()
        self._thread = threading.Thread(target=self._run, name="collector", daemon=True)

    def start(self, frontend: Frontend | None, pc: Pc | None = None) -> None:
        """Returns once the spool has been read and hooks are answered, or a problem or `failure` says why not."""
        self._frontend, self._pc = frontend, pc
        self._thread.start()
        self._ready.wait()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Whether it has stopped."""
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def snapshot(self) -> Snapshot:
        if service := self._service:
            snapshot = service.snapshot()
        else:
            snapshot = Snapshot(system_clock(), make_overview((), 0, 0), self._settings())
        rescued = self._set_aside and "The database was damaged. What could be read is in a new one."
        if self._set_aside and self._set_aside.exists():  # A deletion removes it.
            rescued = (
                f"The database was damaged. It is kept as {self._set_aside}, and what could be read is in a new one."
            )
        problems = (self._obstacle, *snapshot.problems, rescued, self._failed_intent)
        return replace(snapshot, problems=tuple(problem for problem in problems if problem))

    def dashboard_link(self, key: str | None = None) -> str:
        async def make() -> str:
            return self._listener.dashboard_link(key)

        return asyncio.run_coroutine_threadsafe(make(), self._loop).result(_ANSWER_S)

    def mark_seen(self, keys: Sequence[str]) -> None:
        self._submit(lambda: self._running.mark_seen(keys))

    def dismiss(self, keys: Sequence[str]) -> None:
        self._submit(lambda: self._running.dismiss(keys))

    def clear_finished(self) -> None:
        self._submit(lambda: self._running.mark_seen(None))

    def pause(self, seconds: int | None) -> None:
        self._submit(lambda: self._running.monitor.pause(seconds))

    def resume(self) -> None:
        self._submit(lambda: self._running.monitor.pause(0))

    def change_settings(self, **values: object) -> None:
        self._submit(lambda: self._settings.change(values))

    def record_delivery(self, alert_id: int, channel: str, outcome: str) -> None:
        self._submit(lambda: history.record_delivery(self._running.monitor.database, alert_id, channel, outcome))

    def quit(self) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._stopping.set)

    @property
    def _running(self) -> Service:
        if self._service is None:
            raise UserError(self._obstacle or "Tray Monitor is still starting.")
        return self._service

    @property
    def _listener(self) -> Listener:
        return self._running.listener

    def _submit(self, intent: Callable[[], Awaitable[None] | None]) -> None:
        """An intent has no caller to raise to, so its failure becomes a problem in the snapshot."""

        async def carry_out() -> None:
            try:
                if self._service:  # Events that came before it may still wait for a file.
                    await self._service.monitor.intake.settled()
                if under_way := intent():
                    await under_way
                self._failed_intent = None
            except (UserError, StoreError) as error:
                log.warning("%s", error)
                self._failed_intent = None if str(error) in self.snapshot().problems else str(error)
            self._announce()

        def start() -> None:
            task = self._loop.create_task(carry_out())
            self._intents.add(task)
            task.add_done_callback(self._intents.discard)

        with suppress(RuntimeError):  # It has already stopped.
            self._loop.call_soon_threadsafe(start)

    def _announce(self) -> None:
        if self._service:
            self._service.monitor.alerting.announce(())
        elif self._frontend:
            self._frontend.changed()

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._keep_serving())
        except BaseException as error:
            self.failure = error
        finally:
            self._settings.close()
            self._lock.release()
            self._ready.set()
            if self._frontend:
                self._frontend.close()

    async def _keep_serving(self) -> None:
        """Between two services there is no endpoint, so hooks spool."""
        retried_s = float("-inf")
        while not self._stopping.is_set():
            obstacle = await self._serve()
            if self._stopping.is_set():
                return
            withdraw_endpoint(self._home)
            if obstacle and obstacle != self._obstacle:
                log.error("%s", obstacle)
            self._service, self._obstacle = None, obstacle
            self._announce()
            if time.monotonic() - retried_s < _RETRY_S:
                self._ready.set()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stopping.wait(), _RETRY_S)
            retried_s = time.monotonic()

    async def _serve(self) -> str | None:
        """Returns why it could not go on, if that may pass."""
        try:
            with closing(await asyncio.to_thread(Database.open, self._home)) as database, database.watched():
                self._set_aside = database.set_aside or self._set_aside
                monitor = Monitor(self._home, database=database, settings=self._settings)
                monitor.alerting.show_on(self._frontend, self._showing)
                monitor.phone.pc = self._pc
                self._service = Service(monitor, self)
                await self._service.run(self._stopping, self._on_ready)
                if monitor.reopening.is_set():
                    return None
        except Exception as error:
            cause = error.__cause__ if isinstance(error, UserError) else error
            if may_pass(cause) or (isinstance(cause, OSError) and cause.errno in _DISK_ERRORS):
                return cannot_write(self._home, cause)
            if isinstance(error, UserError) or not (damage.is_damage(error) or _has_bad_pages(self._home)):
                raise
        return _RESCUING

    def _on_ready(self) -> None:
        self._obstacle = None
        self._announce()
        self._ready.set()


def _has_bad_pages(home: Home) -> bool:
    """SQLite returns some damaged rows without complaint, and they then fail in any way."""
    try:
        with Database.reading(home, any_format=True) as database:
            database.check_pages()
    except UserError as error:
        return isinstance(error, Damaged)
    return False
