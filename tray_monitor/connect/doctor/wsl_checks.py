"""The WSL distributions. Only one that was connected and is running is looked into."""

from collections.abc import Callable, Iterator

from tray_monitor.connect.doctor.findings import Finding, Status
from tray_monitor.connect.doctor.other_folders import check_other_folders
from tray_monitor.connect.doctor.probe import ProbeFailed, send_probe
from tray_monitor.connect.registration import connections
from tray_monitor.connect.registration.connections import Connection
from tray_monitor.connect.registration.site import Site
from tray_monitor.connect.wsl import launcher
from tray_monitor.connect.wsl.distribution import remembered
from tray_monitor.connect.wsl.launcher import WslError
from tray_monitor.connect.wsl.site import WslSite
from tray_monitor.hook.deploy import hook_kind
from tray_monitor.system.home import Home

AgentCheck = Callable[[Site, Connection, bool], list[Finding]]  # The flag says whether to send a test event.

_RESTORE_INTEROP = (
    "Run `wsl --shutdown` and try again. If /proc/sys/fs/binfmt_misc/WSLInterop is missing in it, run `wsl --update`:"
    " with older versions systemd removes that entry. A policy, or the mount option `noexec`, can also do this."
)


def check_wsl(home: Home, check_agent: AgentCheck, collector_runs: bool) -> Iterator[Finding]:
    connected = [each.name for each in remembered(home)]
    try:
        installed, running = launcher.installed(), launcher.running() if connected else []
    except WslError as error:
        status = Status.FAILURE if connected else Status.WARNING
        yield Finding(status, "WSL", "wsl", str(error), "Check that `wsl --list` works.")
        return
    for name in dict.fromkeys([*installed, *connected]):
        if name not in connected:
            message = f"Not connected. If you run agents in it, use `tray-monitor hooks install --wsl {name}`."
            yield _finding(Status.OK, name, "wsl", message)
        elif name not in installed:
            fix = f"Run `tray-monitor hooks uninstall --wsl {name}`."
            yield _finding(Status.WARNING, name, "wsl", "It was connected, and is no longer installed.", fix)
        elif name not in running:
            yield _finding(Status.OK, name, "wsl", "Connected, but not running. Start it to have it checked.")
        else:
            yield from _check_inside(home, name, check_agent, collector_runs)


def _check_inside(home: Home, name: str, check_agent: AgentCheck, collector_runs: bool) -> Iterator[Finding]:
    try:
        site = WslSite(home, name)
    except WslError as error:
        yield _finding(Status.FAILURE, name, "wsl", str(error), f"Run `wsl --terminate {name}` and start it again.")
        return
    interop = _check_interop(site, collector_runs)
    yield from filter(None, [interop])
    for connection in connections.inspect_at(site):
        yield from check_agent(site, connection, interop is not None and interop.status is Status.OK)
    yield from check_other_folders(site)


def _check_interop(site: WslSite, collector_runs: bool) -> Finding | None:
    """The registered command hides every failure from the agent, so the hook is started without it."""
    name, hook = site.distribution.name, site.distribution.hook
    if hook is None or hook_kind(site.home) is None:
        return None  # Other checks say so.
    # The `cd` is for a shell that takes the hook for a script, and writes files.
    command = launcher.command_in(name, "/bin/sh", "-c", 'cd "${0%/*}" && "$0"', hook)
    try:
        send_probe(site.home, command, collector_runs)
    except ProbeFailed as failure:
        if obstacle := site.disabled_interop():
            return _finding(Status.FAILURE, name, "interop", obstacle.message, obstacle.fix)
        message = f"It cannot start Windows programs, so its agents cannot report: the hook {failure}."
        return _finding(Status.FAILURE, name, "interop", message, _RESTORE_INTEROP)
    return _finding(Status.OK, name, "interop", f"It starts the Windows hook as {hook}.")


def _finding(status: Status, name: str, check: str, message: str, fix: str = "") -> Finding:
    return Finding(status, f"{name} (WSL)", check, message, fix, wsl=name)
