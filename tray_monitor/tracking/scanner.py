"""Scans each account's conversations on a separate thread, so that a stalled drive holds up no other account."""

import time
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from tray_monitor.agents.agent import Session
from tray_monitor.system.background import ends_within, in_background
from tray_monitor.tracking.accounts import Account, Accounts, likely_owners
from tray_monitor.tracking.scan import Findings, Scanned, Target, scan

_SCAN_TIMEOUT_S = 2

_Lane = tuple[str, tuple[Path, ...]]  # An agent, and the folders that are read.


class Scanner:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        self._scans: dict[_Lane, tuple[list[Target], Future[list[Findings]]]] = {}

    async def running_sessions(self) -> list[tuple[Session, Account]]:
        """List the running sessions of the accounts that answer in time. Other sessions show at their next hook."""
        accounts = [each for own in (await self._accounts.current()).values() for each in own]
        reads = [(account, in_background(account.agent.read_sessions)) for account in accounts]
        deadline_s, sessions = time.monotonic() + _SCAN_TIMEOUT_S, []
        for account, read in reads:
            if await ends_within(read, deadline_s - time.monotonic()):
                sessions += [(session, account) for session in read.result() if session.details.process]
        return sessions

    async def look(self, targets: list[Target], now_us: int, piece_bytes: int) -> list[Scanned]:
        """Scan the targets, and return what these and overdue scans found. An unreached target is marked `stalled`."""
        accounts = await self._accounts.current() if targets else {}
        overdue = {tracked.record.key for scanned, _ in self._scans.values() for tracked, _ in scanned}
        lanes: dict[_Lane, tuple[list[Account], list[Target]]] = {}
        for tracked, watch in targets:
            record, watch.stalled = tracked.record, True
            if watch.accounts_version != self._accounts.version and record.key not in overdue:
                watch.accounts_version, watch.paths = self._accounts.version, {}
            owners = likely_owners(accounts[record.agent], tracked.positions, record.account)
            lane = (record.agent, tuple(each.agent.folder() for each in owners))
            if record.key not in overdue and lane not in self._scans:
                lanes.setdefault(lane, (owners, []))[1].append((tracked, watch))
        for lane, (owners, own) in lanes.items():
            self._scans[lane] = (own, in_background(partial(scan, own, now_us, {lane[0]: owners}, piece_bytes)))
        deadline_s = time.monotonic() + _SCAN_TIMEOUT_S
        for lane in lanes:
            await ends_within(self._scans[lane][1], deadline_s - time.monotonic())
        ended = [self._scans.pop(lane) for lane, (_, found) in list(self._scans.items()) if found.done()]
        results = [result for own, found in ended for result in zip(own, found.result(), strict=True)]
        for (_, watch), _ in results:
            watch.stalled = False
        return results
