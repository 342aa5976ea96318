"""Looks at the conversations inside WSL distributions, without ever making the watcher wait.

A distribution's share can hang, and any access starts the distribution. So each look has a thread of its own, begins
by asking whether the distribution runs, and leaves no file open.
"""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial

from msgspec.structs import replace

from tray_monitor.connect.wsl import launcher
from tray_monitor.connect.wsl.agents import agents_in, translate_session
from tray_monitor.connect.wsl.distribution import recall
from tray_monitor.core.records import SECOND_US, State
from tray_monitor.system.background import in_background
from tray_monitor.system.home import Home
from tray_monitor.tracking.accounts import Account
from tray_monitor.tracking.conversations import Tracked
from tray_monitor.tracking.scan import Findings, Scanned, Target, Watch, scan

log = logging.getLogger(__name__)

# Each look costs a wsl.exe.
_READ_EVERY_US = SECOND_US
_CHECK_BUSY_EVERY_US = 4 * SECOND_US
_CHECK_OPEN_EVERY_US = 30 * SECOND_US
# An agent writes its last rows after its last hook.
_LAST_ROWS_US = 2 * SECOND_US
# WSL stops a distribution about 15 s after its last use. In case a read counts as one, silence gets longer gaps.
_SILENCE_US = 20 * SECOND_US


class WslScanner:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._scanners: dict[str, _DistributionScanner] = {}

    def send(self, targets: Iterable[Target], now_us: int) -> None:
        """Start the looks that are due. The targets must be current: first apply what `take` gives."""
        by_name: dict[str, list[Target]] = {}
        for tracked, watch in targets:
            if tracked.record.wsl:
                by_name.setdefault(tracked.record.wsl, []).append((tracked, watch))
        for name, inside in by_name.items():
            self._scanners.setdefault(name, _DistributionScanner(self._home, name)).send(inside, now_us)

    def take(self) -> list[Scanned]:
        """Return the findings of the looks that have finished."""
        return [result for scanner in self._scanners.values() for result in scanner.take()]


class _DistributionScanner:
    """Looks into one distribution. While a read hangs, checks go on, so that a shutdown is still noticed."""

    def __init__(self, home: Home, name: str) -> None:
        self._home = home
        self._name = name
        self._reading: Future[list[Scanned]] | None = None
        self._checking: Future[list[Scanned]] | None = None
        self._asked_us = 0

    def send(self, targets: list[Target], now_us: int) -> None:
        since_us = abs(now_us - self._asked_us)
        if since_us < _READ_EVERY_US:
            return
        to_read = [] if self._reading else _due_for_reading(targets, now_us)
        still_open = [(tracked, watch) for tracked, watch in targets if not tracked.record.ended]
        every_us = _CHECK_BUSY_EVERY_US if any(_at_work(tracked) for tracked, _ in targets) else _CHECK_OPEN_EVERY_US
        if to_read:
            for _, watch in to_read:
                watch.read_us = now_us
            self._reading, self._asked_us = _start_look(partial(self._look, targets, to_read, now_us)), now_us
        elif still_open and since_us >= every_us and not self._checking:
            self._checking, self._asked_us = _start_look(partial(self._look, still_open, [], now_us)), now_us

    def take(self) -> list[Scanned]:
        results = []
        if self._reading and self._reading.done():
            results += self._reading.result()
            self._reading = None
        if self._checking and self._checking.done():
            results += self._checking.result()
            self._checking = None
        for (_, watch), found in results:
            if found.pieces:
                watch.grew_us = watch.read_us
        return results

    def _look(self, targets: list[Target], to_read: list[Target], now_us: int) -> list[Scanned]:
        distribution = recall(self._home, self._name)
        if distribution is None:
            return []
        if self._name not in launcher.running():
            return [(target, Findings(None, None, {}, stopped_us=now_us)) for target in targets]
        for _, watch in targets:
            watch.running_us = now_us
        results = []
        accounts = {name: [Account(agent)] for name, agent in agents_in(distribution).items()}
        for target, found in zip(to_read, scan(to_read, now_us, accounts), strict=True):
            session = found.session and translate_session(found.session, distribution)
            results.append((target, replace(found, session=session)))
        return results


def _at_work(tracked: Tracked) -> bool:
    return tracked.record.state in (State.WORKING, State.NEEDS_YOU)


def _due_for_reading(targets: list[Target], now_us: int) -> list[Target]:
    """Pick the targets to read. All that are at work are read together, so that WSL gets long gaps to stop in."""
    if not any(_wants_reading(*target, now_us) for target in targets):
        return []
    return [target for target in targets if _at_work(target[0]) or _wants_reading(*target, now_us)]


def _wants_reading(tracked: Tracked, watch: Watch, now_us: int) -> bool:
    if watch.behind or watch.read_us < watch.touched_us + _LAST_ROWS_US:
        return True
    is_lively = now_us - max(watch.touched_us, watch.grew_us) < _SILENCE_US
    return _at_work(tracked) and (is_lively or abs(now_us - watch.read_us) >= _SILENCE_US)


def _start_look(look: Callable[[], list[Scanned]]) -> Future[list[Scanned]]:
    def run() -> list[Scanned]:
        try:
            return look()
        except (launcher.WslError, OSError) as error:
            log.debug("Cannot look into WSL: %s", error)
        except Exception:
            log.exception("Looking into WSL failed")
        return []

    return in_background(run, "wsl")
