"""Runs every check, and applies the fixes that are ours to make."""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from tray_monitor.agents import AGENTS
from tray_monitor.core.errors import UserError
from tray_monitor.doctor.agent_checks import AgentChecks
from tray_monitor.doctor.app_checks import check_collector, check_hook, check_spool, unreadable_database
from tray_monitor.doctor.findings import Finding
from tray_monitor.doctor.notification_checks import check_notifications
from tray_monitor.doctor.running import read_diagnostics
from tray_monitor.hook.deploy import deploy_hook, hook_kind
from tray_monitor.hook.spool import spooled
from tray_monitor.registration import connections
from tray_monitor.registration.connections import Connection
from tray_monitor.store.reading import last_hook_events
from tray_monitor.system.home import Home


def diagnose(home: Home, *, platform: str = sys.platform) -> list[Finding]:
    """Changes nothing. It starts shells and calls the collector, so give it a thread of its own."""
    diagnostics = read_diagnostics(home)
    collector_runs = diagnostics is not None
    agents = connections.inspect(home, AGENTS, platform=platform)
    waiting = len(spooled(home))
    try:
        last_events, database = last_hook_events(home), []
    except UserError as error:
        last_events, database = None, [unreadable_database(str(error))]

    def check_agent(connection: Connection) -> list[Finding]:
        checks = AgentChecks(home, connection, windows=platform == "win32")
        return list(checks.run(last_events, collector_runs=collector_runs, events_wait=waiting > 0))

    # PowerShell can take seconds to start.
    with ThreadPoolExecutor(len(agents)) as pool:
        by_agent = list(pool.map(check_agent, agents))
    return [
        *check_collector(home, diagnostics),
        *database,
        *check_hook(home, agents),
        check_spool(waiting, collector_runs),
        *chain.from_iterable(by_agent),
        *check_notifications(home, diagnostics),
    ]


def repair(home: Home, *, platform: str = sys.platform) -> list[str]:
    """Put back the hook, and entries that are outdated or were overwritten. Returns what happened, fit to show."""
    report = []
    agents = connections.inspect(home, platform=platform)
    if any(connection.connected for connection in agents):
        was_missing = hook_kind(home) is None
        try:
            path = deploy_hook(home)
            report += [f"Put the hook back in {path}."] if was_missing else []
        except OSError as error:
            report.append(f"The hook cannot be written to {home.bin}: {error.strerror}.")
    broken = [connection.agent for connection in agents if connection.repairable]
    for connection in connections.repair(home, broken, platform=platform):
        report.append(f"{connection.label}: {connection.message}")
    return report
