"""Runs every check, and applies the fixes that are ours to make."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

from msgspec import Struct

from tray_monitor.agents import AGENTS
from tray_monitor.connect.doctor.agent_checks import AgentChecks
from tray_monitor.connect.doctor.app_checks import check_collector, check_hook, check_spool, unreadable_database
from tray_monitor.connect.doctor.findings import Finding
from tray_monitor.connect.doctor.notification_checks import check_notifications
from tray_monitor.connect.doctor.other_folders import check_other_folders
from tray_monitor.connect.doctor.running import read_diagnostics
from tray_monitor.connect.doctor.wsl_checks import check_wsl
from tray_monitor.connect.registration import connections
from tray_monitor.connect.registration.connections import Connection
from tray_monitor.connect.registration.site import Site
from tray_monitor.connect.registration.survey import Standing
from tray_monitor.connect.wsl import connections as wsl
from tray_monitor.connect.wsl.distribution import remembered
from tray_monitor.connect.wsl.launcher import WslError
from tray_monitor.core.messages import UserError
from tray_monitor.hook.deploy import deploy_hook, hook_kind, hook_path
from tray_monitor.hook.spool import spooled
from tray_monitor.store.hook_events import last_hook_events
from tray_monitor.system.home import Home
from tray_monitor.text import say


def diagnose(home: Home, *, platform: str = sys.platform) -> list[Finding]:
    """Changes nothing. It starts shells and calls the collector, so give it a thread of its own."""
    diagnostics = read_diagnostics(home)
    collector_runs = diagnostics is not None
    agents = connections.inspect(home, AGENTS, platform=platform)
    waiting = len(spooled(home))
    try:
        last_hook_events(home)
        database = []
    except UserError as error:
        database = [unreadable_database(say(error))]

    def check_agent(site: Site, connection: Connection, with_probe: bool = True) -> list[Finding]:
        checks = AgentChecks(site, connection, with_probe=with_probe)
        return list(checks.run(database_opens=not database, collector_runs=collector_runs, events_wait=waiting > 0))

    # PowerShell can take seconds to start.
    with ThreadPoolExecutor(len(agents)) as pool:
        by_agent = list(pool.map(partial(check_agent, Site(home, platform)), agents))
    return [
        *check_collector(home, diagnostics),
        *database,
        *check_hook(home, _any_connected(home, agents)),
        check_spool(waiting, collector_runs),
        *chain.from_iterable(by_agent),
        *check_other_folders(Site(home, platform)),
        *check_wsl(home, check_agent, collector_runs),
        *check_notifications(home, diagnostics),
    ]


class Repairs(Struct, frozen=True):
    report: list[str]  # All that happened, fit to show.
    connections: list[Connection]  # Those on this computer that needed a repair, whether or not they got it.


def repair(home: Home, *, platform: str = sys.platform) -> list[str]:
    """Put back the hook, and entries that are outdated or were overwritten. Returns what happened, fit to show."""
    return make_repairs(home, platform=platform).report


def make_repairs(home: Home, only: tuple[str, Path] | None = None, *, platform: str = sys.platform) -> Repairs:
    """`only` is an agent and one of its folders."""
    report = []
    if _any_connected(home, connections.inspect(home, platform=platform)):
        try:
            before = hook_path(home).read_bytes() if hook_kind(home) else None
            path = deploy_hook(home)
            report += [f"Put the hook back in {path}."] if path.read_bytes() != before else []
        except OSError as error:
            report.append(f"The hook cannot be written to {home.bin}: {error.strerror}.")
    names, folder = ([only[0]], only[1]) if only else (None, None)
    here = connections.repair(home, names, folder=folder, platform=platform)
    try:
        in_wsl = [] if only else wsl.repair(home)
    except WslError as error:
        in_wsl = []
        report.append(f"WSL: {say(error)}")
    for each in (*here, *in_wsl):
        report.append(f"{each.label}{' was not repaired' if each.refused else ''}: {each.message}")
    return Repairs(report, here)


def _any_connected(home: Home, agents: list[Connection]) -> bool:
    """Or would be, if the hook were there."""
    return any(each.connected or each.standing is Standing.HOOK_MISSING for each in agents) or bool(remembered(home))
