"""Checks the WSL distributions. Only one that was connected and is running is looked into."""

from collections.abc import Iterator

from tray_monitor.connect.doctor.agent_checks import AgentChecks, AppState
from tray_monitor.connect.doctor.findings import Finding, Status
from tray_monitor.connect.doctor.other_folders import check_other_folders
from tray_monitor.connect.doctor.probe import ProbeFailed, send_probe
from tray_monitor.connect.registration import connections
from tray_monitor.connect.wording import Text
from tray_monitor.connect.wsl import launcher
from tray_monitor.connect.wsl.distribution import remembered
from tray_monitor.connect.wsl.launcher import WslError
from tray_monitor.connect.wsl.site import WslSite
from tray_monitor.core.messages import Message
from tray_monitor.hook.deploy import hook_kind
from tray_monitor.system.home import Home


def check_wsl(home: Home, app: AppState) -> Iterator[Finding]:
    connected = [each.name for each in remembered(home)]
    try:
        installed, running = launcher.installed(), launcher.running() if connected else []
    except WslError as error:
        status = Status.FAILURE if connected else Status.WARNING
        yield Finding(status, "WSL", "wsl", error.message, Message("check_wsl_list"))
        return
    for name in dict.fromkeys([*installed, *connected]):
        if name not in connected:
            yield _finding(Status.OK, name, "wsl", Message("wsl_not_connected", name=name))
        elif name not in installed:
            yield _finding(Status.WARNING, name, "wsl", Message("wsl_uninstalled", name=name))
        elif name not in running:
            yield _finding(Status.OK, name, "wsl", Message("wsl_not_running"))
        else:
            yield from _check_inside(home, name, app)


def _check_inside(home: Home, name: str, app: AppState) -> Iterator[Finding]:
    try:
        site = WslSite(home, name)
    except WslError as error:
        yield _finding(Status.FAILURE, name, "wsl", error.message, Message("restart_distribution", name=name))
        return
    interop = _check_interop(site, app.runs)
    yield from filter(None, [interop])
    for connection in connections.inspect(site):
        yield from AgentChecks(site, connection, app).run(with_probe=bool(interop and interop.status is Status.OK))
    yield from check_other_folders(site)


def _check_interop(site: WslSite, app_runs: bool) -> Finding | None:
    """Start the hook from the distribution, without the registered command, which hides every failure."""
    name, hook = site.distribution.name, site.distribution.hook
    if hook is None or hook_kind(site.home) is None:
        return None  # Other checks say so.
    # The `cd` is for a shell that takes the hook for a script, and writes files.
    command = launcher.command_in(name, "/bin/sh", "-c", 'cd "${0%/*}" && "$0"', hook)
    try:
        send_probe(site.home, command, app_runs)
    except ProbeFailed as failure:
        message = site.disabled_interop() or Message("wsl_interop_lost", failure=failure.message)
        return _finding(Status.FAILURE, name, "interop", message)
    return _finding(Status.OK, name, "interop", Message("wsl_interop_works", hook=hook))


def _finding(status: Status, name: str, check: str, message: Message, fix: Text = "") -> Finding:
    return Finding(status, f"{name} (WSL)", check, message, fix, wsl=name)
