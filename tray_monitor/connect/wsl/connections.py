"""Connects and disconnects the agents in a distribution. These calls block, and raise WslError."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from tray_monitor.agents import AGENTS
from tray_monitor.connect.registration import connections
from tray_monitor.connect.registration.connection import with_notes
from tray_monitor.connect.registration.connections import Connection, Names
from tray_monitor.connect.registration.ledger import Ledger
from tray_monitor.connect.wsl import launcher
from tray_monitor.connect.wsl.distribution import forget, recall, remember, remembered, source_name
from tray_monitor.connect.wsl.launcher import WslError
from tray_monitor.connect.wsl.site import WslSite
from tray_monitor.system.home import Home


class Offer(Struct, frozen=True):
    name: str
    agents: tuple[str, ...]  # Those that were connected in it.


def offers(home: Home) -> list[Offer]:
    """The installed distributions. Starts none."""
    return [Offer(name, connected_agents(home, name)) for name in launcher.installed()]


def connected_agents(home: Home, distribution: str) -> tuple[str, ...]:
    """By our own receipts, so that the distribution need not run."""
    return tuple(agent for agent in AGENTS if _ledger(home, distribution, agent).files())


def find(name: str) -> str:
    """The installed distribution's own spelling. WSL ignores case."""
    names = launcher.installed()
    if found := next((each for each in names if each.casefold() == name.casefold()), None):
        return found
    if not names:
        raise WslError("No WSL distribution is installed.")
    raise WslError(f"There is no WSL distribution named {name}. These are installed: {', '.join(names)}.")


def install(
    home: Home, distribution: str, names: Names = None, *, status_line: bool = False, force: bool = False
) -> list[Connection]:
    site = WslSite(home, find(distribution))
    # First, so that no entry exists that a later `uninstall` would not know of.
    remember(home, site.distribution)
    results = [
        with_notes(each, [_no_longer_followed(file) for file in site.earlier_files(each.agent)])
        for each in connections.install_at(site, names, status_line=status_line, force=force)
    ]
    _forget_if_unused(home, site.distribution.name)
    if obstacle := site.disabled_interop():
        warning = f"{obstacle.message} {obstacle.fix}"
        return [
            replace(each, message=f"{each.message} {warning}", fix=obstacle.fix) if each.connected else each
            for each in results
        ]
    return results


def uninstall(home: Home, distribution: str, names: Names = None) -> list[Connection]:
    known = recall(home, distribution)
    if known and known.name not in launcher.installed():
        _discard(home, known.name)
        return []
    site = WslSite(home, find(distribution))
    results = connections.uninstall_at(site, names)
    _forget_if_unused(home, site.distribution.name)
    return results


def uninstall_everywhere(home: Home) -> tuple[list[Connection], list[str]]:
    """From each distribution that was connected. Does not raise: also returns how to clean those that failed."""
    results, problems = [], []
    for distribution in remembered(home):
        name = distribution.name
        try:
            results += uninstall(home, name)
        except WslError as error:
            files = ", ".join(distribution.agents[agent].file for agent in connected_agents(home, name))
            problems.append(
                f"{name} was not disconnected: {error} Run `tray-monitor hooks uninstall --wsl {name}` when it works,"
                f" or remove the entries that name tray-monitor-hook from its {files}."
            )
    return results, problems


def inspect(home: Home, name: str, names: Names = None) -> list[Connection] | None:
    """None if it is not running: a look at its files would start it. `name` is as `find` gives it."""
    return connections.inspect_at(WslSite(home, name), names) if name in launcher.running() else None


def repair(home: Home) -> list[Connection]:
    """Renew the entries in the connected distributions that are running. Returns those that needed it."""
    names = [each.name for each in remembered(home)]
    results = []
    for name in filter(names.__contains__, launcher.running() if names else ()):
        site = WslSite(home, name)
        remember(home, site.distribution)
        results += connections.repair_at(site)
    return results


def _no_longer_followed(file: Path) -> str:
    return f"In WSL only one folder of an agent is followed, so that of {file} no longer is."


def _ledger(home: Home, distribution: str, agent: str) -> Ledger:
    return Ledger(home, source_name(distribution, agent))


def _forget_if_unused(home: Home, distribution: str) -> None:
    if not connected_agents(home, distribution):
        forget(home, distribution)


def _discard(home: Home, distribution: str) -> None:
    """It was unregistered, and its files went with it."""
    for ledger in (_ledger(home, distribution, agent) for agent in AGENTS):
        for file in ledger.files():
            ledger.forget(file)
    forget(home, distribution)
